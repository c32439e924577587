//! Duplicating, archiving and deleting a team, from its card or its settings.

use convene_protocol::{
    TeamCard, TeamId, TeamOrigin,
    command::{TeamArchive, TeamDelete, TeamDuplicate},
};
use leptos::prelude::*;

use crate::{
    app::{App, Page, is_sample},
    components::{Button, Confirm, Menu, MenuItem, Section, enter_page},
    operation::Operation,
    words::language,
};

#[derive(Clone, Copy)]
pub struct TeamActions {
    app: App,
    card: Memo<TeamCard>,
    acting: Operation,
    deleting: RwSignal<bool>,
}

impl TeamActions {
    pub fn new(card: Memo<TeamCard>) -> Self {
        Self {
            app: App::get(),
            card,
            acting: Operation::toasting(),
            deleting: RwSignal::new(false),
        }
    }

    fn id(self) -> TeamId {
        self.card.read_untracked().team.id.clone()
    }

    /// The sample's script speaks for one team only.
    fn can_be_duplicated(self) -> bool {
        !is_sample(&self.card.read().team)
    }

    /// Opens the copy's settings, since a copy is made to be changed.
    fn duplicate(self) {
        let request = TeamDuplicate {
            id: self.id(),
            language: language(),
        };
        self.acting.run(async move {
            let copy = self.app.change(request).await?;
            self.app.go(Page::TeamSettings(copy.id));
            Ok(())
        });
    }

    pub fn archive(self, archived: bool) {
        let request = TeamArchive {
            id: self.id(),
            archived,
        };
        self.acting.run(async move {
            self.app.change(request).await?;
            self.leave();
            Ok(())
        });
    }

    /// The team's card has gone or moved, and the focus with it.
    fn leave(self) {
        self.app.leave_for(Page::Workspace);
        enter_page();
    }

    pub fn ask_to_delete(self) {
        self.deleting.set(true);
    }

    fn archive_label(self) -> String {
        let card = self.card.read();
        let is_at_work = self
            .app
            .under_way(&card.team.id)
            .iter()
            .any(|run| run.outcome.is_none());
        match (card.archived, is_at_work) {
            (true, _) => t!("teams.restore"),
            (false, true) => t!("teams.stop_and_archive"),
            (false, false) => t!("teams.archive"),
        }
    }

    fn toggle_archived(self) {
        self.archive(!self.card.get_untracked().archived);
    }

    pub fn menu(self) -> impl IntoView {
        let label = move || t!("teams.actions", name = self.card.read().team.name);
        view! {
            <Menu label=Signal::derive(label) test="team-menu">
                <MenuItem
                    label=t!("teams.settings")
                    test="open-settings"
                    on_press=move || self.app.go(Page::TeamSettings(self.id()))
                />
                <Show when=move || self.can_be_duplicated()>
                    <MenuItem
                        label=t!("teams.duplicate")
                        test="duplicate-team"
                        on_press=move || self.duplicate()
                    />
                </Show>
                <MenuItem
                    label=untrack(|| self.archive_label())
                    test="archive-team"
                    on_press=move || self.toggle_archived()
                />
                <MenuItem
                    label=t!("teams.delete")
                    test="delete-team"
                    class="danger"
                    on_press=move || self.ask_to_delete()
                />
            </Menu>
        }
    }

    pub fn section(self) -> impl IntoView {
        let label = Memo::new(move |_| self.archive_label());
        view! {
            <Section title=t!("teams.keeping") hint=t!("teams.keeping_hint")>
                <div class="row">
                    <Show when=move || self.can_be_duplicated()>
                        <Button
                            label=t!("teams.duplicate")
                            test="duplicate-team"
                            disabled=self.acting.busy
                            on_press=move || self.duplicate()
                        />
                    </Show>
                    {move || view! {
                        <Button
                            label=label.get()
                            test="archive-team"
                            disabled=self.acting.busy
                            on_press=move || self.toggle_archived()
                        />
                    }}
                </div>
            </Section>
        }
    }

    /// The question before deleting, which is not drawn until it is first asked.
    pub fn question(self) -> impl IntoView {
        let was_asked = Memo::new(move |was| self.deleting.get() || was == Some(&true));
        let delete = move || {
            let request = TeamDelete { id: self.id() };
            async move {
                self.app.change(request).await?;
                self.leave();
                Ok(())
            }
        };
        view! {
            <Show when=move || was_asked.get()>
                <Confirm
                    open=self.deleting
                    title=t!("teams.delete_title", name = self.card.read_untracked().team.name)
                    text=match self.card.read_untracked().team.origin {
                        TeamOrigin::Window => t!("teams.delete_text"),
                        TeamOrigin::File { .. } | TeamOrigin::Sample { .. } => t!("teams.delete_with_agents"),
                    }
                    action=t!("teams.delete")
                    work=delete
                />
            </Show>
        }
    }
}
