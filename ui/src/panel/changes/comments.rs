//! Comments on lines of a diff, which go back to the team together.

use convene_protocol::ResultState;
use leptos::{html, prelude::*};

use crate::{
    bridge::call,
    chat::{Chat, Comment},
    components::{Button, Icon, IconButton, Problem, focus},
    format,
    operation::Operation,
};

impl Comment {
    fn place(&self) -> String {
        match (self.line.new, self.line.old) {
            (Some(line), _) => format!("{}:{line}", self.path),
            (None, line) => t!(
                "changes.removed_line",
                path = self.path,
                line = line.unwrap_or_default()
            ),
        }
    }

    /// The comment as it is sent, quoting its line, which the number alone may no longer find.
    fn written(&self) -> Option<String> {
        let text = format::filled(&self.text.read())?;
        Some(format!(
            "{}\n> {}\n{text}",
            self.place(),
            self.line.text.trim()
        ))
    }
}

pub fn of(chat: Chat) -> ArcRwSignal<Vec<Comment>> {
    chat.unsent.get_value().comments
}

#[component]
pub fn CommentBox(chat: Chat, comment: Comment) -> impl IntoView {
    let input = NodeRef::<html::Textarea>::new();
    let text = RwSignal::from(comment.text.clone());
    let label = t!("changes.comment_on", place = comment.place());
    Effect::new(move || {
        if let Some(input) = input.get().filter(|_| text.read_untracked().is_empty()) {
            focus(&input);
        }
    });
    view! {
        <div class="comment row top">
            <textarea
                name="comment"
                rows="2"
                node_ref=input
                aria-label=label.clone()
                placeholder=label
                bind:value=text
            />
            <IconButton
                icon=Icon::Close
                label=t!("common.remove")
                test="remove-comment"
                on_press=move || of(chat).write().retain(|each| *each != comment)
            />
        </div>
    }
}

#[component]
pub fn SendComments(chat: Chat) -> impl IntoView {
    // A comment goes with its file, once a later result is without that.
    let paths = chat.part(|run| {
        (run.result == ResultState::Ready && !run.has_applied)
            .then(|| Vec::from_iter(run.changes.iter().map(|it| it.path.clone())))
    });
    Effect::new(move || {
        if let Some(paths) = paths.get()
            && of(chat).read().iter().any(|it| !paths.contains(&it.path))
        {
            of(chat).write().retain(|it| paths.contains(&it.path));
        }
    });
    let written = Memo::new(move |_| {
        of(chat)
            .read()
            .iter()
            .filter_map(Comment::written)
            .collect::<Vec<_>>()
    });
    let sending = Operation::default();
    let send = move || {
        let comments = of(chat);
        let sent = comments.get();
        let message = format!(
            "{}\n\n{}",
            t!("changes.comments_intro"),
            written.read().join("\n\n")
        );
        let request = chat.message(message);
        sending.run(async move {
            call(request).await?;
            comments.write().retain(|comment| !sent.contains(comment));
            chat.leave_changes();
            chat.following.try_set(true);
            Ok(())
        });
    };
    view! {
        <Show when=move || !written.read().is_empty()>
            <div class="row">
                <b class="grow">
                    {move || t!("changes.comment_count", count = written.read().len())}
                </b>
                <Button
                    label=t!("changes.clear_comments")
                    test="clear-comments"
                    on_press=move || of(chat).write().clear()
                />
                <Button
                    label=t!("changes.send_comments")
                    test="send-comments"
                    class="primary"
                    disabled=sending.busy
                    on_press=send
                />
            </div>
            <Problem error=sending.error />
        </Show>
    }
}
