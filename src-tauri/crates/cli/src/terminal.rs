//! All input and output. Much of the output is written by models, so none of it is let through as
//! an escape sequence, which could redraw a command that the user is about to allow.

use std::io::{self, IsTerminal, Write};

use convene_documents::decode;
use convene_protocol::{AppError, Result, text::harmless};

/// Progress, on standard error.
pub fn note(text: &str) {
    write_note(&format!("{text}\n"));
}

/// [`note`] for each, such as for a text that may be missing.
pub fn note_each(texts: impl IntoIterator<Item = String>) {
    texts.into_iter().for_each(|text| note(&text));
}

/// A result, on standard output.
pub fn print(text: &str) -> Result<()> {
    // These escapes are JSON's too, so a JSON object comes out with its meaning unchanged.
    print_bytes(format!("{}\n", harmless(text)).as_bytes())
}

/// A patch, which another program gets byte for byte and a terminal as text.
pub fn print_patch(patch: &[u8]) -> Result<()> {
    match io::stdout().is_terminal() {
        true => print(patch_text(patch).trim_end()),
        false => print_bytes(patch),
    }
}

/// A patch as text. It is decoded file by file, since each has an encoding of its own.
pub fn patch_text(patch: &[u8]) -> String {
    let lines: Vec<_> = patch.split_inclusive(|byte| *byte == b'\n').collect();
    let files = lines.chunk_by(|_, next| !next.starts_with(b"diff --git "));
    files
        .map(|file| decode(&file.concat()).into_owned())
        .collect()
}

/// Writes to standard output, unescaped: a patch that is piped must stay byte for byte what it is.
pub fn print_bytes(bytes: &[u8]) -> Result<()> {
    match io::stdout()
        .write_all(bytes)
        .and_then(|()| io::stdout().flush())
    {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(AppError::Internal {
            cause: error.to_string(),
        }
        .into()),
        _ => Ok(()),
    }
}

pub fn has_user() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// The line that the user types, trimmed. It is empty at the end of input.
pub async fn ask(question: &str) -> String {
    write_note(&format!("{question} "));
    let read = tokio::task::spawn_blocking(|| io::stdin().lines().next().transpose());
    match read.await.map_err(io::Error::other).flatten() {
        Ok(line) => line.unwrap_or_default().trim().to_owned(),
        Err(error) => {
            note(&error.to_string());
            String::new()
        }
    }
}

fn write_note(text: &str) {
    // A run is worth finishing even when nobody reads its progress any more.
    if let Err(error) = io::stderr().write_all(harmless(text).as_bytes()) {
        tracing::debug!(%error, "progress is not shown");
    }
}
