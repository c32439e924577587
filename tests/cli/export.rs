//! A team that was made in the window, written to a file.

use std::fs;

use convene_engine::Engine;
use convene_protocol::{command::*, *};

use crate::{agent_files::open, support::stage::Stage};

const KEY: &str = "a-key-that-looks-like-plain-words";

/// Two agents, whose providers have one name and a key each.
async fn team(engine: &Engine, settings: TeamSettings) -> Result<Team> {
    let mut member_ids = Vec::new();
    for RoleDefaults {
        role, permissions, ..
    } in engine.roles(GetRoles {}).await?.into_iter().take(2)
    {
        let save = ProviderSave {
            id: None,
            settings: ProviderSettings {
                name: "OpenAI".into(),
                kind: ProviderKind::Openai,
                base_url: "http://127.0.0.1:1/v1".into(),
                key: KeySource::UntilQuit,
                max_parallel: None,
                models: Vec::new(),
            },
            key: Some(Secret::new(KEY)),
        };
        let settings = AgentSettings {
            models: vec![ModelRef {
                provider: engine.provider_save(save).await?.id,
                model: "org/large".into(),
            }],
            ..AgentSettings::new("小 组".into(), role, permissions)
        };
        member_ids.push(engine.agent_create(AgentCreate { settings }).await?.id);
    }
    let draft = TeamDraft {
        name: "Ours".into(),
        controller_id: member_ids[1].clone(),
        member_ids,
        settings,
    };
    engine.team_create(TeamCreate { draft }).await
}

#[tokio::test]
async fn an_export_names_variables_for_its_keys_and_works_in_another_place() {
    let (here, there) = (Stage::default(), Stage::default());
    let engine = open(&here).await;
    let settings = TeamSettings {
        folder: Some(here.project.display().to_string()),
        ..TeamSettings::default()
    };
    let id = team(&engine, settings).await.unwrap().id;
    let path = here.project.join("team.toml").display().to_string();
    engine.team_export(TeamExport { id, path }).await.unwrap();
    let text = here.read("team.toml").unwrap();
    assert!(!text.contains(KEY), "{text}");

    let engine = open(&there).await;
    let path = there.project.join("team.toml").display().to_string();
    fs::write(&path, text).unwrap();
    let preview = engine.team_preview(GetTeamPreview { path: path.clone() });
    let TeamPreview {
        addresses, digest, ..
    } = preview.await.unwrap();
    let variables: Vec<_> = addresses.into_iter().filter_map(|it| it.1).collect();
    assert_eq!(variables, ["CONVENE_OPENAI_KEY", "CONVENE_OPENAI_KEY_2"]);
    let team = engine
        .team_import(TeamImport { path, digest })
        .await
        .unwrap();
    assert_eq!(team.settings.folder.as_deref(), there.project.to_str());
    assert_eq!(team.controller_id, team.member_ids[1]);
}

#[tokio::test]
async fn a_team_with_a_key_pasted_into_it_is_not_exported() {
    let stage = Stage::default();
    let engine = open(&stage).await;
    let path = stage.project.join("README.md").display().to_string();
    for check in [
        &format!("deploy {KEY}"),
        "deploy --token=9f86d081884c7d659a2feaa0",
        "psql postgres://me:hunter2@db/app",
    ] {
        let settings = TeamSettings {
            checks: vec![check.into()],
            ..TeamSettings::default()
        };
        let (id, path) = (team(&engine, settings).await.unwrap().id, path.clone());
        let setting = "checks".into();
        let refused = engine.team_export(TeamExport { id, path }).await;
        assert_eq!(refused, Err(FileError::HoldsKey { setting }.into()));
    }
    assert_eq!(stage.read("README.md").unwrap(), "A project.\n");
}

#[tokio::test]
async fn an_export_that_fails_says_why_and_leaves_nothing_behind() {
    let stage = Stage::default();
    let engine = open(&stage).await;
    let team = team(&engine, TeamSettings::default()).await.unwrap();
    let folder = stage.project.join("taken");
    fs::create_dir(&folder).unwrap();
    let (id, path) = (team.id, folder.display().to_string());
    let refused = engine.team_export(TeamExport { id, path }).await;
    assert!(matches!(
        refused,
        Err(Error::File(FileError::Unwritable { .. }))
    ));
    assert_eq!(fs::read_dir(&stage.project).unwrap().count(), 2);

    let id = team.member_ids[0].clone();
    engine.agent_delete(AgentDelete { id }).await.unwrap();
    let refused = stage.convene(&["export", "Ours"]).await.exits(1);
    assert_eq!(refused.tells("小-组").stdout, "");
}
