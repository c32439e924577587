//! What a page does by itself: its console, and whether it is still loading.

use std::collections::HashSet;

use serde_json::Value;

use crate::text;

const MAX_MESSAGES: usize = 40;
/// A longer message is left out whole, since a secret that is cut in two is not recognized.
const MAX_MESSAGE_BYTES: usize = 100_000;

#[derive(Default)]
pub struct Events {
    pub messages: Vec<String>,
    pub left_out: u64,
    pub errors: u32,
    /// Frames and requests that have begun and not ended.
    pub loading: HashSet<String>,
    pub requests: HashSet<String>,
}

impl Events {
    pub fn note(&mut self, method: &str, about: &Value) {
        let id = |name: &str| text(&about[name]).to_owned();
        match method {
            "Page.frameStartedLoading" => drop(self.loading.insert(id("frameId"))),
            "Page.frameStoppedLoading" | "Page.frameDetached" => {
                self.loading.remove(&id("frameId"));
            }
            "Page.frameNavigated" if about["frame"]["parentId"].is_null() => {
                self.errors = 0;
                self.requests.clear();
            }
            "Network.requestWillBeSent" => drop(self.requests.insert(id("requestId"))),
            "Network.loadingFinished" | "Network.loadingFailed" => {
                self.requests.remove(&id("requestId"));
            }
            "Runtime.consoleAPICalled" => {
                let values = about["args"].as_array().into_iter().flatten();
                let said = Vec::from_iter(values.map(describe)).join(" ");
                match text(&about["type"]) {
                    "error" | "assert" => self.add(
                        "error",
                        said + &place(&about["stackTrace"]["callFrames"][0]),
                    ),
                    level @ ("warning" | "log" | "info") => self.add(level, said),
                    _ => {}
                }
            }
            "Runtime.exceptionThrown" => {
                let details = &about["exceptionDetails"];
                let (what, thrown) = (text(&details["text"]), describe(&details["exception"]));
                self.add("error", format!("{what} {thrown}{}", place(details)));
            }
            "Log.entryAdded" => {
                let entry = &about["entry"];
                // The browser asks for an icon by itself.
                if let level @ ("error" | "warning") = text(&entry["level"])
                    && !text(&entry["url"]).ends_with("/favicon.ico")
                {
                    self.add(level, text(&entry["text"]).to_owned() + &place(entry));
                }
            }
            "Page.javascriptDialogOpening" => self.add("dialog, accepted", id("message")),
            "Page.windowOpen" => self.add("new window, not followed", id("url")),
            _ => {}
        }
    }

    /// Keeps a console message. Where there are too many, the oldest that is no error gives way.
    pub fn add(&mut self, level: &str, mut message: String) {
        self.errors = self.errors.saturating_add((level == "error").into());
        if message.len() > MAX_MESSAGE_BYTES {
            message = format!("[A message of {} bytes.]", message.len());
        }
        let line = format!("{level}: {message}");
        if !self.messages.contains(&line) {
            self.messages.push(line);
        }
        if self.messages.len() > MAX_MESSAGES {
            let spare = self.messages.iter().position(|it| !it.starts_with("error"));
            self.left_out += 1;
            self.messages.remove(spare.unwrap_or(MAX_MESSAGES));
        }
    }
}

/// A `Runtime.RemoteObject`.
fn describe(object: &Value) -> String {
    let fields = object["preview"]["properties"].as_array();
    match (
        &object["value"],
        fields.filter(|_| object["subtype"] != "error"),
    ) {
        (Value::String(said), _) => said.clone(),
        (Value::Null, Some(fields)) => {
            // The browser cuts a long text in the middle, and a secret would no longer be recognized.
            let field = |it: &Value| match (text(&it["name"]), text(&it["value"])) {
                (name, value) if value.contains('…') => format!("{name}: [long]"),
                (name, value) => format!("{name}: {value}"),
            };
            format!(
                "{{{}}}",
                Vec::from_iter(fields.iter().map(field)).join(", ")
            )
        }
        (Value::Null, None) => {
            let names = ["description", "subtype", "type"].map(|it| object[it].as_str());
            names
                .into_iter()
                .flatten()
                .next()
                .unwrap_or_default()
                .to_owned()
        }
        (other, _) => other.to_string(),
    }
}

fn place(source: &Value) -> String {
    match (text(&source["url"]), source["lineNumber"].as_u64()) {
        ("", _) => String::new(),
        (address, Some(line)) => format!(" ({address}:{})", line.saturating_add(1)),
        (address, None) => format!(" ({address})"),
    }
}
