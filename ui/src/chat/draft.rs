//! What the user has written in a chat and not yet sent. It outlives the page, and the app.

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeMap, BTreeSet, HashMap},
    hash::{DefaultHasher, Hash, Hasher},
    rc::Rc,
    time::Duration,
};

use convene_protocol::{
    ChatDraft, ChatId, DiffLine, DraftAnswer, DraftComment, RequestId, Result, Upload, Writing,
    command::{ChatDraftSave, GetChatDraft},
};
use leptos::prelude::*;

use crate::{app::App, bridge::call};

/// How long after a change it is stored.
const DELAY: Duration = Duration::from_millis(300);

/// An answer in the making, which outlives its card.
#[derive(Clone, Default)]
pub struct Answer {
    /// The places of the options.
    pub chosen: ArcRwSignal<BTreeSet<u32>>,
    pub words: ArcRwSignal<String>,
}

/// A remark on a line of a diff.
#[derive(Clone, PartialEq)]
pub struct Comment {
    pub path: String,
    pub line: DiffLine,
    pub text: ArcRwSignal<String>,
}

#[derive(Clone, Default)]
pub struct Unsent {
    pub message: ArcRwSignal<String>,
    pub files: ArcRwSignal<Vec<Upload>>,
    /// The message being answered.
    pub thread: ArcRwSignal<Option<u64>>,
    pub comments: ArcRwSignal<Vec<Comment>>,
    /// By inquiry, and by a question's place in it.
    pub answers: ArcRwSignal<BTreeMap<(RequestId, u32), Answer>>,
}

/// Stored words go before those that were typed while they were being read.
fn prepend(stored: &str, typed: &ArcRwSignal<String>) {
    if !stored.is_empty() {
        typed.update(|typed| {
            let gap = if typed.is_empty() { "" } else { "\n" };
            *typed = format!("{stored}{gap}{typed}");
        });
    }
}

impl Unsent {
    fn writing(&self) -> Writing {
        let comment = |Comment { path, line, text }| DraftComment {
            path,
            line,
            text: text.get(),
        };
        let answer = |((inquiry, question), Answer { chosen, words })| DraftAnswer {
            inquiry,
            question,
            chosen: chosen.get().into_iter().collect(),
            words: words.get(),
        };
        let comments = self.comments.get().into_iter().map(comment);
        let answers = self.answers.get().into_iter().map(answer);
        Writing {
            message: self.message.get(),
            thread: self.thread.get(),
            comments: comments.filter(|it| !it.text.is_empty()).collect(),
            answers: answers
                .filter(|it| !(it.chosen.is_empty() && it.words.is_empty()))
                .collect(),
        }
    }

    fn take_in(&self, ChatDraft { writing, files }: ChatDraft) {
        prepend(&writing.message, &self.message);
        self.thread
            .update(|thread| *thread = thread.or(writing.thread));
        self.files.write().splice(..0, files);
        for DraftComment { path, line, text } in writing.comments {
            let mut comments = self.comments.write();
            match comments
                .iter()
                .find(|it| it.path == path && it.line == line)
            {
                Some(begun) => prepend(&text, &begun.text),
                None => comments.push(Comment {
                    path,
                    line,
                    text: ArcRwSignal::new(text),
                }),
            }
        }
        for stored in writing.answers {
            let key = (stored.inquiry, stored.question);
            let answer = self.answers.write().entry(key).or_default().clone();
            prepend(&stored.words, &answer.words);
            if answer.chosen.read_untracked().is_empty() {
                answer.chosen.set(stored.chosen.into_iter().collect());
            }
        }
    }
}

/// The drafts of the chats that have been open.
#[derive(Clone, Copy)]
pub struct Drafts {
    /// The window's, so that saving goes on after a chat's page has closed.
    owner: StoredValue<Owner>,
    by_chat: StoredValue<HashMap<ChatId, Unsent>>,
}

impl Default for Drafts {
    fn default() -> Self {
        Self {
            owner: StoredValue::new(Owner::new()),
            by_chat: StoredValue::default(),
        }
    }
}

impl Drafts {
    pub(super) fn of(self, chat: &ChatId) -> Unsent {
        let mut by_chat = self.by_chat.write_value();
        let begin = || {
            self.owner
                .get_value()
                .with(|| DraftSaver::start(chat.clone()))
        };
        by_chat.entry(chat.clone()).or_insert_with(begin).clone()
    }
}

/// Tells whether files have changed, without a second copy of them.
fn fingerprint(files: &[Upload]) -> u64 {
    let mut hasher = DefaultHasher::new();
    for file in files {
        (&file.name, &file.base64).hash(&mut hasher);
    }
    hasher.finish()
}

/// Keeps the stored draft like the one on screen, with one call at a time.
struct DraftSaver {
    app: App,
    chat: ChatId,
    unsent: Unsent,
    files: Memo<u64>,
    /// `None` until it has been read, and nothing is written over it before.
    stored: RefCell<Option<(Writing, u64)>>,
    /// A call is due or in flight.
    busy: Cell<bool>,
}

impl DraftSaver {
    fn start(chat: ChatId) -> Unsent {
        let unsent = Unsent::default();
        let files = unsent.files.clone();
        let saver = Rc::new(Self {
            app: App::get(),
            chat,
            unsent: unsent.clone(),
            files: Memo::new(move |_| fingerprint(&files.read())),
            stored: RefCell::default(),
            busy: Cell::new(true),
        });
        saver.clone().run();
        Effect::new(move || {
            saver.current();
            if !saver.busy.replace(true) {
                saver.clone().run_soon();
            }
        });
        unsent
    }

    fn current(&self) -> (Writing, u64) {
        (self.unsent.writing(), self.files.get())
    }

    fn run_soon(self: Rc<Self>) {
        set_timeout(move || self.run(), DELAY);
    }

    /// After a failure, the next change tries again.
    fn run(self: Rc<Self>) {
        self.app.in_background(async move {
            let outcome = self.exchange().await;
            if outcome.is_ok() && *self.stored.borrow() != Some(untrack(|| self.current())) {
                self.run_soon();
            } else {
                self.busy.set(false);
            }
            outcome
        });
    }

    async fn exchange(&self) -> Result<()> {
        let (chat, stored) = (self.chat.clone(), self.stored.borrow().clone());
        let Some(stored) = stored else {
            let draft = call(GetChatDraft { chat }).await?;
            self.stored
                .replace(Some((draft.writing.clone(), fingerprint(&draft.files))));
            self.unsent.take_in(draft);
            return Ok(());
        };
        let current = untrack(|| self.current());
        if current != stored {
            let files = (current.1 != stored.1).then(|| self.unsent.files.get_untracked());
            let writing = current.0.clone();
            call(ChatDraftSave {
                chat,
                writing,
                files,
            })
            .await?;
            self.stored.replace(Some(current));
        }
        Ok(())
    }
}
