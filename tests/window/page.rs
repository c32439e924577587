//! What a user can do with the page, and see on it. Everything waits until it is possible.
//!
//! A selector is CSS, in which `@name` is short for `[data-test=name]`.

use std::{env, fs, path::Path, time::Duration};

use fantoccini::{Client, Locator, key::Key};
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};

use crate::support::process::{patience, soon};

const POLL: Duration = Duration::from_millis(100);

/// WebDriver's own click aims first and presses later, and misses when a streaming page moves in
/// between. This one is a single step, and still needs the element enabled and uncovered.
const CLICK: &str = "
    const element = document.querySelector(arguments[0]);
    if (!element || element.disabled) return false;
    element.scrollIntoView({ block: 'center', behavior: 'instant' });
    const box = element.getBoundingClientRect();
    const top = document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
    if (!element.contains(top)) return false;
    element.focus();
    element.click();
    return true;";

const CHOOSE: &str = "
    const select = document.querySelector(arguments[0]);
    if (![...select?.options ?? []].some((option) => option.value === arguments[1])) return false;
    select.value = arguments[1];
    select.dispatchEvent(new Event('change', { bubbles: true }));
    return true;";

/// Keeps what only the console would show.
const KEEP_FAULTS: &str = "
    window.faults = [];
    console.error = (...words) => faults.push(words.join(' '));
    addEventListener('error', (event) => faults.push(event.message));
    addEventListener('unhandledrejection', (event) => faults.push(String(event.reason)));";

/// Tells a page that stands still from an engine that does.
const DIAGNOSE: &str = "
    const answer = window.__TAURI__.core.invoke('workspace', { request: {} }).then(() => 'answers', JSON.stringify);
    const silence = new Promise((resolve) => setTimeout(resolve, 5000, 'is silent'));
    return Promise.race([answer, silence]).then((engine) => ({ engine, faults: window.faults }));";

/// A panic in the front end fails whichever test looks at the page next.
const TEXTS: &str = "
    const panic = window.faults?.find((fault) => fault.includes('panicked at'));
    if (panic) throw new Error(panic);
    return [...document.querySelectorAll(arguments[0])]
        .filter((element) => element.getClientRects().length > 0)
        .map((element) => element.matches('input, textarea, select') ? element.value : element.innerText);";

/// Tauri's calls are fetches, whose address ends in the command's name.
const HOLD: &str = "
    const [command, fetch] = [arguments[0], window.fetch];
    window.release = null;
    window.fetch = async (address, options) => {
        if (!String(address).endsWith(`/${command}`)) return fetch(address, options);
        window.fetch = fetch;
        const reply = await fetch(address, options);
        await new Promise((resolve) => { window.release = resolve; });
        return reply;
    };";

const PICK: &str = "
    const [path, fetch] = [arguments[0], window.fetch];
    window.fetch = async (address, options) => {
        if (!String(address).endsWith('_pick')) return fetch(address, options);
        window.fetch = fetch;
        const headers = { 'Content-Type': 'application/json', 'Tauri-Response': 'ok' };
        return new Response(JSON.stringify(path), { headers });
    };";

pub async fn eventually(what: &str, holds: impl AsyncFn() -> bool) {
    soon(what, poll(holds)).await;
}

async fn poll(holds: impl AsyncFn() -> bool) {
    while !holds().await {
        sleep(POLL).await;
    }
}

pub struct Page {
    client: Client,
    pub patience: Duration,
}

impl Page {
    pub fn new(client: Client) -> Self {
        Self {
            client,
            patience: patience(),
        }
    }

    pub async fn script(&self, script: &str, arguments: Vec<Value>) -> Value {
        soon("a script", self.client.execute(script, arguments))
            .await
            .expect("the script runs")
    }

    /// The text or value of each match that is shown.
    pub async fn texts(&self, selector: &str) -> Vec<String> {
        serde_json::from_value(self.script(TEXTS, vec![json!(css(selector))]).await).expect("texts")
    }

    pub async fn sees(&self, selector: &str, text: &str) {
        let seen = async || {
            self.texts(selector)
                .await
                .iter()
                .any(|shown| shown.contains(text))
        };
        self.until(&format!("{selector} with {text:?}"), seen).await;
    }

    pub async fn counts(&self, selector: &str, count: usize) {
        self.until(&format!("{count} of {selector}"), async || {
            self.texts(selector).await.len() == count
        })
        .await;
    }

    pub async fn click(&self, selector: &str) {
        let clicked = async || self.script(CLICK, vec![json!(css(selector))]).await == true;
        self.until(&format!("{selector} to click"), clicked).await;
    }

    pub async fn choose(&self, name: &str, value: &str) {
        let arguments = || vec![json!(format!("select[name={name}]")), json!(value)];
        self.until(&format!("{value} in {name}"), async || {
            self.script(CHOOSE, arguments()).await == true
        })
        .await;
    }

    /// Types over what the field holds.
    pub async fn fill(&self, name: &str, text: &str) {
        let field = format!("[name={name}]");
        self.click(&field).await;
        self.script("document.activeElement.select()", Vec::new())
            .await;
        self.press(name, &text.replace('\n', &Key::Enter)).await;
        self.until(&format!("{text:?} in {name}"), async || {
            self.texts(&field).await == [text]
        })
        .await;
    }

    /// Real key events.
    pub async fn press(&self, name: &str, keys: &str) {
        let field = self
            .client
            .find(Locator::Css(&format!("[name={name}]")))
            .await;
        field
            .expect("the field is there")
            .send_keys(keys)
            .await
            .expect("it takes keys");
    }

    /// Real key events, for whatever has the focus.
    pub async fn keys(&self, keys: &str) {
        let focused = self.client.active_element().await;
        focused
            .expect("something has the focus")
            .send_keys(keys)
            .await
            .expect("it takes keys");
    }

    /// Ctrl and a key.
    pub async fn shortcut(&self, key: &str) {
        self.keys(&format!("{}{key}{}", Key::Control, Key::Null))
            .await;
    }

    pub async fn has_focus(&self, selector: &str) {
        let matches = "return document.activeElement.matches(arguments[0])";
        self.until(&format!("the focus on {selector}"), async || {
            self.script(matches, vec![json!(css(selector))]).await == true
        })
        .await;
    }

    /// Keeps the engine's next reply to `command` from the page, from `cause` until [`Self::release`].
    pub async fn hold(&self, command: &str, cause: impl Future<Output = ()>) {
        self.script(HOLD, vec![json!(command)]).await;
        cause.await;
        self.until(&format!("a reply to {command}"), async || {
            self.script("return !!window.release", Vec::new()).await == true
        })
        .await;
    }

    pub async fn release(&self) {
        self.script("window.release()", Vec::new()).await;
    }

    /// Clicks what opens a native file dialog, which WebDriver cannot reach, and answers for it.
    pub async fn pick(&self, selector: &str, path: &Path) {
        self.script(PICK, vec![json!(path)]).await;
        self.click(selector).await;
    }

    /// In the window's pixels.
    pub async fn middle(&self, selector: &str) -> (i64, i64) {
        self.sees(selector, "").await;
        let script = "const box = document.querySelector(arguments[0]).getBoundingClientRect();
            return [box.x + box.width / 2, box.y + box.height / 2].map(Math.round)";
        serde_json::from_value(self.script(script, vec![json!(css(selector))]).await)
            .expect("a point")
    }

    pub async fn scroll_to(&self, selector: &str) {
        self.sees(selector, "").await;
        let script = "document.querySelector(arguments[0]).scrollIntoView({ block: 'center' })";
        self.script(script, vec![json!(css(selector))]).await;
    }

    pub async fn reload(&self) {
        self.client.refresh().await.expect("the page reloads");
        self.keep_faults().await;
    }

    pub async fn keep_faults(&self) {
        self.script(KEEP_FAULTS, Vec::new()).await;
    }

    /// Saves a picture if `CONVENE_TEST_PICTURES` names a folder.
    pub async fn picture(&self, name: &str) {
        if let Some(folder) = env::var_os("CONVENE_TEST_PICTURES") {
            // A screenshot has the last frame that was painted.
            let painted = "return new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))";
            self.script(painted, Vec::new()).await;
            let png = self.client.screenshot().await.expect("a screenshot");
            fs::write(Path::new(&folder).join(format!("{name}.png")), png)
                .expect("the folder exists");
        }
    }

    pub async fn until(&self, what: &str, holds: impl AsyncFn() -> bool) {
        if timeout(self.patience, poll(holds)).await.is_err() {
            self.picture(std::thread::current().name().unwrap_or("failure"))
                .await;
            let shown = self
                .script("return document.body.innerText", Vec::new())
                .await;
            panic!(
                "gave up waiting for {what}: {}. The page says:\n{}",
                self.script(DIAGNOSE, Vec::new()).await,
                shown.as_str().unwrap_or_default()
            );
        }
    }

    /// Ends the session of an app that is gone, which the driver may have done already.
    pub async fn forget(self) {
        drop(self.client.close().await);
    }
}

fn css(selector: &str) -> String {
    let mut parts = selector.split('@');
    let mut css = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let end = part
            .find(|c: char| !c.is_alphanumeric() && c != '-')
            .unwrap_or(part.len());
        css.extend(["[data-test=", &part[..end], "]", &part[end..]]);
    }
    css
}
