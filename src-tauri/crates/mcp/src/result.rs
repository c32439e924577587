//! What a model is shown of a tool's result.

use convene_agent::tool::Part;
use convene_protocol::text::clip;
use rmcp::model::{CallToolResult, ContentBlock, ResourceContents};
use serde_json::Value;

/// Bytes of one result.
const LONGEST: usize = 40_000;

/// The images beyond these are left out.
const MOST_IMAGES: usize = 20;

pub fn images(result: &CallToolResult) -> Vec<Part> {
    let images = result.content.iter().filter_map(|block| match block {
        ContentBlock::Image(image) => Some(Part::Image {
            media_type: clip(&image.mime_type, 100),
            base64: image.data.clone(),
        }),
        _ => None,
    });
    images.take(MOST_IMAGES).collect()
}

/// All but the images.
pub fn text(result: &CallToolResult) -> String {
    let mut parts: Vec<_> = result.content.iter().map(part).collect();
    parts.retain(|part| !part.trim().is_empty());
    let structured = result.structured_content.as_ref();
    let unsaid = structured.filter(|data| !data.is_null() && !is_said(data, &parts));
    parts.extend(unsaid.map(Value::to_string));
    match parts.join("\n") {
        text if text.trim().is_empty() && images(result).is_empty() => {
            "[The tool returned nothing.]".to_owned()
        }
        text => text,
    }
}

/// Servers should repeat their structured result as text, but many give only a summary there.
fn is_said(data: &Value, parts: &[String]) -> bool {
    let says = |part: &String, data: &Value| {
        data == part || serde_json::from_str::<Value>(part).is_ok_and(|said| said == *data)
    };
    // The Python SDK wraps what is not an object so, and gives each item of a list a part.
    let is_wrapped = data.as_object().is_some_and(|fields| fields.len() == 1);
    let inner = data.get("result").filter(|_| is_wrapped).unwrap_or(data);
    let is_itemised = |items: &Vec<Value>| {
        !items.is_empty()
            && items.len() == parts.len()
            && parts.iter().zip(items).all(|(part, item)| says(part, item))
    };
    parts
        .iter()
        .any(|part| says(part, data) || says(part, inner))
        || inner.as_array().is_some_and(is_itemised)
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
        ContentBlock::Image(_) => String::new(),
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
