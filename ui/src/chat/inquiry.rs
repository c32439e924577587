//! An agent's questions, and the user's answers to them.

use convene_protocol::{Choice, Inquiry, Question, command::RunReply};
use leptos::prelude::*;

use super::{Chat, draft::Answer};
use crate::{
    components::{Button, Face, Form, Markdown, Problem, Submit},
    format,
    operation::Operation,
    words::list,
};

impl Answer {
    /// The chosen options, and then the user's own words.
    pub(super) fn text(&self, question: &Question) -> String {
        let chosen = self.chosen.read();
        let options = chosen
            .iter()
            .filter_map(|at| question.options.get(*at as usize));
        let labels = list(options.map(|option| &option.label));
        format!("{labels}\n{}", self.words.read().trim())
            .trim()
            .to_owned()
    }
}

#[component]
pub fn Questions(chat: Chat, inquiry: Inquiry) -> impl IntoView {
    let (agent, name) = chat.member(&inquiry.agent);
    let count = inquiry.questions.len();
    let drafts = chat.unsent.read_value().answers.clone();
    let asked: Vec<_> = (0..)
        .zip(inquiry.questions)
        .map(|(at, question)| {
            let key = (inquiry.id.clone(), at);
            (question, drafts.write().entry(key).or_default().clone())
        })
        .collect();
    let fields = (asked.iter().cloned().enumerate())
        .map(|(at, (question, answer))| {
            let group = format!("{}/{at}", inquiry.id);
            view! { <Asked group at question answer /> }
        })
        .collect_view();
    let answers = Memo::new(move |_| {
        let texts = asked.iter().map(|(question, answer)| answer.text(question));
        texts.collect::<Vec<_>>()
    });
    let empty = Memo::new(move |_| answers.read().iter().all(String::is_empty));
    let id = StoredValue::new(inquiry.id);
    let replying = Operation::default();
    let reply = move || {
        replying.send(RunReply {
            run: chat.run_id(),
            inquiry: id.get_value(),
            answers: answers.get(),
        })
    };
    view! {
        <section class="card ask indented">
            <Form test="inquiry" operation=replying on_submit=reply>
                <div class="row" role="status">
                    <Face agent name=name.clone() small=true />
                    <b class="grow">{t!("chat.inquiry", name = name, count = count)}</b>
                    <small>{inquiry.task.map(|task| task.to_string())}</small>
                </div>
                {fields}
                <Problem error=replying.error />
                <div class="actions">
                    <small class="grow">{(count > 1).then(|| t!("chat.may_leave"))}</small>
                    <Show when=move || empty.get()>
                        <Button
                            label=t!("chat.leave_open")
                            test="leave-open"
                            disabled=replying.busy
                            on_press=reply
                        />
                    </Show>
                    <Submit
                        label=t!("chat.answer")
                        test="answer"
                        disabled=Signal::derive(move || empty.get() || replying.busy.get())
                    />
                </div>
            </Form>
        </section>
    }
}

#[component]
fn Asked(group: String, at: usize, question: Question, answer: Answer) -> impl IntoView {
    let Question {
        text,
        options,
        multiple,
    } = question;
    let (chosen, words) = (RwSignal::from(answer.chosen), RwSignal::from(answer.words));
    let own_words = if options.is_empty() {
        t!("chat.your_answer")
    } else {
        t!("chat.own_words")
    };
    let hint = (multiple && !options.is_empty()).then(|| t!("chat.choose_any"));
    let option = |(at, Choice { label, description })| {
        // A second click takes a choice back, even a single one.
        let toggle = move |_| {
            let mut chosen = chosen.write();
            if !chosen.remove(&at) {
                chosen.retain(|_| multiple);
                chosen.insert(at);
            }
        };
        view! {
            <label class="switch option" data-test="option">
                <input
                    type=if multiple { "checkbox" } else { "radio" }
                    name=group.clone()
                    value=label.clone()
                    prop:checked=move || chosen.read().contains(&at)
                    on:click=toggle
                />
                <span class="grow">{label.clone()} <small>{description}</small></span>
            </label>
        }
    };
    let options = (0..).zip(options).map(option).collect_view();
    let label = text.clone();
    view! {
        <div class="stack tight" role="group" aria-label=label data-test="question">
            <Markdown text />
            {hint.map(|hint| view! { <small>{hint}</small> })}
            {options}
            <textarea
                name=format!("answer_{at}")
                rows=move || words.read().split('\n').count().min(8)
                aria-label=own_words.clone()
                placeholder=own_words
                bind:value=words
            />
        </div>
    }
}

#[component]
pub fn Answers(inquiry: Inquiry, answers: Vec<String>) -> impl IntoView {
    let pair = |(question, answer): (Question, String)| {
        let answer = format::filled(&answer).unwrap_or_else(|| t!("chat.left_open"));
        view! {
            <div class="lines">
                <small class="typed">{question.text}</small>
                <span class="typed">{answer}</span>
            </div>
        }
    };
    let pairs = inquiry.questions.into_iter().zip(answers).map(pair);
    view! { <article class="mine stack tight" data-test="answers">{pairs.collect_view()}</article> }
}
