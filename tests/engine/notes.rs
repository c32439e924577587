//! A project's notes.

use crate::desk::*;

#[tokio::test]
async fn only_notes_that_the_user_keeps_reach_later_conversations_on_that_project() {
    let report =
        r#"REPORT: {"status": "done", "learnt": ["Run make first", "Tests are for others"]}"#;
    let mut desk = Desk::new(move |call| {
        (call.kind == "execute" && call.step > 0).then(|| Answer::text(report))
    })
    .await;
    let RunView { notes, folder, .. } = desk.work().await;
    let folder = folder.unwrap();
    let save = async |desk: &Desk, old: Option<&str>, text: &str| {
        desk.note_save(NoteSave {
            folder: folder.clone(),
            old: old.map(Into::into),
            text: text.into(),
        })
        .await
    };
    let told = async |desk: &Desk, folder: Option<&std::path::Path>| {
        desk.wait(
            &desk
                .send_in(&desk.new_chat(folder).await.chat, "@coder Hello")
                .await,
        )
        .await;
        desk.calls("chat").pop().unwrap().system
    };
    for _ in 0..2 {
        save(&desk, None, &notes[0]).await.unwrap();
    }
    save(&desk, None, "Mind the clock").await.unwrap();
    desk.reopen().await;
    let system = told(&desk, None).await;
    assert!(
        system.ends_with("\n- Run make first\n- Mind the clock") && !system.contains("for others"),
        "{system}"
    );
    assert!(
        !told(&desk, Some(&desk.stage.home()))
            .await
            .contains("make first")
    );

    save(&desk, Some(&notes[0]), " Run just\nfirst ")
        .await
        .unwrap();
    let listed = desk
        .project_notes(GetProjectNotes {
            folder: folder.clone(),
        })
        .await;
    assert_eq!(listed.unwrap(), ["Run just first", "Mind the clock"]);
    desk.note_delete(NoteDelete {
        folder: folder.clone(),
        text: "Mind the clock".into(),
    })
    .await
    .unwrap();
    assert!(told(&desk, None).await.ends_with("\n- Run just first"));

    for text in [" ".to_owned(), "長".repeat(301)] {
        refused(
            save(&desk, None, &text).await,
            AppError::BadNote {
                limit: MAX_NOTE_LENGTH,
            },
        );
    }
    for number in 1..MAX_NOTES {
        save(&desk, None, &number.to_string()).await.unwrap();
    }
    refused(
        save(&desk, None, "One more").await,
        AppError::TooManyNotes { limit: MAX_NOTES },
    );
    save(&desk, Some("1"), "An edit").await.unwrap();
}
