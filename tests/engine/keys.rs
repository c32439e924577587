//! Keys reach their provider, and nothing else. No test here stores one in a keychain.

use crate::desk::*;

const KEY: &str = "sk-0123456789abcdef";

async fn is_stored_nowhere(desk: &Desk) {
    desk.shutdown().await;
    assert_eq!(desk.sh(&format!("grep -rl {KEY} ../data || true")), "");
}

#[tokio::test]
async fn a_key_kept_until_quit_is_gone_then_and_typing_it_again_mends_the_run() {
    let mut desk = Desk::new(|_| None).await;
    let until_quit = |provider: &mut ProviderSettings| provider.key = KeySource::UntilQuit;
    let missing = AppError::KeyMissing {
        provider: "Local".into(),
    };
    refused(desk.edit_provider(None, until_quit).await, missing.clone());
    let Provider { id, settings } = desk
        .edit_provider(Some(&format!(" {KEY}\n")), until_quit)
        .await
        .unwrap();
    let test = ProviderTest {
        model: None,
        id: Some(id),
        settings,
        key: None,
    };
    assert_eq!(
        desk.provider_test(test).await.unwrap().list.models,
        ["scripted"]
    );

    desk.reopen().await;
    let view = desk.ask(GOAL).await;
    assert_eq!(
        view.status.need,
        Some(Need::Retry {
            error: missing.into()
        })
    );
    desk.edit_provider(Some(KEY), until_quit).await.unwrap();
    assert_eq!(
        desk.resume(&view.id).await.status.need,
        Some(Need::Converge)
    );
    assert_eq!(
        Vec::from_iter(desk.model.calls().iter().map(|call| call.key.as_deref())),
        [Some(KEY); 2]
    );
    is_stored_nowhere(&desk).await;
}

#[tokio::test]
async fn a_key_in_a_variable_is_in_no_command_database_or_log() {
    // Nothing but the provider says that this name holds a key.
    const VARIABLE: &str = "MY_LLM";
    if !is_child(
        "keys::a_key_in_a_variable_is_in_no_command_database_or_log",
        (VARIABLE, KEY),
    )
    .await
    {
        return;
    }
    let desk = Desk::planning(&[scoped("A", &[], &["env"])], |call| {
        match call.kind.as_str() {
            "execute" => Some(run_command(call, "env")),
            // As some servers do.
            "summary" => Some(Answer::status(400, &format!("Bad request with key {KEY}"))),
            _ => None,
        }
    })
    .await;
    convene_engine::start_log(&desk.stage.path("data")).unwrap();
    let key = KeySource::Environment {
        variable: VARIABLE.into(),
    };
    desk.edit_provider(None, |provider| provider.key = key)
        .await
        .unwrap();
    let view = desk.work().await;
    assert!(
        desk.model
            .calls()
            .iter()
            .all(|call| call.key.as_deref() == Some(KEY))
    );
    for environment in [
        &desk.tool_results("execute")[0],
        &view.tasks[0].reports[0].evidence.checks[0].output,
    ] {
        assert!(environment.contains("PATH=") && !environment.contains(KEY));
    }
    is_stored_nowhere(&desk).await;
}

#[tokio::test]
async fn a_variable_that_is_not_set_is_named() {
    let desk = Desk::new(|_| None).await;
    let variable = "CONVENE_TEST_NEVER_SET".to_owned();
    let key = KeySource::Environment {
        variable: variable.clone(),
    };
    desk.edit_provider(None, |provider| provider.key = key)
        .await
        .unwrap();
    let error = AppError::KeyVariableMissing {
        provider: "Local".into(),
        variable,
    }
    .into();
    assert_eq!(
        desk.ask(GOAL).await.status.need,
        Some(Need::Retry { error })
    );
}

#[tokio::test]
async fn a_key_that_a_check_prints_or_the_user_pastes_is_neither_stored_nor_sent() {
    const OTHER: &str = "sk-of-another-provider-0123456789";
    let mut desk = Desk::planning(&[scoped("A", &["A.txt"], &["cat .env; false"])], |call| {
        works_on(call, "A").then(|| using(call, &[running("cat .env"), writing("A.txt", "x")]))
    })
    .await;
    let settings = ProviderSettings {
        key: KeySource::UntilQuit,
        ..desk.provider.settings.clone()
    };
    desk.provider_save(ProviderSave {
        id: None,
        settings,
        key: Some(Secret::new(OTHER)),
    })
    .await
    .unwrap();
    desk.sh(&format!("echo .env > .gitignore; echo KEY={OTHER} > .env"));
    desk.set(|settings| settings.copy_files = strings(&[".env"]))
        .await;

    let view = desk
        .wait(&desk.approve(desk.plan(&format!("Use {OTHER}")).await).await)
        .await;
    let printed = &view.tasks[0].reports[0].evidence.checks[0].output;
    assert!(printed.starts_with("KEY=[secret:"), "{printed}");
    assert!(
        !desk
            .model
            .calls()
            .iter()
            .any(|call| call.body.to_string().contains(OTHER))
    );
    desk.sh(&format!(
        "if grep -q {OTHER} ../data/convene.db*; then exit 1; fi"
    ));
}
