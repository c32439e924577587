//! Why a file has no text to give.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Why a file gives no text, worded for a model to follow the file's name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Unreadable {
    Binary,
    Damaged,
    Encrypted,
    /// Word's, Excel's and PowerPoint's formats from before 2007.
    OldFormat,
    /// A PDF whose pages are pictures.
    Scan,
    /// It is blank, has only pictures, or draws its letters without saying which they are.
    NoText,
    /// In itself, once unpacked, or in the time or memory that it takes.
    TooLarge,
    /// The process that reads documents did not start, which is no fault of the file's.
    NotStarted {
        cause: String,
    },
}

impl Unreadable {
    pub(crate) fn damaged(error: impl fmt::Display) -> Self {
        // The child has no log, and its parent logs what it prints here.
        eprintln!("{error}");
        Self::Damaged
    }

    pub(crate) fn not_started(error: impl fmt::Display) -> Self {
        let cause = error.to_string();
        Self::NotStarted { cause }
    }
}

impl fmt::Display for Unreadable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Binary => "is a binary file. Only text, PDF, DOCX, PPTX and XLSX can be read.",
            Self::Damaged => "is damaged, or is not what its name says. Another copy is needed.",
            Self::Encrypted => "is protected by a password. A copy without one is needed.",
            Self::OldFormat => {
                "is in an old Office format. A copy as DOCX, PPTX or XLSX is needed."
            }
            Self::Scan => "is a scan: its pages are pictures, with no text. It needs OCR first.",
            Self::NoText => "is blank, or draws its letters only as shapes. It needs OCR first.",
            Self::TooLarge => "is too large or too complex to read. It must be split up first.",
            Self::NotStarted { cause } => {
                return write!(f, "was not read, since its reader did not start: {cause}.");
            }
        })
    }
}

impl std::error::Error for Unreadable {}
