//! A whole conversation or run, as it is exported.

use convene_i18n::{
    Words,
    plain::{Plain, code},
};
use convene_protocol::{
    ChatOwner, ConversationCard, DocumentKind, DocumentPlace, Error, Message, MessageBody, Result,
    RunView, Speaker, TaskId, Timeline,
    text::{fenced, harmless, one_line},
};
use pulldown_cmark::{Event, Options, Parser, Tag};
use serde::Serialize;

/// An exported run. Its JSON is a public format.
#[derive(Serialize)]
pub(crate) struct Record {
    pub run: RunView,
    pub timeline: Timeline,
    pub messages: Vec<Message>,
}

/// An exported conversation. Its JSON is a public format too.
#[derive(Serialize)]
pub(crate) struct ChatRecord {
    pub conversation: ConversationCard,
    pub runs: Vec<Record>,
    pub deliverables: Vec<Deliverable>,
}

/// A file that a run has made, with its `text` or the `error` that kept that from being read.
#[derive(Serialize)]
pub(crate) struct Deliverable {
    place: DocumentPlace,
    name: String,
    text: Option<String>,
    error: Option<Error>,
}

impl Deliverable {
    pub fn new(place: DocumentPlace, name: String, read: Result<String>) -> Self {
        Self {
            place,
            name,
            error: read.as_ref().err().cloned(),
            text: read.ok(),
        }
    }
}

impl ChatRecord {
    pub fn markdown(&self, words: &'static Words) -> String {
        let card = &self.conversation;
        let about = [&card.name].into_iter().chain(&card.folder);
        let about = Vec::from_iter(about.map(|it| inline(it))).join(" · ");
        let mut parts = vec![format!("# {}", inline(&card.title)), about];
        for record in &self.runs {
            parts.extend(match card.owner {
                ChatOwner::Team { .. } => vec!["---".to_owned(), record.body(words)],
                // Its runs are single exchanges, with no plan or result to head them.
                ChatOwner::Agent { .. } => record.messages(Plain(words)),
            });
        }
        if !self.deliverables.is_empty() {
            parts.push(format!("---\n\n## {}", words.text("engine.deliverables")));
        }
        for Deliverable {
            name, text, error, ..
        } in &self.deliverables
        {
            parts.push(format!("### {}", inline(name)));
            parts.extend(error.as_ref().map(|error| fenced(&words.error(error))));
            parts.extend(text.as_ref().map(|text| match DocumentKind::of(name) {
                Some(DocumentKind::Markdown) => quoted(text),
                _ => fenced(text),
            }));
        }
        harmless(&parts.join("\n\n")) + "\n"
    }
}

impl Record {
    pub fn markdown(&self, words: &'static Words) -> String {
        let heading = format!("# {}", words.format("engine.run", &[("run", &self.run.id)]));
        harmless(&format!("{heading}\n\n{}\n", self.body(words)))
    }

    fn body(&self, words: &'static Words) -> String {
        let (run, plain) = (&self.run, Plain(words));
        let outcome = match run.status.outcome {
            Some(outcome) => words.text(&format!("teams.outcome_{}", code(outcome))),
            None => words.text("engine.at_work"),
        };
        let verdict = run
            .proof
            .as_ref()
            .map(|proof| format!("**{}**", inline(&plain.verdict(proof.verdict(), proof))));
        let mut parts = vec![
            verdict.unwrap_or_default(),
            quoted(&run.status.goal),
            words.format(
                "engine.standing",
                &[
                    ("outcome", &outcome),
                    ("input", &run.usage.input),
                    ("output", &run.usage.output),
                ],
            ),
        ];
        let mut section = |key: &str, texts: Vec<String>| {
            if !texts.is_empty() {
                parts.push(format!("## {}\n\n{}", words.text(key), texts.join("\n\n")));
            }
        };
        let list = |items: Vec<String>| {
            let lines = Vec::from_iter(items.iter().map(|item| format!("- {}", inline(item))));
            Vec::from_iter((!lines.is_empty()).then(|| lines.join("\n")))
        };
        let tasks = run.tasks.iter().map(|it| {
            let (task, state) = (&it.task, plain.state(it.state));
            format!("{} {} ({}): {state}", task.id, task.title, task.agent)
        });
        section("engine.tasks", list(tasks.collect()));
        let changes = run.changes.iter().map(|it| plain.file(it));
        section("engine.changes", list(changes.collect()));
        section("engine.decisions", list(run.context.decisions.clone()));
        section("engine.messages", self.messages(plain));
        parts.retain(|part| !part.is_empty());
        parts.join("\n\n")
    }

    fn messages(&self, plain: Plain) -> Vec<String> {
        let message = |it: &Message| self.message(&it.body, plain);
        self.messages.iter().filter_map(message).collect()
    }

    /// `None` for a reply that was all object.
    fn message(&self, body: &MessageBody, plain: Plain) -> Option<String> {
        let words = plain.0;
        let lines =
            |items: &[String]| Vec::from_iter(items.iter().map(|it| format!("- {it}"))).join("\n");
        let (task, text) = match body {
            MessageBody::Notice { notice } => {
                return Some(format!("*{}*", inline(&words.notice(notice))));
            }
            MessageBody::User {
                text, attachments, ..
            } => {
                let names = Vec::from_iter(attachments.iter().map(|it| it.name.clone()));
                (None, quoted(&format!("{text}\n\n{}", lines(&names))))
            }
            MessageBody::Answers { inquiry, answers } => {
                let pairs = inquiry.questions.iter().zip(answers);
                let pairs =
                    Vec::from_iter(pairs.map(|(it, answer)| format!("{}\n\n→ {answer}", it.text)));
                (inquiry.task.as_ref(), quoted(&pairs.join("\n\n")))
            }
            MessageBody::Reply { task, text, .. } => (task.as_ref(), quoted(text)),
            MessageBody::View {
                error: Some(error), ..
            }
            | MessageBody::Warning { error, .. } => (None, fenced(&words.error(error))),
            MessageBody::Failure { task, error, .. } => {
                (task.as_ref(), fenced(&words.error(error)))
            }
            MessageBody::View { text, .. } => (None, quoted(text)),
            MessageBody::Aside { to, text, .. } => {
                (None, quoted(&format!("@{} {text}", to.handle)))
            }
            MessageBody::Proposal { text, proposal, .. } => {
                let mut parts = vec![text.clone(), lines(&proposal.steps)];
                if !proposal.risks.is_empty() {
                    parts.extend([words.text("reports.risks"), lines(&proposal.risks)]);
                }
                (None, quoted(&parts.join("\n\n")))
            }
            MessageBody::Findings {
                speaker,
                findings,
                subject,
            } => (
                None,
                fenced(&plain.review(&speaker.handle, findings, subject.as_ref())),
            ),
            MessageBody::LineUp { members, .. } => {
                let names = Vec::from_iter(members.iter().map(|it| it.name.clone()));
                (None, quoted(&lines(&names)))
            }
            MessageBody::Plan { draft, .. } => (None, fenced(&plain.plan(&draft.plan, &self.run))),
            MessageBody::Report { checked, .. } => {
                (Some(checked.task()), fenced(&plain.report(checked)))
            }
            MessageBody::Recovery { task, recovery, .. } => {
                (Some(task), fenced(&plain.recovery(recovery)))
            }
            MessageBody::Race { race } => (Some(&race.task), fenced(&plain.race(race))),
            MessageBody::Notes { notes } => (None, fenced(&plain.notes(notes))),
            MessageBody::Checks { results, proof } => {
                (None, fenced(&plain.final_checks(results, proof.as_deref())))
            }
        };
        let author = match body {
            MessageBody::User { .. }
            | MessageBody::Answers { .. }
            | MessageBody::Plan { edited: true, .. } => words.text("engine.you"),
            MessageBody::Warning { speaker, .. } => byline(Some(speaker), None),
            _ => byline(body.speaker(), task),
        };
        (!text.is_empty()).then(|| format!("### {author}\n\n{text}"))
    }
}

fn byline(speaker: Option<&Speaker>, task: Option<&TaskId>) -> String {
    let name = speaker.map_or("Convene", |speaker| &speaker.name);
    inline(&task.map_or_else(|| name.to_owned(), |task| format!("{name} · {task}")))
}

/// Markdown stays Markdown, but cannot pass for the app's own headings or leave a block open. If a
/// viewer could run or fetch any of it, all of it is shown as code.
fn quoted(text: &str) -> String {
    let lines = text.trim().lines().flat_map(|line| line.split('\r'));
    let quote =
        Vec::from_iter(lines.map(|line| format!("> {line}").trim_end().to_owned())).join("\n");
    match is_live(&quote, Options::empty()) || is_live(&quote, Options::ENABLE_TABLES) {
        true => fenced(text.trim()),
        false => quote,
    }
}

/// Viewers differ on what is code within a table, so both ways are tried.
fn is_live(markdown: &str, options: Options) -> bool {
    let is_web = |url: &str| url.starts_with("https://") || url.starts_with("http://");
    // A definition counts throughout the file, so another message could supply a missing one.
    let missing = |_| Some(("https://".into(), "".into()));
    let mut parser = Parser::new_with_broken_link_callback(markdown, options, Some(missing));
    let defines = parser.reference_definitions().iter().next().is_some();
    defines
        || parser.any(|event| match event {
            Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Image { .. }) => true,
            Event::Start(Tag::Link { dest_url, .. }) => !is_web(&dest_url),
            _ => false,
        })
}

/// The text as one line of Markdown that means nothing but itself.
fn inline(text: &str) -> String {
    let mark = |c| r"\`*_[]<>#|~&".contains(c).then_some('\\');
    let escape = |c: char| mark(c).into_iter().chain([c]);
    one_line(text).chars().flat_map(escape).collect()
}
