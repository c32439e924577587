//! Turns the bytes of a file into text: PDF, DOCX, PPTX and XLSX, and plain text in any encoding.
//!
//! A document can make its parser loop, overflow its stack or take all memory, so the parsers run
//! in a child process. That is the program itself, whose `main` first calls [`serve_if_child`].

mod child;
mod encoding;
mod format;
pub mod front_matter;
mod office;
mod package;
mod pdf;
mod stream;
pub mod text_file;
mod transcript;
mod unreadable;
mod xlsx;

use std::time::{Duration, Instant};

pub use self::{
    child::{run_job, serve_if_child, serve_jobs, use_program},
    encoding::{Editable, decode, decode_lines, encoding_of},
    format::{Format, HEAD_BYTES, Kind, fits_models, image_type, is_binary},
    stream::Stream,
    unreadable::Unreadable,
};

/// How long one document may take.
pub const TIME_LIMIT: Duration = Duration::from_mins(1);
const MAX_FILE_BYTES: usize = 50 << 20;

/// The whole text of a file. Of a document that is up to 8 MB.
pub async fn text_of(name: &str, bytes: Vec<u8>) -> Result<String, Unreadable> {
    let Format::Document(kind) = Format::of(name, &bytes)? else {
        return match bytes.len() > MAX_FILE_BYTES {
            true => Err(Unreadable::TooLarge),
            false => off_thread(move || Ok(decode(&bytes).into_owned())).await,
        };
    };
    off_thread(move || child::read(kind, &bytes, Instant::now() + TIME_LIMIT)).await
}

async fn off_thread(
    work: impl FnOnce() -> Result<String, Unreadable> + Send + 'static,
) -> Result<String, Unreadable> {
    let done = tokio::task::spawn_blocking(work).await;
    done.map_err(Unreadable::not_started)?
}
