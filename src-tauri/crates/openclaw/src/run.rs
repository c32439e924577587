//! One run on the gateway, as it is recorded before it is sent. A turn takes several when it is
//! stopped and resumed, or when the user adds to it.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use convene_agent::{Journal, Turn};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{link::Link, session::GatewaySession};

/// A gateway remembers a key for five minutes. Later it would take the same key for a new run.
const REMEMBERED: Duration = Duration::from_secs(4 * 60);
/// Ends a run that we can no longer stop. It includes the time that approvals wait for the user.
const LONGEST_RUN: Duration = Duration::from_secs(12 * 60 * 60);

const STOPPED: &str = "Your turn was interrupted. Go on from where you were, and check what is \
    already done before you do it again. End as the brief for this turn asks.";
const CUT_OFF: &str =
    "Your answer was cut off at the length limit. Give the whole answer again, much shorter.";
const FROM_USER: &str = "The user adds the following. Take it into account, and then give your \
    whole answer again, ending as the brief for this turn asks.";
const IN_COPY: &str = "Your working directory is a copy of the project. Work nowhere else. Use \
    your own tools where these instructions name others, and leave no command running.";
const NO_COPY: &str = "You cannot see the project's files. Go by what you are told of them, and \
    say so where that is not enough.";
const GUARDED: &str = "Keep commands plain: one with a redirection, `cd` or `source` is refused. \
    Write files with your file tools.";
const READ_ONLY: &str = "In this turn you can neither change files nor run commands.";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GatewayRun {
    /// Its idempotency key, which is also the run's id. Keys are one namespace for a whole gateway.
    pub key: String,
    pub boot: String,
    /// Since the Unix epoch.
    pub at: Duration,
    pub session: GatewaySession,
    /// Bytes of the unanswered text that earlier runs have brought to this session.
    pub heard: usize,
    /// The session lacks what earlier turns said.
    pub needs_recap: bool,
    /// The run before it reached the model's length limit.
    pub follows_cut_off: bool,
    /// It has ended with no answer, and its cost is stored. The fields above are then for the next run.
    pub is_over: bool,
}

impl GatewayRun {
    pub fn new(session: GatewaySession, link: &Link, journal: &Journal) -> Self {
        let before = journal.open_mark::<Self>();
        let before = before.filter(|it| it.is_over && it.session == session);
        let latest = journal.latest_mark::<Self>();
        let is_known =
            latest.is_some_and(|it| it.session.id == session.id && !(it.is_over && it.needs_recap));
        Self {
            key: uuid::Uuid::new_v4().to_string(),
            boot: link.boot.clone(),
            at: now(),
            session,
            heard: before.as_ref().map_or(0, |it| it.heard),
            needs_recap: before.as_ref().map_or(!is_known, |it| it.needs_recap),
            follows_cut_off: before.is_some_and(|it| it.follows_cut_off),
            is_over: false,
        }
    }

    /// Whether sending it again starts it only if the gateway never got it.
    pub fn can_be_repeated(&self, link: &Link) -> bool {
        let age = now().checked_sub(self.at);
        link.boot == self.boot && age.is_some_and(|age| age < REMEMBERED)
    }

    /// Whether an event or an approval is of this run. Those of other clients' runs arrive too. After
    /// a restart the gateway goes on with the run by itself, under an id of its own.
    pub fn owns(&self, subject: &Value, link: &Link) -> bool {
        subject["runId"] == self.key
            || link.boot != self.boot && subject["sessionKey"] == self.session.key
    }

    /// The parameters of `agent`.
    pub fn request(&self, turn: &Turn, journal: &Journal) -> Value {
        let place = match (&self.session.folder, &turn.worktree) {
            (Some(_), _) => Some(IN_COPY),
            (None, Some(_)) => Some(NO_COPY),
            (None, None) => None,
        };
        let limit = match self.session.writes {
            true => GUARDED,
            false => READ_ONLY,
        };
        let system = [Some(turn.system.as_str()), place, Some(limit)];
        json!({
            "agentId": self.session.agent,
            "sessionKey": self.session.key,
            "idempotencyKey": self.key,
            "message": self.message(journal),
            // It holds for one run only.
            "extraSystemPrompt": journal.redact(&paragraphs(system)),
            "timeout": LONGEST_RUN.as_secs(),
        })
    }

    /// The message to send, which always begins with words of ours because a gateway takes `/new` for a command.
    fn message(&self, journal: &Journal) -> String {
        let unanswered = journal.unanswered();
        let news = unanswered.get(self.heard..).unwrap_or(&unanswered).trim();
        let is_brief = self.heard == 0 && news.starts_with("[turn: ");
        let why = match self.follows_cut_off {
            true => CUT_OFF,
            false => STOPPED,
        };
        let recap = self.needs_recap.then(|| journal.recap()).flatten();
        paragraphs([
            recap.as_deref(),
            (self.heard > 0).then_some(why),
            (!is_brief && !news.is_empty()).then_some(FROM_USER),
            (!news.is_empty()).then_some(news),
        ])
    }
}

fn paragraphs<'a>(parts: impl IntoIterator<Item = Option<&'a str>>) -> String {
    Vec::from_iter(parts.into_iter().flatten()).join("\n\n")
}

pub fn now() -> Duration {
    let since = SystemTime::now().duration_since(UNIX_EPOCH);
    since.unwrap_or_default()
}
