//! A team that works on the small project.

use convene_tests::ModelServer;

pub use crate::support::calc::*;
use crate::{
    desktop::Desktop,
    page::Page,
    support::{script::GOAL, stage::Stage},
};

impl Desktop {
    /// The chat of a team whose check is the project's tests.
    pub async fn calc_chat(&self, stage: &Stage, model: &ModelServer) -> Page {
        let page = self.team_chat(stage, &model.url(), &[]).await;
        page.click("@team-settings").await;
        page.fill("checks", CHECK).await;
        page.click("@save-team").await;
        page.sees("@empty-chat", "").await;
        page
    }
}

impl Page {
    /// Up to the plan's card, with all that the checks say of the untouched project.
    pub async fn plan(&self) {
        self.send(GOAL).await;
        self.click("@converge").await;
        self.sees("@plan @baseline @check", CHECK).await;
        self.counts("@before[data-before=pending]", 0).await;
    }
}
