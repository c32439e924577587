//! The sample: a small project, and a script that stands in for its team's models.
//!
//! Only the replies are scripted. The tool calls, the files and the checks are real.

mod script;

use std::time::Duration;

use async_trait::async_trait;
use convene_agent::{
    Turn,
    step::{Answer, Call, Content},
};
use convene_i18n::{Translations, Words};
use convene_protocol::{Handle, Language};

use crate::model::{Failure, Listener, Model, Piece, Request, Tokens};
use script::{Line, ScriptContext};

macro_rules! project {
    ($($path:literal),* $(,)?) => {
        &[$(($path, include_str!(concat!("../sample/project/", $path)))),*]
    };
}

/// The path and content of each of the project's files.
pub const FILES: &[(&str, &str)] = project![
    "README.md",
    "package.json",
    "src/app.js",
    "src/http.js",
    "src/legacy/export.js",
    "src/server.js",
    "test/app.test.js",
];
pub const CHECK: &str = "node --test";
pub const OFF_LIMITS: &str = "src/legacy/**";

const LANGUAGES: [Language; 3] = [Language::En, Language::Zh, Language::Ja];
/// The pieces in which a scripted answer is streamed.
const PIECES: u32 = 24;

/// The scripted model that speaks this language.
pub fn model(language: Language) -> String {
    format!("scripted-{}", <&str>::from(language))
}

pub(crate) fn models() -> Vec<String> {
    LANGUAGES.map(model).into()
}

/// Plays one agent's part.
pub(crate) struct Actor {
    words: &'static Words,
    /// What the goal is about, in each language.
    topics: [String; 3],
    agent: Handle,
    brief: String,
    answer_time: Duration,
}

impl Actor {
    pub(crate) fn new(
        model: &str,
        turn: &Turn,
        answer_time: Duration,
        translations: Translations,
    ) -> Self {
        let language = Language::of_locale(model.trim_start_matches("scripted-"));
        Self {
            words: translations(language),
            topics: LANGUAGES.map(|language| translations(language).text("sample.topic")),
            agent: turn.agent.clone(),
            brief: turn.brief.clone(),
            answer_time,
        }
    }

    async fn speak(&self, text: &str, hear: &mut Listener<'_>) {
        let characters: Vec<char> = text.chars().collect();
        for piece in characters.chunks(characters.len().div_ceil(PIECES as usize).max(1)) {
            tokio::time::sleep(self.answer_time / PIECES).await;
            hear(Piece::Text(&String::from_iter(piece)));
        }
    }
}

#[async_trait]
impl Model for Actor {
    async fn answer(
        &self,
        request: &Request<'_>,
        hear: &mut Listener<'_>,
    ) -> Result<(Answer, Tokens), Failure> {
        let context = ScriptContext {
            words: self.words,
            topics: &self.topics,
            agent: self.agent.as_str(),
            brief: &self.brief,
            messages: &request.messages,
            node: convene_process::has_program("node").await,
        };
        let contents = match context.line() {
            Line::Use(calls) => {
                tokio::time::sleep(self.answer_time / 4).await;
                let call = |(index, (tool, arguments)): (usize, script::Use)| {
                    Content::Call(Call {
                        id: format!("sample_{}_{index}", request.messages.len()),
                        tool: tool.to_string(),
                        arguments: arguments.as_object().cloned().unwrap_or_default(),
                        broken: false,
                    })
                };
                calls.into_iter().enumerate().map(call).collect()
            }
            Line::Say { mut text, object } => {
                self.speak(&text, hear).await;
                if let Some((marker, object)) = object {
                    text += &format!("\n\n{marker}: {object}");
                }
                vec![Content::Text { text }]
            }
        };
        let answer = Answer {
            parts: contents.into_iter().map(Into::into).collect(),
            ..Answer::default()
        };
        let free = Tokens {
            input: Some(0),
            output: Some(0),
            ..Tokens::default()
        };
        Ok((answer, free))
    }
}
