//! What a model is shown of a tool's result.

use rmcp::model::{CallToolResult, ContentBlock, ResourceContents};

/// Bytes of one result.
pub const LONGEST: usize = 40_000;

pub fn text(result: &CallToolResult) -> String {
    let mut parts: Vec<_> = result.content.iter().map(part).collect();
    // Where there is text, it is meant to say the same.
    let is_text = |block: &ContentBlock| matches!(block, ContentBlock::Text(_));
    if !result.content.iter().any(is_text) {
        parts.extend(result.structured_content.as_ref().map(ToString::to_string));
    }
    match parts.join("\n") {
        text if text.trim().is_empty() => "[The tool returned nothing.]".to_owned(),
        text => text,
    }
}

pub fn bounded(mut text: String) -> String {
    if text.len() > LONGEST {
        let end = text.floor_char_boundary(LONGEST);
        let cut = text.len() - end;
        text.truncate(end);
        text += &format!("\n[{cut} more bytes were left out. To see them, ask for less.]");
    }
    text
}

fn part(block: &ContentBlock) -> String {
    const UNKNOWN: &str = "[Content of an unknown kind, which cannot be shown.]";
    let unseen = |what: &str, base64: &str| {
        let bytes = base64.trim_end_matches('=').len() * 3 / 4;
        format!("[{what}, {bytes} bytes, which cannot be shown.]")
    };
    match block {
        ContentBlock::Text(content) => content.text.clone(),
        ContentBlock::Image(it) => unseen(&format!("An image ({})", it.mime_type), &it.data),
        ContentBlock::Audio(it) => unseen(&format!("Audio ({})", it.mime_type), &it.data),
        ContentBlock::ResourceLink(link) => format!("[A link to {}: {}]", link.name, link.uri),
        ContentBlock::Resource(embedded) => match &embedded.resource {
            ResourceContents::TextResourceContents { uri, text, .. } => format!("[{uri}]\n{text}"),
            ResourceContents::BlobResourceContents { uri, blob, .. } => {
                unseen(&format!("A binary resource ({uri})"), blob)
            }
            _ => UNKNOWN.to_owned(),
        },
        _ => UNKNOWN.to_owned(),
    }
}
