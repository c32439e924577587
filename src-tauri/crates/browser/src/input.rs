//! Clicks and keys, as real input events.

use serde_json::{Value, json};

use crate::{Browser, Fault, Result};

/// More than this is pasted, and not typed key by key.
const MAX_TYPED_CHARS: usize = 200;
/// By their names in the DOM, each with its virtual key code and the text that it makes.
const KEYS: [(&str, u8, &str); 14] = [
    ("Enter", 13, "\r"),
    ("Tab", 9, ""),
    ("Escape", 27, ""),
    ("Backspace", 8, ""),
    ("Delete", 46, ""),
    ("Space", 32, " "),
    ("PageUp", 33, ""),
    ("PageDown", 34, ""),
    ("End", 35, ""),
    ("Home", 36, ""),
    ("ArrowLeft", 37, ""),
    ("ArrowUp", 38, ""),
    ("ArrowRight", 39, ""),
    ("ArrowDown", 40, ""),
];

impl Browser {
    /// A `target` is a number from [`Self::outline`], or a CSS selector that matches once.
    pub async fn click(&mut self, target: &str) -> Result<()> {
        let node = self.reveal(target).await?;
        let boxes = self.0.call("DOM.getContentQuads", node).await?;
        let corner = |at: usize| boxes["quads"][0][at].as_f64();
        let middle = |at| Some(f64::midpoint(corner(at)?, corner(at + 4)?));
        let Some((x, y)) = middle(0).zip(middle(1)) else {
            return Err(Fault::Refused(format!("{target} is not visible.")));
        };
        for (kind, button) in [
            ("mouseMoved", "none"),
            ("mousePressed", "left"),
            ("mouseReleased", "left"),
        ] {
            let event = json!({"type": kind, "x": x, "y": y, "button": button, "clickCount": 1});
            self.0.call("Input.dispatchMouseEvent", event).await?;
        }
        self.settle().await
    }

    /// Replaces what the field holds.
    pub async fn fill(&mut self, target: &str, text: &str) -> Result<()> {
        let node = self.reveal(target).await?;
        self.0.call("DOM.focus", node).await?;
        self.stroke(json!({"commands": ["selectAll", "deleteBackward"]}))
            .await?;
        if text.chars().count() > MAX_TYPED_CHARS {
            self.0
                .call("Input.insertText", json!({"text": text}))
                .await?;
        } else {
            for character in text.chars() {
                self.key(&character.to_string()).await?;
            }
        }
        self.settle().await
    }

    /// `key` is one character, or a name such as `Enter`.
    pub async fn press(&mut self, target: Option<&str>, key: &str) -> Result<()> {
        if let Some(target) = target {
            let node = self.reveal(target).await?;
            self.0.call("DOM.focus", node).await?;
        }
        self.key(key).await?;
        self.settle().await
    }

    async fn key(&mut self, key: &str) -> Result<()> {
        let name = if key == "\n" { "Enter" } else { key };
        let event = match KEYS.iter().find(|it| it.0.eq_ignore_ascii_case(name)) {
            Some(&(name, code, text)) => {
                let key = if text == " " { text } else { name };
                json!({"key": key, "code": name, "windowsVirtualKeyCode": code, "text": text})
            }
            None if key.chars().count() == 1 => json!({"key": key, "text": key}),
            None => {
                let names = KEYS.map(|it| it.0).join(", ");
                return Err(Fault::Refused(format!(
                    "A key is one character, or one of: {names}."
                )));
            }
        };
        self.stroke(event).await
    }

    async fn stroke(&mut self, mut event: Value) -> Result<()> {
        event["type"] = "keyDown".into();
        self.0.call("Input.dispatchKeyEvent", event.clone()).await?;
        (event["type"], event["commands"]) = ("keyUp".into(), json!([]));
        self.0.call("Input.dispatchKeyEvent", event).await.map(drop)
    }

    /// Scrolls to a target, and gives the parameters that name it.
    pub(crate) async fn reveal(&mut self, target: &str) -> Result<Value> {
        let document = self.0.call("DOM.getDocument", json!({"depth": 0})).await?;
        let node = match target.trim_matches(['[', ']', ' ']).parse::<u32>() {
            Ok(number) => json!({"backendNodeId": number}),
            Err(_) => {
                let query = json!({"nodeId": document["root"]["nodeId"], "selector": target});
                let found = self.0.call("DOM.querySelectorAll", query).await;
                match found
                    .as_ref()
                    .map(|it| it["nodeIds"].as_array().map_or(&[][..], Vec::as_slice))
                {
                    Ok([node]) => json!({"nodeId": node}),
                    Err(Fault::Broken(_)) => return found,
                    other => {
                        let count = other.map_or(0, <[_]>::len);
                        return Err(Fault::Refused(format!(
                            "The CSS selector {target} matches {count} elements. Give one that matches once, or a [number] from the page's text."
                        )));
                    }
                }
            }
        };
        self.0
            .call("DOM.scrollIntoViewIfNeeded", node.clone())
            .await?;
        Ok(node)
    }
}
