//! An outside agent's turn, recorded as a built-in agent's is, so that either can take a session over.

use convene_protocol::{ContextFill, Result, ToolState, ToolUse, Usage, text::clip};
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    Host, Keys, Message, Reply, Turn,
    session::{Next, Session, record_now},
    step::{Answer, Content, Step},
};

/// Characters of a recap, and of one message in it.
const RECAP: usize = 24_000;
const RECAP_MESSAGE: usize = 6_000;

pub struct Journal<'a> {
    session: Session<'a>,
    host: &'a dyn Host,
    turn: &'a Turn,
    runtime: &'static str,
}

impl<'a> Journal<'a> {
    /// Records the brief, if the turn is new. `runtime` names whose marks it reads and writes.
    pub async fn open(runtime: &'static str, turn: &'a Turn, host: &'a dyn Host) -> Result<Self> {
        Ok(Self {
            session: Session::open(turn, Vec::new(), host).await?,
            host,
            turn,
            runtime,
        })
    }

    /// The turn's answer, if it is stored and the user has said nothing since.
    pub fn reply(&self) -> Option<Reply> {
        let Next::Reply(text) = self.session.next() else {
            return None;
        };
        let tools = self.tools();
        Some(Reply { text, tools })
    }

    /// The turn's tool calls that are stored.
    pub fn tools(&self) -> Vec<ToolUse> {
        let used = self.steps().iter().filter_map(|step| match step {
            Step::Used { tools } => Some(tools.clone()),
            _ => None,
        });
        used.flatten().collect()
    }

    /// Stores what the user has sent since the last call of this.
    pub async fn hear_user(&mut self) -> Result<()> {
        self.session.hear_user().await
    }

    /// What the agent has yet to answer: the brief, or the user's messages since its last answer.
    pub fn unanswered(&self) -> String {
        let steps = self.steps().rsplit(|step| matches!(step, Step::Answer(_)));
        let texts = steps.take(1).flatten().filter_map(|step| match step {
            Step::Brief { text, .. } | Step::Message { text } => Some(text.as_str()),
            _ => None,
        });
        Vec::from_iter(texts).join("\n\n")
    }

    pub async fn mark(&mut self, state: &impl Serialize) -> Result<()> {
        let step = Step::Mark {
            runtime: self.runtime.to_owned(),
            state: serde_json::to_value(state).expect("a mark is plain data"),
        };
        self.session.record(step).await
    }

    /// The latest mark since the turn's last answer. With one, the agent may have the prompt already.
    pub fn open_mark<T: DeserializeOwned>(&self) -> Option<T> {
        let steps = self.steps().iter().rev();
        self.first_mark(steps.take_while(|step| !matches!(step, Step::Answer(_))))
    }

    /// The latest mark of the whole session.
    pub fn latest_mark<T: DeserializeOwned>(&self) -> Option<T> {
        self.first_mark(self.session.turns().into_iter().flatten().rev())
    }

    /// The end of what earlier turns said, for an agent that has lost its own session or never had it.
    pub fn recap(&self) -> Option<String> {
        let said = |message: Message| match message {
            Message::User(text) => Some(under("you were sent", text)),
            Message::Answer(answer) => Some(under("you answered", &answer.text())),
            Message::Result { .. } => None,
        };
        let messages = self.session.messages().into_iter().rev();
        let answered = messages.skip_while(|message| matches!(message, Message::User(_)));
        latest("Your conversation so far:", answered.filter_map(said))
    }

    /// What has happened since the last answer, for an agent that has lost it: the briefs of turns
    /// that were given up, and the tool calls that were made. The latest are kept.
    pub fn unfinished_work(&self) -> Option<String> {
        let turns = self.session.turns().into_iter().rev().enumerate();
        let steps = turns.flat_map(|(age, steps)| steps.iter().rev().map(move |step| (age, step)));
        let steps = steps.take_while(|(_, step)| !matches!(step, Step::Answer(_)));
        let parts = steps.flat_map(|(age, step)| match step {
            Step::Brief { text, .. } | Step::Message { text } if age > 0 => {
                vec![under("you were sent, and gave no answer", text)]
            }
            Step::Used { tools } => tools.iter().rev().map(told).collect(),
            _ => Vec::new(),
        });
        latest("Before you were interrupted:", parts)
    }

    /// Stores tool calls that have ended.
    pub async fn used(&mut self, tools: Vec<ToolUse>) -> Result<()> {
        match tools.is_empty() {
            true => Ok(()),
            false => self.session.record(Step::Used { tools }).await,
        }
    }

    /// The same, for a turn that is being dropped and so cannot wait.
    pub fn used_now(&self, tools: Vec<ToolUse>) {
        if !tools.is_empty() {
            record_now(
                self.host,
                self.turn,
                &Step::Used { tools },
                Usage::default(),
            );
        }
    }

    pub async fn answer(
        &mut self,
        text: &str,
        tools: Vec<ToolUse>,
        usage: Usage,
        context: Option<ContextFill>,
    ) -> Result<()> {
        self.used(tools).await?;
        let text = text.to_owned();
        let answer = Answer {
            parts: vec![Content::Text { text }.into()],
            ..Answer::default()
        };
        self.session
            .record_paid(Step::Answer(answer), usage.discounted(None), context)
            .await
    }

    /// Stores the cost of an attempt that gave no answer.
    pub async fn lose(&mut self, usage: Usage) -> Result<()> {
        self.session
            .record_paid(Step::Lost, usage.discounted(None), None)
            .await
    }

    /// The same, for a turn that is being dropped and so cannot wait.
    pub fn lose_now(&self, usage: Usage) {
        record_now(self.host, self.turn, &Step::Lost, usage.discounted(None));
    }

    /// Takes the keys out of text that is shown without being stored here, such as a peer's error.
    pub fn redact(&self, text: &str) -> String {
        Keys::of(self.turn).redact(text)
    }

    fn steps(&self) -> &[Step] {
        self.session.turns().pop().unwrap_or_default()
    }

    fn first_mark<'s, T: DeserializeOwned>(
        &self,
        mut steps: impl Iterator<Item = &'s Step>,
    ) -> Option<T> {
        steps.find_map(|step| match step {
            Step::Mark { runtime, state } if runtime == self.runtime => T::deserialize(state).ok(),
            _ => None,
        })
    }
}

/// Joins as many of the parts as fit in a recap. They come latest first, and are put in order.
fn latest(heading: &str, parts: impl Iterator<Item = String>) -> Option<String> {
    let mut length = 0;
    let mut parts = Vec::from_iter(parts.take_while(|text| {
        length += text.chars().count();
        length <= RECAP
    }));
    parts.reverse();
    (!parts.is_empty()).then(|| format!("{heading}\n\n{}", parts.join("\n\n")))
}

fn under(label: &str, message: &str) -> String {
    format!("[{label}]\n{}", clip(message, RECAP_MESSAGE))
}

fn told(call: &ToolUse) -> String {
    let ending = match call.state {
        ToolState::Done => "it succeeded",
        _ => "it failed or was stopped",
    };
    let (tool, subject, output) = (&call.tool, &call.subject, &call.output);
    let told = format!("[you called {tool}, and {ending}]\n{subject}\n{output}");
    told.trim_end().to_owned()
}
