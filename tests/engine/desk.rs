//! An engine with one team, whose project and model server belong to one test.

#[path = "../support/child.rs"]
mod child;
#[path = "../support/line.rs"]
mod line;

use std::{ops::Deref, path::Path, time::Duration};

use convene_builtin::{BuiltIn, Timing};
use convene_engine::{Engine, Options};
use serde_json::Value;

pub use self::{child::is_child, line::Line};
pub use convene_protocol::{command::*, *};
pub use convene_tests::{Answer, Call, Gate, ModelServer};
pub use serde_json::json;

pub use crate::support::{process::soon, script::*, stage::Stage};

/// Calls to the engine's own commands go through `Deref`.
pub struct Desk {
    pub engine: Engine,
    pub model: ModelServer,
    pub provider: Provider,
    pub team: Team,
    pub stage: Stage,
}

impl Deref for Desk {
    type Target = Engine;

    fn deref(&self) -> &Engine {
        &self.engine
    }
}

pub async fn open(stage: &Stage) -> Engine {
    let runtime = BuiltIn::new(convene_translations::words).with_timing(Timing {
        backoff: Duration::from_millis(1),
        sample_answer: Duration::ZERO,
        ..Timing::default()
    });
    let options = Options {
        user_home: Some(stage.home()),
        ..runtime.into()
    };
    let engine = Engine::open_with(&stage.path("data"), options).await;
    engine.expect("the data folder opens")
}

impl Desk {
    /// A lead and a coder who plan task A and do it right, except where `special` answers.
    pub async fn new(special: impl Fn(&Call) -> Option<Answer> + Send + Sync + 'static) -> Self {
        Self::planning(&[task("A", &[])], special).await
    }

    pub async fn planning(
        plan: &[Value],
        special: impl Fn(&Call) -> Option<Answer> + Send + Sync + 'static,
    ) -> Self {
        let plan = tasks(plan);
        let model =
            model(move |call| special(call).or((call.kind == "merge").then(|| plan.clone()))).await;
        let stage = Stage::default();
        let engine = open(&stage).await;
        let settings = ProviderSettings {
            name: "Local".into(),
            kind: ProviderKind::Openai,
            base_url: model.url(),
            key: KeySource::None,
            max_parallel: None,
            models: Vec::new(),
        };
        let provider = engine.provider_save(ProviderSave {
            id: None,
            settings,
            key: None,
        });
        let provider = provider.await.expect("a provider");
        let lead = agent(&engine, &provider, "Lead", Role::Lead).await;
        let coder = agent(&engine, &provider, "Coder", Role::Implementer).await;
        let draft = TeamDraft {
            name: "API team".into(),
            controller_id: lead.id.clone(),
            member_ids: vec![lead.id, coder.id],
            settings: TeamSettings {
                folder: Some(stage.project.display().to_string()),
                ..TeamSettings::default()
            },
        };
        let team = engine
            .team_create(TeamCreate { draft })
            .await
            .expect("a team");
        Self {
            engine,
            model,
            provider,
            team,
            stage,
        }
    }

    /// Quits, and starts again on the same data.
    pub async fn reopen(&mut self) {
        self.shutdown().await;
        self.engine = open(&self.stage).await;
    }

    pub fn id(&self) -> TeamId {
        self.team.id.clone()
    }

    pub async fn edit_team(&mut self, edit: impl FnOnce(&mut TeamDraft)) -> Result<()> {
        let Team {
            name,
            controller_id,
            member_ids,
            settings,
            ..
        } = self.team.clone();
        let mut draft = TeamDraft {
            name,
            controller_id,
            member_ids,
            settings,
        };
        edit(&mut draft);
        self.team = self
            .team_update(TeamUpdate {
                id: self.id(),
                draft,
            })
            .await?;
        Ok(())
    }

    pub async fn set(&mut self, edit: impl FnOnce(&mut TeamSettings)) {
        let edited = self.edit_team(|draft| edit(&mut draft.settings));
        edited.await.expect("valid settings");
    }

    pub async fn hire(&mut self, name: &str, role: Role) {
        let Agent { id, .. } = agent(self, &self.provider, name, role).await;
        let edited = self.edit_team(|draft| draft.member_ids.push(id));
        edited.await.expect("a new member");
    }

    pub async fn bound(&self) -> BoundTeam {
        let bound = self.team_bind(TeamBind { id: self.id() });
        bound.await.expect("the team is there")
    }

    pub async fn chat(&self) -> ChatId {
        self.bound().await.chat
    }

    /// On this project, or the team's usual one.
    pub async fn new_chat(&self, folder: Option<&Path>) -> BoundTeam {
        let folder = folder.map(|it| it.display().to_string());
        let bound = self.team_new_conversation(TeamNewConversation {
            id: self.id(),
            folder,
        });
        bound.await.expect("a fresh conversation")
    }

    pub async fn send_in(&self, chat: &ChatId, message: &str) -> RunId {
        let sent = self.chat_send(ChatSend {
            chat: chat.clone(),
            message: message.into(),
            thread: None,
            files: Vec::new(),
            roundtable: None,
        });
        sent.await.expect("it is sent")
    }

    /// Takes a goal as far as it goes once its plan is approved.
    pub async fn work_in(&self, chat: &ChatId, goal: &str) -> RunView {
        let run = self.wait(&self.send_in(chat, goal).await).await.id;
        self.wait(&self.approve(self.converge(&run).await).await)
            .await
    }

    pub async fn listed(&self, archived: bool) -> Vec<ConversationCard> {
        let cards = self.conversations(Conversations {
            filter: ChatFilter::All,
            archived,
            limit: 100,
        });
        cards.await.expect("the conversations")
    }

    pub async fn member(&self, handle: &str) -> Agent {
        let mut members = self.bound().await.members.into_iter();
        let member = members.find(|member| member.handle.as_str() == handle);
        member
            .and_then(|member| member.agent)
            .expect("a member")
            .agent
    }

    pub async fn edit_agent(&self, handle: &str, edit: impl FnOnce(&mut AgentSettings)) {
        let Agent {
            id, mut settings, ..
        } = self.member(handle).await;
        edit(&mut settings);
        let updated = self.agent_update(AgentUpdate { id, settings });
        updated.await.expect("valid settings");
    }

    pub async fn edit_provider(
        &self,
        key: Option<&str>,
        edit: impl FnOnce(&mut ProviderSettings),
    ) -> Result<Provider> {
        let Provider { id, mut settings } = self.provider.clone();
        edit(&mut settings);
        let key = key.map(Secret::new);
        self.provider_save(ProviderSave {
            id: Some(id),
            settings,
            key,
        })
        .await
    }

    pub async fn send(&self, message: &str) -> Result<RunId> {
        self.team_send(TeamSend {
            id: self.id(),
            message: message.into(),
        })
        .await
    }

    /// Sends a message, and waits for what comes of it.
    pub async fn ask(&self, message: &str) -> RunView {
        self.wait(&self.send(message).await.expect("it is sent"))
            .await
    }

    /// Takes a goal as far as the plan that awaits approval.
    pub async fn plan(&self, goal: &str) -> RunView {
        self.converge(&self.ask(goal).await.id).await
    }

    pub async fn converge(&self, run: &RunId) -> RunView {
        let converged = self.run_converge(RunConverge { run: run.clone() });
        converged.await.expect("it can converge");
        self.wait(run).await
    }

    pub async fn approve(&self, view: RunView) -> RunId {
        assert!(view.draft.is_some(), "no plan to approve: {view:#?}");
        let revision = view.draft.expect("it is there").revision;
        let approved = self.run_approve(RunApprove {
            run: view.id.clone(),
            revision,
        });
        approved.await.expect("it is approved");
        view.id
    }

    /// Takes the usual goal as far as the start of the work.
    pub async fn start(&self) -> RunId {
        self.approve(self.plan(GOAL).await).await
    }

    /// Takes the usual goal as far as it goes by itself.
    pub async fn work(&self) -> RunView {
        self.wait(&self.start().await).await
    }

    /// Of any team, as for a command that is typed outside every project.
    pub async fn latest(&self) -> Result<RunId> {
        self.latest_run(&self.stage.home()).await
    }

    pub async fn view(&self, run: &RunId) -> RunView {
        let view = self.run_view(GetRunView { run: run.clone() });
        view.await.expect("the run is there")
    }

    pub async fn wait(&self, run: &RunId) -> RunView {
        wait(self, run).await
    }

    pub async fn until(&self, run: &RunId, holds: impl Fn(&RunView) -> bool) -> RunView {
        let mut updates = self.updates(None);
        loop {
            let view = self.view(run).await;
            if holds(&view) {
                return view;
            }
            soon(&format!("a change in {view:#?}"), updates.next()).await;
        }
    }

    pub async fn resume(&self, run: &RunId) -> RunView {
        let resumed = self.run_resume(RunResume {
            run: run.clone(),
            budget_tokens: None,
        });
        resumed.await.expect("it resumes");
        self.wait(run).await
    }

    pub async fn stop(&self, run: &RunId) {
        let stopped = self.agent_abort(AgentAbort { run: run.clone() });
        stopped.await.expect("it stops");
    }

    /// Answers the first request, and waits for what comes of it.
    pub async fn answer(&self, view: &RunView, decision: Decision) -> RunView {
        let (run, request) = (view.id.clone(), view.requests[0].id.clone());
        let answered = self.run_answer(RunAnswer {
            run,
            request,
            decision,
        });
        answered.await.expect("it is still asked");
        self.wait(&view.id).await
    }

    pub async fn apply(&self, run: &RunId) -> Result<()> {
        self.run_apply(RunApply {
            run: run.clone(),
            paths: None,
            on_branch: None,
        })
        .await
    }

    pub async fn undo(&self, run: &RunId) -> Result<()> {
        let (run, on_branch) = (run.clone(), None);
        self.run_undo(RunUndo { run, on_branch }).await
    }

    pub async fn history(&self, chat: &ChatId) -> Vec<MessageBody> {
        let page = ChatHistory {
            chat: chat.clone(),
            after: None,
            before: None,
            limit: 1000,
        };
        let messages = self.chat_history(page).await.expect("a history");
        messages.into_iter().map(|message| message.body).collect()
    }

    pub async fn has_noticed(&self, notice: Notice) -> bool {
        let history = self.history(&self.bound().await.chat).await;
        history.contains(&MessageBody::Notice { notice })
    }

    pub fn calls(&self, kind: &str) -> Vec<Call> {
        let mut calls = self.model.calls();
        calls.retain(|call| call.kind == kind);
        calls
    }

    /// One for each turn of this kind.
    pub fn briefs(&self, kind: &str) -> Vec<String> {
        let first = self.calls(kind).into_iter().filter(|call| call.step == 0);
        first.map(|call| call.brief).collect()
    }

    /// What the tools of the latest turn of this kind returned.
    pub fn tool_results(&self, kind: &str) -> Vec<String> {
        self.calls(kind).pop().expect("such a turn").tool_results
    }

    /// Runs a script in the user's folder, as the user.
    pub fn sh(&self, script: &str) -> String {
        let output = std::process::Command::new("sh")
            .args(["-ec", script])
            .current_dir(&self.stage.project)
            .envs(["AUTHOR", "COMMITTER"].map(|who| (format!("GIT_{who}_NAME"), "User")))
            .envs(
                ["AUTHOR", "COMMITTER"].map(|who| (format!("GIT_{who}_EMAIL"), "user@example.com")),
            )
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .output()
            .expect("a shell");
        assert!(output.status.success(), "{script}: {output:?}");
        String::from_utf8_lossy(&output.stdout).into_owned()
    }

    pub fn read(&self, path: &str) -> Option<String> {
        self.stage.read(path)
    }
}

/// Its model is named after it, so that a script can tell who is asked.
pub async fn agent(engine: &Engine, provider: &Provider, name: &str, role: Role) -> Agent {
    let roles = engine.roles(GetRoles {}).await.expect("the roles");
    let defaults = roles.iter().find(|defaults| defaults.role == role);
    let settings = AgentSettings {
        models: vec![ModelRef {
            provider: provider.id.clone(),
            model: name.to_lowercase(),
        }],
        ..AgentSettings::new(
            name.into(),
            role,
            defaults.expect("a built-in role").permissions,
        )
    };
    engine
        .agent_create(AgentCreate { settings })
        .await
        .expect("an agent")
}

pub async fn wait(engine: &Engine, run: &RunId) -> RunView {
    let outcome = engine.agent_wait(AgentWait {
        run: run.clone(),
        timeout_ms: None,
    });
    soon("an outcome", outcome).await.expect("the run is there")
}

pub fn states(view: &RunView) -> Vec<TaskState> {
    view.tasks.iter().map(|task| task.state).collect()
}

pub fn paths(changes: &[FileChange]) -> Vec<&str> {
    changes.iter().map(|change| change.path.as_str()).collect()
}

/// Why each of a task's reports was not believed.
pub fn faults(task: &TaskView) -> Vec<Fault> {
    let fault = |checked: &CheckedReport| match &checked.verdict {
        Verdict::SentBack { fault } | Verdict::Failed { fault } => Some(fault.clone()),
        Verdict::Accepted { .. } | Verdict::TestWanted | Verdict::MovedUp => None,
    };
    task.reports.iter().filter_map(fault).collect()
}

pub fn strings(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|text| (*text).to_owned()).collect()
}

#[track_caller]
pub fn refused<T>(result: Result<T>, error: impl Into<Error>) {
    assert_eq!(result.err(), Some(error.into()));
}

#[track_caller]
pub fn has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in:\n{text}");
}

#[track_caller]
pub fn ends(view: &RunView, outcome: Outcome) {
    assert_eq!(view.status.outcome, Some(outcome), "{view:#?}");
}
