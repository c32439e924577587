//! A file's text as a stream of UTF-8, so that a log of any size can be read in ranges.

use std::{
    io::{self, BufRead, BufReader, Cursor, Read},
    time::Instant,
};

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::{
    Format, HEAD_BYTES, MAX_FILE_BYTES, Unreadable, child,
    encoding::{SAMPLE_BYTES, encoding_of},
};

pub struct Stream {
    pub text: Box<dyn BufRead>,
    /// What it was decoded from, if not from UTF-8.
    pub encoding: Option<&'static Encoding>,
}

impl Stream {
    /// The outer error is the disk's.
    pub fn open(
        name: &str,
        mut file: impl Read + 'static,
        deadline: Instant,
    ) -> io::Result<Result<Self, Unreadable>> {
        let mut bytes = Vec::new();
        let mut read_up_to = |total: usize, bytes: &mut Vec<u8>| {
            let more = (total - bytes.len()) as u64;
            file.by_ref().take(more).read_to_end(bytes)
        };
        read_up_to(HEAD_BYTES, &mut bytes)?;
        match Format::of(name, &bytes) {
            Ok(Format::Plain) => {
                read_up_to(SAMPLE_BYTES, &mut bytes)?;
                Ok(Ok(Self::plain(bytes, file)))
            }
            Ok(Format::Document(kind)) => {
                read_up_to(MAX_FILE_BYTES + 1, &mut bytes)?;
                Ok(child::read(kind, &bytes, deadline).map(|text| Self {
                    text: Box::new(Cursor::new(text)),
                    encoding: None,
                }))
            }
            Err(cause) => Ok(Err(cause)),
        }
    }

    fn plain(sample: Vec<u8>, rest: impl Read + 'static) -> Self {
        let found = encoding_of(&sample);
        let encoding = (found != UTF_8).then_some(found);
        let mut decoder = DecodeReaderBytesBuilder::new();
        decoder.encoding(encoding).utf8_passthru(true);
        let text = decoder.build(Cursor::new(sample).chain(rest));
        Self {
            text: Box::new(BufReader::new(text)),
            encoding,
        }
    }
}
