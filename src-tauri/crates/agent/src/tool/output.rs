//! What a tool call gives back.

use convene_protocol::{ProjectAccess, Reach, Result};

use crate::{Turn, step::Outcome};

const ACCESS_ASKED: &str = "The user has been asked since. If you need it, try again.";
const ACCESS_REFUSED: &str =
    "The user has refused that. Do without it, or say that you are blocked.";

/// The result of one call.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Output {
    pub parts: Vec<Part>,
    pub failed: bool,
    /// It holds the user's answers, which no compaction drops.
    pub from_user: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Part {
    Text(String),
    Image { media_type: String, base64: String },
}

impl Output {
    pub fn text(text: impl Into<String>) -> Self {
        Self {
            parts: vec![Part::Text(text.into())],
            ..Self::default()
        }
    }

    pub fn failure(text: impl Into<String>) -> Self {
        Self::text(text).failed_if(true)
    }

    pub fn failed_if(self, failed: bool) -> Self {
        Self { failed, ..self }
    }
}

/// The error is a refusal.
impl From<Result<String, String>> for Output {
    fn from(result: Result<String, String>) -> Self {
        result.map_or_else(Self::failure, Self::text)
    }
}

impl Output {
    /// The output as a session records it. Its images go to the turn's store, if its model can see them.
    pub fn into_outcome(self, name: &str, turn: &Turn) -> Result<Outcome> {
        let store = turn.image_store.as_ref().filter(|_| turn.sees_images);
        let (mut texts, mut images) = (Vec::new(), Vec::new());
        for part in self.parts {
            let saved = match (&part, store) {
                (Part::Image { base64, .. }, Some(store)) => store.save(name, base64)?,
                _ => None,
            };
            texts.push(match saved {
                Some(_) => "[An image, which follows the tools' results.]".to_owned(),
                None => part.into_text(),
            });
            images.extend(saved);
        }
        Ok(Outcome {
            text: texts.join("\n"),
            failed: self.failed,
            from_user: self.from_user,
            images,
        })
    }
}

impl Part {
    fn into_text(self) -> String {
        match self {
            Self::Text(text) => text,
            Self::Image { media_type, base64 } => {
                let bytes = base64.trim_end_matches('=').len() * 3 / 4;
                format!("[An image ({media_type}), {bytes} bytes, which cannot be shown.]")
            }
        }
    }
}

/// With its images only named.
impl From<Output> for Outcome {
    fn from(output: Output) -> Self {
        Self {
            text: Vec::from_iter(output.parts.into_iter().map(Part::into_text)).join("\n"),
            failed: output.failed,
            from_user: output.from_user,
            images: Vec::new(),
        }
    }
}

/// Tells a model what the sandbox kept a call from, in a line for each.
pub fn explain_missed(missed: &[Reach], access: &ProjectAccess) -> String {
    let line = |reach| {
        let then = match access.refused.contains(reach) {
            true => ACCESS_REFUSED,
            false => ACCESS_ASKED,
        };
        format!("\n[The sandbox kept it from {reach}. {then}]")
    };
    missed.iter().map(line).collect()
}
