//! Clicks and keys, as real input events.

use serde_json::{Value, json};

use crate::{Browser, BrowserError, Result};

/// More than this is pasted, and not typed key by key.
const MAX_TYPED_CHARS: usize = 200;
/// Within an element. JSON is read to a depth of 128, and each level takes two.
const DESCRIBED_LEVELS: u32 = 30;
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
        let boxes = self.0.call("DOM.getContentQuads", node.clone()).await?;
        let corner = |at: usize| boxes["quads"][0][at].as_f64();
        let middle = |at| Some(f64::midpoint(corner(at)?, corner(at + 4)?));
        let Some((x, y)) = middle(0).zip(middle(1)) else {
            return Err(BrowserError::Refused(format!("{target} is not visible.")));
        };
        if self.is_covered(node, x, y).await? {
            self.0.events.add(
                "note",
                format!("Another element lay over {target}, and got the click."),
            );
        }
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

    async fn is_covered(&mut self, mut node: Value, x: f64, y: f64) -> Result<bool> {
        let page = self.0.call("Page.getLayoutMetrics", json!({})).await?;
        let scrolled = |name: &str| page["cssVisualViewport"][name].as_f64().unwrap_or_default();
        let place =
            json!({"x": (x + scrolled("pageX")) as i64, "y": (y + scrolled("pageY")) as i64});
        let Ok(top) = self.0.call("DOM.getNodeForLocation", place).await else {
            return Ok(false);
        };
        (node["depth"], node["pierce"]) = (DESCRIBED_LEVELS.into(), true.into());
        let described = self.0.call("DOM.describeNode", node).await?;
        let mut pending = vec![&described["node"]];
        while let Some(node) = pending.pop() {
            if node["backendNodeId"] == top["backendNodeId"] {
                return Ok(false);
            }
            let inside =
                ["children", "shadowRoots", "pseudoElements"].map(|it| node[it].as_array());
            pending.extend(inside.into_iter().flatten().flatten());
        }
        Ok(true)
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
                return Err(BrowserError::Refused(format!(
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
                    Err(BrowserError::Broken(_)) => return found,
                    other => {
                        let count = other.map_or(0, <[_]>::len);
                        return Err(BrowserError::Refused(format!(
                            "The CSS selector {target} matches {count} elements. Give one that matches once, or a [number] from the page's text."
                        )));
                    }
                }
            }
        };
        match self
            .0
            .call("DOM.scrollIntoViewIfNeeded", node.clone())
            .await
        {
            Err(BrowserError::Refused(_)) => Err(BrowserError::Refused(format!(
                "{target} is not shown on the page now. To choose an option, type its name into its list."
            ))),
            scrolled => scrolled.map(|_| node),
        }
    }
}
