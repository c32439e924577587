//! Redacts a file of any size as it is read.

use std::io::{self, BufRead, Cursor, Read};

use super::Redactor;

const BLOCK_BYTES: u64 = 256 << 10;
/// How much further a block goes, to end neither within a line nor within a private key.
const SLACK_BYTES: u64 = 1 << 20;

pub(crate) struct Redacting<'a, R> {
    source: R,
    redactor: &'a Redactor,
    path: &'a str,
    block: Cursor<Vec<u8>>,
}

impl<'a, R: BufRead> Redacting<'a, R> {
    pub fn new(source: R, redactor: &'a Redactor, path: &'a str) -> Self {
        Self {
            source,
            redactor,
            path,
            block: Cursor::default(),
        }
    }

    fn next_block(&mut self) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        (&mut self.source)
            .take(BLOCK_BYTES)
            .read_to_end(&mut bytes)?;
        let mut slack = (&mut self.source).take(SLACK_BYTES);
        slack.read_until(b'\n', &mut bytes)?;
        let mut text = String::from_utf8_lossy(&bytes).into_owned();
        let mut is_in_key = text.rfind("-----BEGIN") > text.rfind("-----END");
        while is_in_key {
            bytes.clear();
            let count = slack.read_until(b'\n', &mut bytes)?;
            let line = String::from_utf8_lossy(&bytes);
            is_in_key = count > 0 && !line.contains("-----END");
            text += &line;
        }
        let shown = self.redactor.redact(Some(self.path), &text);
        Ok(shown.into_owned().into_bytes())
    }
}

impl<R: BufRead> BufRead for Redacting<'_, R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.block.fill_buf()?.is_empty() {
            self.block = Cursor::new(self.next_block()?);
        }
        self.block.fill_buf()
    }

    fn consume(&mut self, amount: usize) {
        self.block.consume(amount);
    }
}

impl<R: BufRead> Read for Redacting<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.fill_buf()?;
        self.block.read(buffer)
    }
}
