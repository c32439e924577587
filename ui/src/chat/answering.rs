//! While an agent waits for an answer, what is typed in the composer is that answer.

use convene_protocol::{AT, Inquiry, RequestId, command::RunReply};
use leptos::prelude::*;

use super::{Chat, completion::SLASH, draft::Answer};
use crate::{
    components::{Icon, IconButton, plain_text},
    operation::Operation,
};

/// The first of an inquiry's questions that has no answer yet, or else its last.
#[derive(Clone, PartialEq)]
pub struct OpenQuestion {
    inquiry: Inquiry,
    at: u32,
}

#[derive(Clone, Copy)]
pub struct Answering {
    chat: Chat,
    pub question: Memo<Option<OpenQuestion>>,
    /// The inquiry that the user has chosen to write past.
    passed: RwSignal<Option<RequestId>>,
}

fn answer(chat: Chat, inquiry: &Inquiry, at: u32) -> Answer {
    let answers = chat.unsent.get_value().answers;
    let key = (inquiry.id.clone(), at);
    let known = answers.read().get(&key).cloned();
    known.unwrap_or_else(|| answers.write_untracked().entry(key).or_default().clone())
}

fn answers(chat: Chat, inquiry: &Inquiry) -> Vec<String> {
    let asked = (0..).zip(&inquiry.questions);
    asked
        .map(|(at, question)| answer(chat, inquiry, at).text(question))
        .collect()
}

impl Answering {
    pub fn new(chat: Chat) -> Self {
        let (unsent, passed) = (chat.unsent.get_value(), RwSignal::new(None));
        let asked = chat.part(|run| {
            run.inquiries
                .first()
                .filter(|_| !run.driven_elsewhere)
                .cloned()
        });
        // What was being typed as the question came is no answer to it.
        let typed = unsent.message.clone();
        let id = Memo::new(move |_| {
            chat.run
                .read()
                .is_some()
                .then(|| asked.read().as_ref().map(|it| it.id.clone()))
        });
        Effect::watch(
            move || id.get(),
            move |id, before, _| {
                // One that was there when the page opened has not just come.
                let has_come = before.is_some_and(Option::is_some);
                passed.set(
                    id.clone()
                        .flatten()
                        .filter(|_| has_come && !typed.read_untracked().trim().is_empty()),
                );
            },
            false,
        );
        let question = Memo::new(move |_| {
            let inquiry = asked
                .get()
                .filter(|it| Some(&it.id) != passed.read().as_ref())?;
            let is_for_others = unsent
                .message
                .read()
                .trim_start()
                .starts_with([AT, SLASH].concat().as_slice())
                || unsent.thread.read().is_some()
                || !unsent.files.read().is_empty();
            let answers = answers(chat, &inquiry);
            let at = answers
                .iter()
                .position(String::is_empty)
                .or(answers.len().checked_sub(1))?;
            (!is_for_others).then(|| OpenQuestion {
                inquiry,
                at: convene_protocol::count(at),
            })
        });
        Self {
            chat,
            question,
            passed,
        }
    }

    /// Puts the message in the question's card, and sends the card once it is full. False if there is no question.
    pub fn takes(self, sending: Operation) -> bool {
        let Some(OpenQuestion { inquiry, at }) = self.question.get_untracked() else {
            return false;
        };
        let typed = std::mem::take(&mut *self.chat.unsent.get_value().message.write());
        let words = answer(self.chat, &inquiry, at).words;
        words.update(|words| *words = format!("{words}\n{}", typed.trim()).trim().to_owned());
        let answers = answers(self.chat, &inquiry);
        if !answers.iter().any(String::is_empty) {
            sending.send(RunReply {
                run: self.chat.run_id(),
                inquiry: inquiry.id,
                answers,
            });
        }
        true
    }

    pub fn view(self) -> impl IntoView {
        move || {
            let OpenQuestion { inquiry, at } = self.question.get()?;
            let text = plain_text(&inquiry.questions.get(at as usize)?.text);
            let text = t!(
                "chat.quote",
                name = self.chat.name(&inquiry.agent),
                text = text.trim()
            );
            Some(view! {
                <div class="row answering" data-test="answering-question">
                    <b class="whole">{t!("chat.answering")}</b>
                    <span class="clip">{text}</span>
                    <IconButton
                        icon=Icon::Close
                        label=t!("chat.not_an_answer")
                        test="not-an-answer"
                        on_press=move || self.passed.set(Some(inquiry.id.clone()))
                    />
                </div>
            })
        }
    }
}
