//! A whole run with nothing but keys.

use fantoccini::key::Key;

use crate::{
    desktop::Desktop,
    page::Page,
    support::{
        script::{GOAL, model},
        stage::Stage,
    },
};

/// More than any of these pages has.
const MOST_STOPS: usize = 120;

/// Has `key` move the focus until it is on this control, which must show that it has it.
async fn reach(page: &Page, test: &str, key: &str) {
    const FOCUSED: &str = "return document.activeElement.dataset.test ?? ''";
    const RING: &str = "return getComputedStyle(document.activeElement).outlineStyle";
    page.sees(&format!("@{test}:enabled"), "").await;
    for _ in 0..MOST_STOPS {
        if page.script(FOCUSED, Vec::new()).await == test {
            assert_eq!(page.script(RING, Vec::new()).await, "solid", "{test}");
            return;
        }
        page.keys(key).await;
    }
    panic!("Tab does not reach {test}");
}

pub fn back() -> String {
    format!("{}{}{}", Key::Shift, Key::Tab, Key::Null)
}

impl Page {
    /// By Shift+Tab.
    pub async fn reach_back(&self, test: &str) {
        reach(self, test, &back()).await;
    }

    pub async fn enter(&self) {
        self.keys(&Key::Enter.to_string()).await;
    }
}

#[tokio::test]
async fn a_goal_becomes_an_applied_result_by_keyboard_alone() {
    let (tab, enter) = (Key::Tab.to_string(), Key::Enter.to_string());
    let model = model(|_| None).await;
    let stage = Stage::default();
    let desktop = Desktop::start(&stage).await;
    let page = desktop.team_chat(&stage, &model.url(), &[]).await;
    let page = desktop.restart(page, "INT").await;

    reach(&page, "team-card", &tab).await;
    page.keys(&enter).await;
    page.has_focus("[name=message]").await;
    page.keys(&format!("{GOAL}{enter}")).await;
    // Each of these goes away once it is pressed, and hands the focus to the composer.
    for button in ["converge", "approve"] {
        page.reach_back(button).await;
        page.picture(&format!("keyboard-{button}")).await;
        page.keys(&enter).await;
        page.has_focus("[name=message]").await;
    }
    page.sees("@result[data-state=ready]", "").await;

    reach(&page, "tab-tasks", &tab).await;
    for (key, name) in [(Key::End, "board"), (Key::Left, "changes")] {
        page.keys(&key.to_string()).await;
        page.has_focus(&format!("@tab-{name}[aria-selected=true]"))
            .await;
    }
    reach(&page, "comment-line", &tab).await;
    page.sees("@diff", "right").await;
    page.picture("keyboard-changes").await;
    reach(&page, "apply-chosen", &tab).await;
    assert_eq!(stage.read("A.txt"), None);
    page.keys(&enter).await;
    page.sees("@result[data-state=applied]", "").await;
    page.has_focus("[role=tab]").await;
    assert_eq!(stage.read("A.txt").unwrap(), "right\n");
}
