//! `browser`: the user's installed browser, without a window, beside the agent's commands.

use std::ops::RangeInclusive;

use convene_agent::tool::explain_missed;
use convene_protocol::{
    ProjectAccess,
    text::{clip, clip_with},
};
use convene_workspace::{BrowserAction, Page, explain_placeholders};

use crate::{commands, prelude::*};

const WIDTHS: RangeInclusive<u32> = 240..=1920;
/// How much is returned of a page's text: after an action, and when it is asked for.
const GLANCE_CHARS: usize = 6_000;
const READ_CHARS: usize = 40_000;
const MESSAGE_CHARS: usize = 600;
const USAGE: &str = "Nothing was done. The actions, each with its arguments: open (url), read, click (target), \
type (target, text), press (text, the key; perhaps target), screenshot (perhaps target), console. Any can have width, from 240 to 1920.";

pub struct Browser;

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    action: String,
    url: Option<String>,
    target: Option<String>,
    text: Option<String>,
    width: Option<u32>,
}

impl Input {
    /// `None` if an argument is missing, or means nothing to the action.
    fn read(&self) -> Option<BrowserAction> {
        if self.width.is_some_and(|it| !WIDTHS.contains(&it)) {
            return None;
        }
        let (url, target, text) = (self.url.clone(), self.target.clone(), self.text.clone());
        Some(match (self.action.as_str(), url, target, text) {
            ("open", Some(url), None, None) => BrowserAction::Open(url),
            ("read" | "console", None, None, None) => BrowserAction::Look,
            ("click", None, Some(target), None) => BrowserAction::Click(target),
            ("type", None, Some(target), text) => BrowserAction::Fill {
                target,
                text: text.unwrap_or_default(),
            },
            ("press", None, target, Some(key)) => BrowserAction::Press { target, key },
            ("screenshot", None, target, None) => BrowserAction::Screenshot { target },
            _ => return None,
        })
    }
}

#[async_trait]
impl Tool for Browser {
    type Input = Input;

    const IS_LIVE: bool = true;

    fn name(&self) -> &str {
        "browser"
    }

    fn description(&self) -> &str {
        "Headless browser. action: open (url), read, click, type (text), press (text: a key), screenshot, \
         console. target: a [number] or a CSS selector. Open each page that you change."
    }

    fn access(&self, turn: &Turn) -> Access {
        commands::access_to_servers(turn)
    }

    fn subject(&self, arguments: &Arguments) -> Option<String> {
        let given = ["action", "url", "target"].map(|it| arguments.get(it)?.as_str());
        Some(Vec::from_iter(given.into_iter().flatten()).join(" "))
    }

    /// The permission that a call needs, which is none for only looking.
    async fn permission(&self, input: &Input, turn: &Turn) -> Option<Action> {
        if let BrowserAction::Look | BrowserAction::Screenshot { .. } = input.read()? {
            return None;
        }
        let words = input.url.iter().chain(&input.target).chain(&input.text);
        let words = Vec::from_iter(words.map(String::as_str)).join(" ");
        commands::permission(format!("browser {} {words}", input.action), turn).await
    }

    async fn run(&self, input: Input, context: &mut Context<'_, '_>) -> Result<Output> {
        let Some(action) = input.read() else {
            return Ok(Output::failure(USAGE));
        };
        let worktree = context.own_worktree().await?;
        context.begin(Start::default()).await?;
        match worktree.browse(action, input.width).await {
            Ok(page) => Ok(output(page, &input.action, worktree.access())),
            Err(error) => commands::failure(error, context.turn),
        }
    }
}

fn output(page: Page, action: &str, access: &ProjectAccess) -> Output {
    let mut lines = vec![page.refusal.clone().unwrap_or(page.address)];
    let mut outline = |most, rest| lines.push(clip_with(&page.outline, most, rest));
    match action {
        _ if page.refusal.is_some() => {}
        "screenshot" | "console" => {}
        "read" => outline(READ_CHARS, "\n[The rest is left out.]"),
        _ => outline(GLANCE_CHARS, "\n[The action read gives more.]"),
    }
    if !page.messages.is_empty() {
        lines.push("New in the console:".to_owned());
        lines.extend(page.messages.iter().map(|it| clip(it, MESSAGE_CHARS)));
    } else if page.refusal.is_none() {
        lines.push("Nothing new in the console.".to_owned());
    }
    let text = explain_placeholders(lines.join("\n")) + &explain_missed(&page.unreached, access);
    let mut output = Output::text(text).failed_if(page.refusal.is_some());
    let media_type = "image/png".to_owned();
    let image = |base64| Part::Image { media_type, base64 };
    output.parts.extend(page.screenshot.map(image));
    output
}
