//! "Try the sample", from the first click to the user's folder.

use std::path::Path;

use crate::desk::*;

/// Returns the controller's summary.
async fn plays(language: Language) -> String {
    let mut desk = Desk::new(|_| None).await;
    desk.team = desk
        .sample_start(SampleStart { language })
        .await
        .expect("it starts");
    let discussed = desk.wait(&desk.latest().await.expect("a run")).await;
    assert_eq!(discussed.status.need, Some(Need::Converge));
    let view = desk
        .wait(&desk.approve(desk.converge(&discussed.id).await).await)
        .await;
    ends(&view, Outcome::Done);
    assert_eq!(states(&view), [TaskState::Verified; 3]);
    assert_eq!(view.status.verdict, Some(ProofVerdict::Verified));
    assert_eq!(faults(&view.tasks[1]), [Fault::CheckFailed]);
    let history = desk.history(&view.chat).await;
    assert!(
        history
            .iter()
            .filter_map(MessageBody::speaker)
            .all(|speaker| speaker.scripted)
    );
    assert!(desk.model.calls().is_empty());

    desk.apply(&view.id).await.expect("it applies");
    let mut bound = desk.bound().await;
    assert!(
        Path::new(&bound.project.folder)
            .join("src/limit/bucket.js")
            .exists()
    );
    bound.members.remove(0).latest_output.expect("a summary")
}

#[tokio::test]
async fn in_english() {
    assert!(plays(Language::En).await.contains(" the "));
}

#[tokio::test]
async fn in_chinese() {
    assert!(plays(Language::Zh).await.contains('的'));
}

#[tokio::test]
async fn in_japanese() {
    assert!(plays(Language::Ja).await.contains('を'));
}

#[tokio::test]
async fn it_is_one_team_that_takes_nothing_of_the_users_and_leaves_nothing() {
    let desk = Desk::new(|_| None).await;
    let start = async || {
        desk.sample_start(SampleStart {
            language: Language::En,
        })
        .await
        .unwrap()
        .id
    };
    let id = start().await;
    assert_eq!(start().await, id);
    assert_eq!(desk.providers(GetProviders {}).await.unwrap().len(), 1);
    assert_eq!(
        agent(&desk, &desk.provider, "Tester", Role::Tester)
            .await
            .handle
            .as_str(),
        "tester"
    );
    desk.team_delete(TeamDelete { id }).await.unwrap();
    assert_eq!(
        desk.workspace(GetWorkspace {})
            .await
            .unwrap()
            .projects
            .len(),
        1
    );
    assert_eq!(
        desk.workspace(GetWorkspace {}).await.unwrap().agents.len(),
        3
    );
}

#[tokio::test]
async fn it_leaves_the_plain_names_to_the_users_first_team() {
    let mut desk = Desk::new(|_| None).await;
    let language = Language::En;
    desk.sample_start(SampleStart { language }).await.unwrap();
    let (template, like) = (Template::Software, desk.member("coder").await.settings);
    let made = desk.team_from_template(TeamFromTemplate {
        template,
        name: "Mine".into(),
        folder: None,
        like,
        language,
    });
    desk.team = made.await.unwrap();
    assert_eq!(
        desk.member("implementer").await.settings.name,
        "Implementer"
    );
}
