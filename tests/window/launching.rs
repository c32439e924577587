//! Starting the app beside another, and on damaged preferences. A stage has no D-Bus session.

use std::fs;

use crate::{
    desktop::Desktop,
    page::eventually,
    support::{
        process::Process,
        stage::{Stage, program},
    },
};

/// Waits until the app shows `count` windows.
async fn shows(desktop: &Desktop, stage: &Stage, app: &Process, count: usize) -> String {
    let search = format!("search --onlyvisible --pid {}", app.id());
    let found = async || desktop.windows(stage, &search).await;
    eventually("its windows", async || {
        found().await.lines().count() == count
    })
    .await;
    found().await
}

#[tokio::test]
async fn a_second_launch_focuses_the_window_of_its_own_data_folder_and_exits() {
    let (stage, elsewhere) = (Stage::default(), Stage::default());
    let desktop = Desktop::start(&stage).await;
    let first = desktop.launch(&stage);
    shows(&desktop, &stage, &first, 1).await;
    let other = desktop.launch(&elsewhere);
    let window = shows(&desktop, &stage, &other, 1).await;

    let has_focus = async |app: &Process| {
        desktop.windows(&stage, "getwindowfocus getwindowpid").await == app.id().to_string()
    };
    desktop
        .windows(&stage, &format!("windowfocus {window}"))
        .await;
    eventually("the other window's focus", async || has_focus(&other).await).await;

    desktop
        .launch(&stage)
        .end()
        .await
        .exits(0)
        .tells("already open");
    eventually("the first window's focus", async || has_focus(&first).await).await;

    first.signal("KILL");
    first.end().await;
    shows(&desktop, &stage, &desktop.launch(&stage), 1).await;
}

#[tokio::test]
async fn preferences_that_are_empty_all_nuls_or_cut_in_half_are_kept_restored_and_told() {
    let sound = br#"{"language": "ja", "theme": "dark"}"#;
    for damaged in [&[], &[0; 64][..], &sound[..sound.len() / 2]] {
        let stage = Stage::default();
        fs::create_dir(stage.path("data")).unwrap();
        stage.write("data/preferences.backup.json", sound);
        stage.write("data/preferences.json", damaged);
        let desktop = Desktop::start(&stage).await;
        // The window, and the dialog that says so.
        shows(&desktop, &stage, &desktop.launch(&stage), 2).await;

        let files = |folder| {
            fs::read_dir(stage.path(folder))
                .unwrap()
                .map(|file| file.unwrap().path())
        };
        let kept =
            files("data").find(|path| path.to_string_lossy().contains("preferences.damaged"));
        let kept = kept.unwrap();
        assert_eq!(fs::read(&kept).unwrap(), damaged);
        assert_eq!(
            fs::read(stage.path("data/preferences.json")).unwrap(),
            sound
        );
        let log: String = files("data/logs")
            .map(|path| fs::read_to_string(path).unwrap())
            .collect();
        assert!(log.contains(kept.to_str().unwrap()), "{log}");
    }
}

#[tokio::test]
async fn help_and_the_version_are_printed_with_no_display_and_no_data_folder() {
    let mut stage = Stage::default();
    stage.locale = "ja_JP";
    let version = concat!("convene-desktop ", env!("CARGO_PKG_VERSION"), "\n");
    for (argument, answer) in [
        ("--help", "使い方: convene-desktop"),
        ("--version", version),
    ] {
        let mut command = stage.command(program("convene-desktop"));
        command
            .arg(argument)
            .env_remove("DISPLAY")
            .env_remove("WAYLAND_DISPLAY");
        Process::start(&mut command)
            .end()
            .await
            .exits(0)
            .prints(answer);
    }
    assert!(!stage.path("data").exists());
}
