//! The user's own roles, and changing several agents' model at once.

use crate::desk::*;

async fn save(desk: &Desk, earlier: Option<&str>, name: &str, prompt: &str) -> Result<CustomRole> {
    let role = CustomRole {
        name: name.into(),
        works_as: Role::Implementer,
        prompt: prompt.into(),
        permissions: desk.member("lead").await.settings.permissions,
    };
    let name = earlier.map(str::to_owned);
    desk.role_save(RoleSave {
        name,
        role: role.clone(),
    })
    .await
    .map(|()| role)
}

async fn coders_system(desk: &Desk) -> String {
    desk.ask("@coder Hello").await;
    desk.calls("chat").pop().expect("a turn").system
}

#[tokio::test]
async fn a_role_of_the_users_reaches_its_agents_and_follows_its_edits() {
    let desk = Desk::new(|_| None).await;
    let role = save(&desk, None, "Translator", "You translate.")
        .await
        .unwrap();
    refused(
        save(&desk, None, "translator", "Again").await,
        AppError::RoleExists {
            name: "translator".into(),
        },
    );
    refused(
        save(&desk, None, "Mute", " ").await,
        AppError::RolePromptMissing,
    );
    desk.edit_agent("coder", |it| it.take_role(&role, None))
        .await;
    has(&coders_system(&desk).await, "You translate.");

    save(
        &desk,
        Some("Translator"),
        "翻译",
        "You translate into Chinese.",
    )
    .await
    .unwrap();
    assert_eq!(
        desk.member("coder").await.settings.custom_role.unwrap(),
        "翻译"
    );
    has(&coders_system(&desk).await, "into Chinese.");

    desk.role_delete(RoleDelete {
        name: "翻译".into(),
    })
    .await
    .unwrap();
    assert_eq!(desk.custom_roles(GetCustomRoles {}).await.unwrap(), []);
    assert_eq!(desk.member("coder").await.settings.custom_role, None);
    has(&coders_system(&desk).await, "into Chinese.");
}

#[tokio::test]
async fn a_whole_team_takes_another_model_and_effort_in_the_middle_of_a_run() {
    let desk = Desk::new(|_| None).await;
    let run = desk.ask(GOAL).await.id;
    let model = ModelRef {
        provider: desk.provider.id.clone(),
        model: "larger".into(),
    };
    let changes = vec![
        ModelChange::Model { model },
        ModelChange::Effort {
            effort: Some(Effort::High),
        },
    ];
    desk.agents_tune(AgentsTune {
        ids: desk.team.member_ids.clone(),
        changes,
    })
    .await
    .unwrap();
    let earlier = desk.model.calls().len();
    desk.wait(&desk.approve(desk.converge(&run).await).await)
        .await;
    let calls = desk.model.calls().split_off(earlier);
    assert!(calls.len() > 2);
    for call in calls {
        assert_eq!(
            (call.model.as_str(), &call.body["reasoning_effort"]),
            ("larger", &json!("high"))
        );
    }
}
