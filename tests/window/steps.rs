//! Things that users do in many tests.

use fantoccini::key::Key;

use crate::{desktop::Desktop, page::Page, support::stage::Stage};

impl Page {
    pub async fn add_provider(&self, url: &str) {
        self.click("@nav-settings").await;
        self.click("@add-provider").await;
        self.click("@preset[data-preset='llama.cpp']").await;
        self.fill("base_url", url).await;
        self.click("@test-provider").await;
        self.sees("@test-result", "").await;
        self.click("@save-provider").await;
        self.sees("@provider", url).await;
    }

    /// Its model is the one that the provider lists.
    pub async fn add_agent(&self, name: &str, role: &str, permissions: &[(&str, &str)]) {
        self.click("@nav-workspace").await;
        self.click("@new-agent").await;
        self.fill("name", name).await;
        self.choose("role", role).await;
        for (permission, access) in permissions {
            self.choose(permission, access).await;
        }
        self.until("a model", async || {
            !self.texts("[name=model]").await.concat().is_empty()
        })
        .await;
        self.click("@save-agent").await;
        self.sees("@agent-card", name).await;
    }

    /// Fills in the form for a team of both agents, and leaves it open.
    pub async fn draft_team(&self, stage: &Stage) {
        self.click("@new-team").await;
        self.fill("name", "API 团队").await;
        for _ in 0..2 {
            self.click("[name=member]:not(:checked)").await;
        }
        self.fill("folder", &stage.project.display().to_string())
            .await;
    }

    pub async fn send(&self, message: &str) {
        self.fill("message", message).await;
        self.press("message", &Key::Enter.to_string()).await;
        self.sees("@user-message", message).await;
        // The message can show before the call returns, and until then no other can be sent.
        self.until("the field to empty", async || {
            self.texts("[name=message]").await == [""]
        })
        .await;
    }

    /// Through the composer's own file field.
    pub async fn attach(&self, stage: &Stage, name: &str, content: &str) {
        stage.write(name, content);
        self.press("files", &stage.path(name).display().to_string())
            .await;
        self.sees("@upload", name).await;
    }

    /// From an empty app to the chat of a whole software team.
    pub async fn software_team(&self, url: &str) {
        self.click("@connect-model").await;
        self.click("@preset[data-preset='llama.cpp']").await;
        self.fill("base_url", url).await;
        self.click("@save-provider").await;
        self.click("[name=first_template][value=software]").await;
        self.click("@first-team").await;
    }

    /// Draws the whole window afresh, on the Settings page.
    pub async fn turn_dark_and_chinese(&self) {
        self.click("@nav-settings").await;
        self.choose("theme", "dark").await;
        self.choose("language", "zh").await;
        self.sees("h1", "设置").await;
    }

    pub async fn send_and_approve(&self, goal: &str) {
        self.send(goal).await;
        self.click("@converge").await;
        self.click("@approve").await;
        // The panel moves on by itself, and would undo a choice of tab that came sooner.
        self.sees("@tab-tasks[aria-selected=true]", "").await;
    }
}

impl Desktop {
    /// Opens the chat of a lead and a coder with these permissions, all set up in the window.
    pub async fn team_chat(&self, stage: &Stage, url: &str, coder: &[(&str, &str)]) -> Page {
        let page = self.open().await;
        page.add_provider(url).await;
        page.add_agent("Lead", "lead", &[]).await;
        page.add_agent("Coder", "implementer", coder).await;
        page.draft_team(stage).await;
        page.click("@save-team").await;
        page.sees("@empty-chat", "").await;
        page
    }
}
