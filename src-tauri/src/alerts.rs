//! A system notification for each thing that comes to need the user while the window is not in front.

use std::{collections::HashSet, thread, time::Duration};

use convene_engine::{Engine, Updates};
use convene_i18n::Words;
use convene_platform::desktop::Alert;
use convene_protocol::{
    Action, Attention, Change, NeedCard, Update,
    command::GetNeeds,
    text::{clip, one_line},
};
use tauri::{
    AppHandle, Manager,
    async_runtime::{self, JoinHandle},
    utils::platform::bundle_type,
};

use crate::{log_failure, preferences, window};

/// A busy run moves many times a second, and the list is read at most once in this time.
const PAUSE: Duration = Duration::from_secs(1);
/// Characters in a line of a notification.
const LONGEST: usize = 160;

pub struct Alerts(JoinHandle<()>);

impl Alerts {
    pub fn start(app: &AppHandle) -> Self {
        Self(async_runtime::spawn(watch(app.clone())))
    }

    pub fn stop(&self) {
        self.0.abort();
    }
}

async fn watch(app: AppHandle) {
    let engine = app.state::<Engine>();
    let mut updates = engine.updates(None);
    // What waits at the start is no news.
    let mut known: Option<HashSet<String>> = None;
    loop {
        match engine.needs(GetNeeds {}).await {
            Ok(needs) => {
                if let Some(known) = known.as_ref().filter(|_| !window::is_in_front()) {
                    let new = needs.iter().filter(|need| !known.contains(&need.key));
                    new.for_each(|need| show(&app, need));
                }
                known = Some(needs.into_iter().map(|need| need.key).collect());
            }
            Err(error) => tracing::warn!(?error, "what needs the user could not be read"),
        }
        moved(&mut updates).await;
    }
}

/// Waits for a change other than a turn's streaming.
async fn moved(updates: &mut Updates) {
    let matters = |update: &Update| {
        matches!(
            update.change,
            Change::Everything | Change::Workspace | Change::Chat { .. }
        )
    };
    loop {
        tokio::time::sleep(PAUSE).await;
        if updates.next().await.iter().any(matters) {
            return;
        }
    }
}

fn show(app: &AppHandle, need: &NeedCard) {
    let words = preferences::words(app);
    let alert = Alert {
        sender: bundle_type().map(|_| app.config().identifier.clone()),
        title: line(&words.format("desktop.needs_you", &[("name", &need.name)])),
        text: format!(
            "{}\n{}",
            line(&describe(words, &need.what)),
            line(&need.title)
        ),
        action: words.text("desktop.open"),
    };
    let app = app.clone();
    let waiting = thread::Builder::new().spawn(move || match alert.show() {
        Ok(true) => window::come_forward(&app),
        Ok(false) => {}
        Err(error) => tracing::warn!(%error, "the system showed no notification"),
    });
    log_failure(waiting.map(drop), "a notification was not sent");
}

fn describe(words: &Words, what: &Attention) -> String {
    let key = format!("desktop.need_{}", <&str>::from(what));
    match what {
        Attention::Permission { agent, request } => {
            let key = match request.action {
                Action::ChangeTests { .. } => "desktop.need_changed_tests",
                Action::Amend { .. } => "desktop.need_amendment",
                _ => &key,
            };
            words.format(key, &[("agent", agent)])
        }
        Attention::Question { agent, inquiry } => {
            let question = inquiry.questions.first().map_or("", |first| &first.text);
            words.format(&key, &[("agent", agent), ("question", &question)])
        }
        Attention::Feedback { number, .. } => words.format(&key, &[("number", number)]),
        Attention::Failure { error } | Attention::Access { error } | Attention::Forge { error } => {
            words.format(&key, &[("error", &words.error(error))])
        }
        Attention::Turn { agent, error } => {
            words.format(&key, &[("agent", agent), ("error", &words.error(error))])
        }
        Attention::Task { title, .. } => words.format(&key, &[("title", title)]),
        Attention::Converge
        | Attention::LineUp
        | Attention::Approval { .. }
        | Attention::Budget
        | Attention::Interrupted
        | Attention::Checks
        | Attention::KnownFailures { .. }
        | Attention::Result { .. } => words.text(&key),
    }
}

/// One short line, without the control characters that D-Bus and XML refuse.
fn line(text: &str) -> String {
    clip(&one_line(&text.replace(char::is_control, " ")), LONGEST)
}
