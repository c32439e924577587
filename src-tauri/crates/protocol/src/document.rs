//! Deliverables that are read as documents, and the maths and diagrams in them.

use serde::{Deserialize, Serialize};
use specta::Type;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum DocumentKind {
    Markdown,
    /// CSV or TSV.
    Table,
    Svg,
    Html,
}

impl DocumentKind {
    /// The kind that the ending of a file's name says. `None` for a file that is only shown as source.
    pub fn of(path: &str) -> Option<Self> {
        Some(
            match path.rsplit_once('.')?.1.to_ascii_lowercase().as_str() {
                "md" | "markdown" => Self::Markdown,
                "csv" | "tsv" => Self::Table,
                "svg" => Self::Svg,
                "html" | "htm" => Self::Html,
                _ => return None,
            },
        )
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Document {
    pub text: String,
    /// Its links that no built-in agent has opened.
    pub unopened_links: Vec<String>,
    /// The folder that holds it, if it is on disk.
    pub folder: Option<String>,
    /// The cells of a [`DocumentKind::Table`].
    pub table: Option<Sheet>,
}

/// The start of a table.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Sheet {
    pub rows: Vec<Vec<String>>,
    /// The file has more rows or columns than these.
    pub clipped: bool,
}

/// The place in which a run keeps a document.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum DocumentPlace {
    Board,
    Result,
}

/// Source in Markdown that is drawn.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Type)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Figure {
    /// LaTeX, which becomes MathML.
    Math { source: String, is_block: bool },
    /// Mermaid, which becomes SVG.
    Diagram { source: String },
}
