//! Providers, agents and teams: what is refused, and what happens when one is gone.

use crate::desk::*;

#[tokio::test]
async fn a_bad_team_is_refused_and_the_stored_one_stays() {
    let mut desk = Desk::new(|_| None).await;
    let before = desk.team.clone();
    let missing = desk.stage.path("missing").display().to_string();
    refused(
        desk.edit_team(|team| team.name = " ".into()).await,
        AppError::NameMissing,
    );
    refused(
        desk.edit_team(|team| team.member_ids.clear()).await,
        AppError::NoMembers,
    );
    refused(
        desk.edit_team(|team| drop(team.member_ids.remove(0))).await,
        AppError::ControllerNotMember,
    );
    refused(
        desk.edit_team(|team| team.member_ids.push("x".into()))
            .await,
        AppError::AgentNotFound { agent: "x".into() },
    );
    refused(
        desk.edit_team(|team| team.settings.max_parallel = 0).await,
        AppError::NotPositive,
    );
    refused(
        desk.edit_team(|team| team.settings.off_limits = strings(&["../a"]))
            .await,
        PlanError::BadPattern {
            pattern: "../a".into(),
        },
    );
    refused(
        desk.edit_team(|team| team.settings.folder = Some(missing.clone()))
            .await,
        FolderError::Missing { path: missing },
    );
    assert_eq!(desk.team_named("api TEAM").await.unwrap(), before);
}

#[tokio::test]
async fn a_bad_provider_or_agent_is_refused() {
    let desk = Desk::new(|_| None).await;
    refused(
        desk.edit_provider(None, |it| it.name.clear()).await,
        AppError::NameMissing,
    );
    refused(
        desk.edit_provider(None, |it| it.base_url = "http://".into())
            .await,
        AppError::BadAddress {
            address: "http://".into(),
        },
    );
    refused(
        desk.edit_provider(None, |it| it.max_parallel = Some(0))
            .await,
        AppError::NotPositive,
    );
    let pasted = KeySource::Environment {
        variable: "sk-a-key".into(),
    };
    refused(
        desk.edit_provider(None, |it| it.key = pasted).await,
        AppError::BadVariableName,
    );
    assert_eq!(
        desk.providers(GetProviders {}).await.unwrap(),
        std::slice::from_ref(&desk.provider)
    );

    let Agent {
        id, mut settings, ..
    } = desk.member("coder").await;
    settings.models[0].model = " ".into();
    refused(
        desk.agent_update(AgentUpdate { id, settings }).await,
        AppError::ModelNameMissing,
    );
    refused(
        desk.agent_delete(AgentDelete { id: "x".into() }).await,
        AppError::AgentNotFound { agent: "x".into() },
    );
}

#[tokio::test]
async fn an_agent_keeps_its_handle_and_speaks_with_its_own_prompt_and_model() {
    let desk = Desk::new(|_| None).await;
    assert_eq!(
        agent(&desk, &desk.provider, "Coder", Role::Tester)
            .await
            .handle
            .as_str(),
        "coder-2"
    );
    desk.edit_agent("coder", |coder| {
        (coder.name, coder.prompt) = ("小王".into(), Some("Speak in verse.".into()))
    })
    .await;
    assert_eq!(desk.member("coder").await.settings.name, "小王");
    desk.ask(GOAL).await;
    let call = &desk.calls("discuss")[0];
    assert_eq!(
        (&*call.model, call.system.starts_with("Speak in verse.")),
        ("coder", true)
    );
}

#[tokio::test]
async fn a_message_that_cannot_work_is_refused_and_leaves_no_trace() {
    let desk = Desk::new(|_| None).await;
    let BoundTeam {
        chat,
        project: ProjectCard { folder, .. },
        ..
    } = desk.bound().await;
    refused(desk.send(" \n").await, AppError::MessageEmpty);
    std::fs::remove_dir_all(&folder).unwrap();
    refused(desk.send(GOAL).await, FolderError::Missing { path: folder });
    assert_eq!(desk.history(&chat).await, []);
    refused(desk.latest().await, AppError::NoRuns);
}

#[tokio::test]
async fn a_deleted_member_keeps_its_name_until_it_is_replaced() {
    let mut desk = Desk::new(|_| None).await;
    let id = desk.member("coder").await.id;
    desk.agent_delete(AgentDelete { id }).await.unwrap();
    let seat = desk.bound().await.members.remove(1);
    assert_eq!((seat.handle.as_str(), seat.agent), ("coder", None));
    refused(
        desk.send(GOAL).await,
        AppError::MemberGone {
            agent: "Coder".into(),
        },
    );
    let next = agent(&desk, &desk.provider, "Coder", Role::Implementer).await;
    desk.edit_team(|team| team.member_ids[1] = next.id)
        .await
        .unwrap();
    ends(&desk.work().await, Outcome::Done);
}

#[tokio::test]
async fn the_task_of_a_member_deleted_during_a_run_can_go_to_another() {
    let mut desk = Desk::new(|_| None).await;
    desk.set(|team| team.controller_works = true).await;
    let draft = desk.plan(GOAL).await;
    desk.agent_delete(AgentDelete {
        id: desk.member("coder").await.id,
    })
    .await
    .unwrap();
    let run = desk.approve(draft).await;
    assert_eq!(
        desk.wait(&run).await.tasks[0].error,
        Some(
            AppError::MemberGone {
                agent: "Coder".into()
            }
            .into()
        )
    );
    let remedy = Remedy::Reassign {
        agent: "lead".into(),
    };
    desk.run_remedy(RunRemedy {
        run: run.clone(),
        task: "A".into(),
        remedy,
    })
    .await
    .unwrap();
    ends(&desk.wait(&run).await, Outcome::Done);
}

#[tokio::test]
async fn a_deleted_provider_is_named_on_the_card_and_when_sending() {
    let desk = Desk::new(|_| None).await;
    desk.provider_delete(ProviderDelete {
        id: desk.provider.id.clone(),
    })
    .await
    .unwrap();
    let error = Error::from(AppError::ProviderGone {
        agent: "Lead".into(),
    });
    refused(desk.send(GOAL).await, error.clone());
    let agents = desk.workspace(GetWorkspace {}).await.unwrap().agents;
    assert_eq!(agents[0].status, AgentStatus::Failed { error });
}
