//! Which tab the panel beside a chat shows. It moves on when the work begins, and otherwise stays as the user has it.

use std::collections::HashMap;

use convene_protocol::{ChatId, Phase, RunId};
use leptos::prelude::*;
use strum::{EnumIter, IntoStaticStr};

use super::Chat;

/// What the panel beside a chat shows.
#[derive(Clone, Copy, PartialEq, EnumIter, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Tab {
    Members,
    Tasks,
    Context,
    Changes,
    Board,
}

/// A run and the tab that fits its phase. `None` before the first.
type Stage = Option<(RunId, Tab)>;

/// The tab that the user last chose in each chat, and when, which outlives its page.
#[derive(Clone, Copy, Default)]
pub struct ChosenTabs(StoredValue<HashMap<ChatId, (Stage, Tab)>>);

fn fitting(phase: Phase) -> Tab {
    match phase {
        Phase::Discuss | Phase::Plan | Phase::Approve => Tab::Members,
        Phase::Execute | Phase::Review => Tab::Tasks,
    }
}

fn usual(stage: &Stage) -> Tab {
    stage.as_ref().map_or(Tab::Members, |stage| stage.1)
}

impl Chat {
    fn stage(self) -> Stage {
        let stage = self.run.try_with(|run| {
            run.as_ref()
                .map(|run| (run.id.clone(), fitting(run.status.phase)))
        });
        stage.flatten()
    }

    pub(super) fn follow_phase(self) {
        let chosen = expect_context::<ChosenTabs>().0;
        let stage = Memo::new(move |_| self.stage());
        Effect::new(move |before: Option<Stage>| {
            let (now, shown) = (stage.get(), self.tab.get_untracked());
            let kept = chosen
                .read_value()
                .get(&self.id())
                .filter(|it| it.0 == now)
                .map(|it| it.1);
            // What the user is reading or editing is not taken away.
            let is_in_use =
                before.flatten().is_some() && !matches!(shown, Tab::Members | Tab::Tasks);
            if !is_in_use {
                self.tab.set(kept.unwrap_or_else(|| usual(&now)));
            }
            now
        });
        Effect::watch(
            move || self.tab.get(),
            move |tab, _, _| {
                if let Some(now) = stage.get_untracked() {
                    // A diff hides the chat in a narrow window, which is no way to come back to it.
                    let tab = Some(*tab).filter(|it| *it != Tab::Changes);
                    let now = Some(now);
                    chosen
                        .write_value()
                        .insert(self.id(), (now.clone(), tab.unwrap_or_else(|| usual(&now))));
                }
            },
            false,
        );
    }

    pub fn shows(self, tab: Tab) -> bool {
        self.tab.get() == tab && !self.panel_closed.get()
    }

    pub fn open_tab(self, tab: Tab) {
        self.app
            .prefer(|preferences| preferences.panel_closed = false);
        self.tab.set(tab);
    }

    pub fn leave_changes(self) {
        self.tab.try_set(usual(&untrack(|| self.stage())));
    }
}
