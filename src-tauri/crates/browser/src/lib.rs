//! Drives an installed Chrome, Chromium or Edge without a window, over the DevTools protocol.
//!
//! It talks through a pipe and opens no port, so nothing else on the machine can drive it. Whoever
//! starts it chooses its sandbox. All that a page says is text for a model, and is never run.

mod connection;
mod events;
mod input;
mod launch;
mod outline;

use std::{mem::take, time::Duration};

use convene_process::Started;
use serde_json::{Value, json};
use tokio::time::Instant;

use self::connection::Connection;
pub use self::launch::{command, find};

const DRAWN_ATTRIBUTES: [&str; 3] = ["alt", "label", "placeholder"];
const WIDTH: u32 = 1280;
const HEIGHT: u32 = 800;
/// A dev server may compile the app at the first request.
const LOAD_LIMIT: Duration = Duration::from_secs(30);
/// For what a page fetches once it has loaded. Some requests never end.
const FETCH_LIMIT: Duration = Duration::from_secs(3);
const QUIET: Duration = Duration::from_millis(300);

/// Why the browser could not do something, worded for a model.
#[derive(Debug)]
pub enum BrowserError {
    /// The browser can go on.
    Refused(String),
    /// The browser has ended or hangs, and another must be started.
    Broken(String),
}

pub type Result<T> = std::result::Result<T, BrowserError>;

/// One page in a browser of its own, which ends when this is dropped.
pub struct Browser(Connection);

impl Browser {
    /// Takes over a process that was started with [`command`]. Its pages go through `proxy`.
    pub async fn connect(started: Started, proxy: Option<&str>) -> Result<Self> {
        let mut connection = Connection::new(started);
        let network = json!({
            "proxyServer": proxy.unwrap_or("direct://"),
            "proxyBypassList": "0.0.0.0",
        });
        let context = connection
            .call("Target.createBrowserContext", network)
            .await?;
        let context = &context["browserContextId"];
        let downloads = json!({"behavior": "deny", "browserContextId": context});
        connection
            .call("Browser.setDownloadBehavior", downloads)
            .await?;
        let page = json!({"url": "about:blank", "browserContextId": context});
        let page = connection.call("Target.createTarget", page).await?;
        let page = json!({"targetId": page["targetId"], "flatten": true});
        connection.session =
            connection.call("Target.attachToTarget", page).await?["sessionId"].take();
        for domain in ["Page", "Runtime", "Log", "Network"] {
            connection
                .call(&format!("{domain}.enable"), json!({}))
                .await?;
        }
        // The files behind a page change from one look to the next.
        connection
            .call("Network.setCacheDisabled", json!({"cacheDisabled": true}))
            .await?;
        let mut browser = Self(connection);
        browser.resize(WIDTH).await?;
        Ok(browser)
    }

    pub async fn open(&mut self, address: &str) -> Result<()> {
        self.0.events.errors = 0;
        let went = self
            .0
            .call("Page.navigate", json!({"url": address}))
            .await?;
        // Only the part after `#` is new, and so nothing would be loaded again.
        if went["loaderId"].is_null() && went["errorText"].is_null() {
            self.0.call("Page.reload", json!({})).await?;
        }
        self.settle().await?;
        match went["errorText"].as_str() {
            Some(error) => Err(BrowserError::Refused(format!(
                "{address} did not open: {error}."
            ))),
            None => Ok(()),
        }
    }

    /// Sets the page's width, in CSS pixels.
    pub async fn resize(&mut self, width: u32) -> Result<()> {
        let size =
            json!({"width": width, "height": HEIGHT, "deviceScaleFactor": 1, "mobile": false});
        self.0
            .call("Emulation.setDeviceMetricsOverride", size)
            .await
            .map(drop)
    }

    pub async fn address(&mut self) -> Result<String> {
        let tree = self.0.call("Page.getFrameTree", json!({})).await?;
        let frame = &tree["frameTree"]["frame"];
        let address = frame["unreachableUrl"]
            .as_str()
            .unwrap_or(text(&frame["url"]));
        Ok([address, text(&frame["urlFragment"])].concat())
    }

    /// The page as a screen reader has it, with a number for each thing that can be used.
    pub async fn outline(&mut self) -> Result<String> {
        let tree = self
            .0
            .call("Accessibility.getFullAXTree", json!({}))
            .await?;
        Ok(outline::of(&tree["nodes"]))
    }

    /// All text that a picture could show: also that of frames and fields, and what a screen reader skips.
    pub async fn drawn_text(&mut self) -> Result<Vec<String>> {
        let page = self
            .0
            .call("DOMSnapshot.captureSnapshot", json!({"computedStyles": []}))
            .await?;
        let list = |value: &'_ Value| value.as_array().cloned().unwrap_or_default();
        let string = |index: &Value| {
            text(&page["strings"][index.as_u64().map_or(usize::MAX, |it| it as usize)])
        };
        let mut texts = Vec::new();
        for document in page["documents"].as_array().into_iter().flatten() {
            let nodes = &document["nodes"];
            let drawn = [
                &document["layout"]["text"],
                &nodes["inputValue"]["value"],
                &nodes["textValue"]["value"],
            ];
            texts.extend(
                drawn
                    .into_iter()
                    .flat_map(list)
                    .map(|it| string(&it).to_owned()),
            );
            // The same before a style has changed their case.
            let written = list(&document["layout"]["nodeIndex"])
                .into_iter()
                .filter_map(|it| it.as_u64());
            texts.extend(written.map(|it| string(&nodes["nodeValue"][it as usize]).to_owned()));
            for attributes in list(&nodes["attributes"]) {
                let pairs = list(&attributes);
                let drawn = pairs
                    .chunks_exact(2)
                    .filter(|it| DRAWN_ATTRIBUTES.contains(&string(&it[0])));
                texts.extend(drawn.map(|it| string(&it[1]).to_owned()));
            }
        }
        Ok(texts)
    }

    /// Whether its process is still there.
    pub fn is_alive(&self) -> bool {
        self.0.is_alive()
    }

    pub async fn scroll_to(&mut self, target: &str) -> Result<()> {
        self.reveal(target).await?;
        self.settle().await
    }

    /// What is in view, as a PNG in base64.
    pub async fn screenshot(&mut self) -> Result<String> {
        let picture = self
            .0
            .call("Page.captureScreenshot", json!({"format": "png"}))
            .await?;
        Ok(text(&picture["data"]).to_owned())
    }

    /// What the console has shown since this was last asked.
    pub fn take_messages(&mut self) -> Vec<String> {
        let mut messages = take(&mut self.0.events.messages);
        let left_out = take(&mut self.0.events.left_out);
        messages.extend((left_out > 0).then(|| format!("[{left_out} more are left out.]")));
        messages
    }

    /// How many errors the console has shown since the page was loaded.
    pub fn errors(&self) -> u32 {
        self.0.events.errors
    }

    /// Waits until the page has loaded and has stopped fetching.
    pub async fn settle(&mut self) -> Result<()> {
        let began = Instant::now();
        loop {
            let has_news = self.0.listen(QUIET).await?;
            let events = &self.0.events;
            let limit = match events.loading.is_empty() {
                false => LOAD_LIMIT,
                true if has_news || !events.requests.is_empty() => FETCH_LIMIT,
                true => return Ok(()),
            };
            if began.elapsed() > limit {
                return Ok(());
            }
        }
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
