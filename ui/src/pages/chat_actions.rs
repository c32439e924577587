//! Renaming, pinning, archiving and deleting a conversation.

use convene_protocol::{
    ConversationCard,
    command::{ChatArchive, ChatDelete, ChatPin, ChatRename},
};
use leptos::prelude::*;

use crate::{
    app::{App, Page},
    components::{
        Button, Confirm, Dialog, Form, Menu, MenuItem, Problem, Submit, TextField, enter_page,
    },
    format,
    operation::Operation,
};

#[component]
pub fn ChatMenu(card: Memo<ConversationCard>) -> impl IntoView {
    let (app, acting) = (App::get(), Operation::toasting());
    let (renaming, deleting) = (RwSignal::new(false), RwSignal::new(false));
    // Its dialogs are not drawn until they are first wanted, since a list has many of these.
    let is_wanted = Memo::new(move |was| renaming.get() || deleting.get() || was == Some(&true));
    let delete = move || {
        let chat = card.get_untracked().chat;
        async move {
            let is_open = *app.page.read_untracked() == Page::Chat(chat.clone());
            app.change(ChatDelete { chat }).await?;
            if is_open {
                app.leave_for(Page::Conversations);
            }
            enter_page();
            Ok(())
        }
    };
    let items = move || {
        let ConversationCard {
            chat,
            pinned,
            archived,
            status,
            ..
        } = card.get_untracked();
        let pin = ChatPin {
            chat: chat.clone(),
            pinned: !pinned,
        };
        let archive = ChatArchive {
            chat,
            archived: !archived,
        };
        let archive_label = match (archived, status.is_some_and(|it| it.outcome.is_none())) {
            (true, _) => t!("teams.restore"),
            (false, true) => t!("teams.stop_and_archive"),
            (false, false) => t!("teams.archive"),
        };
        view! {
            <MenuItem label=t!("projects.rename") test="rename-chat" on_press=move || renaming.set(true) />
            <MenuItem
                label=if pinned { t!("projects.unpin") } else { t!("projects.pin") }
                test="pin-chat"
                on_press=move || acting.send(pin.clone())
            />
            <MenuItem label=archive_label test="archive-chat" on_press=move || acting.send(archive.clone()) />
            <MenuItem label=t!("common.delete") test="delete-chat" class="danger" on_press=move || deleting.set(true) />
        }
    };
    let label =
        Signal::derive(move || t!("teams.actions", name = format::title(&card.read().title)));
    view! {
        <Menu label test="chat-menu">{items()}</Menu>
        <Show when=move || is_wanted.get()>
            <Dialog open=renaming title=t!("projects.rename") test="rename-dialog">
                <Rename card=card.get_untracked() open=renaming />
            </Dialog>
            <Confirm
                open=deleting
                title=t!("projects.delete_chat_title")
                text=t!("projects.delete_chat_text")
                action=t!("common.delete")
                work=delete
            />
        </Show>
    }
}

#[component]
fn Rename(card: ConversationCard, open: RwSignal<bool>) -> impl IntoView {
    let (app, saving, title) = (App::get(), Operation::default(), RwSignal::new(card.title));
    let save = move || {
        let request = ChatRename {
            chat: card.chat.clone(),
            title: title.get(),
        };
        saving.run(async move {
            app.change(request).await?;
            open.try_set(false);
            Ok(())
        });
    };
    view! {
        <Form test="rename-form" operation=saving on_submit=save>
            <TextField name="title" label=t!("projects.chat_title") value=title />
            <Problem error=saving.error />
            <div class="actions">
                <Button label=t!("common.cancel") test="cancel" on_press=move || open.set(false) />
                <Submit label=t!("common.save") test="save-title" disabled=saving.busy />
            </div>
        </Form>
    }
}

/// A conversation's title and menu, at the head of its page. Before it has one, it goes by whom it is with.
#[component]
pub fn ChatTitle(card: Memo<ConversationCard>) -> impl IntoView {
    let title = Memo::new(move |_| {
        format::filled(&card.read().title).unwrap_or_else(|| card.read().name.clone())
    });
    view! {
        <h1 class="clip" title=title>{title}</h1>
        <Show when=move || card.read().run.is_some()><ChatMenu card /></Show>
        <Show when=move || card.read().archived>
            <span class="tag neutral" data-test="is-archived">{t!("teams.archived")}</span>
        </Show>
    }
}
