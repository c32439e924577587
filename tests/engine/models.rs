//! An agent's tuning, moving up, and the search service.

use convene_protocol::{
    AppError, KeySource, ModelRef, Outcome, SearchService, SearchSettings, Secret,
    command::{AgentUpdate, GetWebSearch, WebSearchSave},
};
use convene_tests::Answer;

use crate::{
    desk::{Desk, ends, refused, works_on},
    support::script::{task, write},
};

/// Its task fails the first round, and no model of it takes an effort.
async fn picky() -> Desk {
    Desk::planning(&[task("A", &[])], |call| {
        if call.body["reasoning_effort"].is_string() {
            return Some(Answer::status(400, "Unrecognized request argument"));
        }
        (works_on(call, "A") && call.kind == "execute").then(|| write(call, "wrong\n"))
    })
    .await
}

#[tokio::test]
async fn moving_up_does_not_break_a_model_that_takes_no_effort() {
    let desk = picky().await;
    ends(&desk.work().await, Outcome::Done);
    let fixes = desk.calls("fix");
    assert_eq!(fixes[0].body["reasoning_effort"], "high");
    assert!(fixes[1].body["reasoning_effort"].is_null());
}

#[tokio::test]
async fn a_failed_round_moves_up_to_the_stronger_model() {
    let desk = picky().await;
    desk.edit_agent("coder", |it| {
        it.tuning.stronger = Some(ModelRef {
            model: "strong".into(),
            ..it.models[0].clone()
        });
    })
    .await;
    desk.work().await;
    let first = |kind| desk.calls(kind).remove(0).model;
    assert_eq!([first("execute"), first("fix")], ["coder", "strong"]);
}

#[tokio::test]
async fn bad_tuning_is_refused() {
    let desk = Desk::new(|_| None).await;
    let agent = desk.member("coder").await;
    let update = async |temperature, options: &str| {
        let (id, mut settings) = (agent.id.clone(), agent.settings.clone());
        settings.tuning.temperature = Some(temperature);
        settings.tuning.options = Some(options.into());
        desk.agent_update(AgentUpdate { id, settings }).await
    };
    refused(update(2.5, "{}").await, AppError::BadTemperature);
    assert!(format!("{:?}", update(1.0, "[]").await).contains("BadOptions"));
    assert_eq!(
        update(2.0, " ").await.unwrap().settings.tuning.options,
        None
    );
}

#[tokio::test]
async fn a_search_key_stays_with_its_service() {
    let desk = Desk::new(|_| None).await;
    let settings = |service| {
        Some(SearchSettings {
            service,
            url: "http://search.test".into(),
            key: KeySource::UntilQuit,
        })
    };
    let save = async |settings, key| desk.web_search_save(WebSearchSave { settings, key }).await;
    let brave = settings(SearchService::Brave);
    save(brave.clone(), Some(Secret::new("key"))).await.unwrap();
    save(brave.clone(), None).await.unwrap();
    let provider = "Tavily".to_owned();
    refused(
        save(settings(SearchService::Tavily), None).await,
        AppError::KeyMissing { provider },
    );
    assert_eq!(desk.web_search(GetWebSearch {}).await.unwrap(), brave);
    save(None, None).await.unwrap();
    assert_eq!(desk.web_search(GetWebSearch {}).await.unwrap(), None);
}
