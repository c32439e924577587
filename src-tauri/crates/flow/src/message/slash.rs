//! `/command` at the start of a user's message.

use convene_protocol::{AppError, Result, Slash};
use strum::IntoEnumIterator;

/// The command and the text after it. A path such as `/src/main.rs` is none, but a misspelt command
/// is refused: as a goal it would bill the whole team.
pub fn read(text: &str) -> Result<Option<(Slash, &str)>> {
    // Input methods type a full-width slash.
    let Some(rest) = text.strip_prefix(['/', '／']) else {
        return Ok(None);
    };
    let end = rest.find(|c: char| !c.is_ascii_alphabetic() && c != '-');
    let (word, rest) = rest.split_at(end.unwrap_or(rest.len()));
    if word.is_empty() || rest.starts_with(|c: char| c.is_ascii_graphic() && c != ':') {
        return Ok(None);
    }
    let lower = word.to_ascii_lowercase();
    let name = lower.strip_prefix("team-").unwrap_or(&lower);
    let command = format!("/{word}");
    let slash = Slash::iter().find(|slash| <&str>::from(slash) == name);
    let slash = slash.ok_or(AppError::UnknownCommand { command })?;
    Ok(Some((slash, rest.trim_start_matches([':', '：']).trim())))
}

pub fn name(slash: Slash) -> String {
    format!("/{}", <&str>::from(slash))
}
