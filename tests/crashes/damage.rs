//! A data folder that is new, damaged or from a newer version, as the command line meets it.

use std::fs;

use futures::future::join_all;
use rusqlite::Connection;

use crate::{
    project::RUN,
    support::{script::model, stage::Stage},
};

#[tokio::test]
async fn a_damaged_database_is_restored_with_one_notice_and_the_team_works_on() {
    let model = model(|_| None).await;
    let stage = Stage::with_team(&model.url(), "", "");
    stage.convene(RUN).await.exits(0);
    let database = stage.path("data/convene.db");

    let damages: [fn(&mut Vec<u8>); 3] = [
        Vec::clear,
        |bytes| bytes.fill(0),
        |bytes| bytes.truncate(bytes.len() / 2),
    ];
    for damage in damages {
        let mut bytes = fs::read(&database).unwrap();
        damage(&mut bytes);
        fs::write(&database, &bytes).unwrap();

        let ended = join_all([(); 3].map(|()| stage.convene(&["show"]))).await;
        let kept_at = |text: &str| {
            let (_, rest) = text.split_once("was restored")?.1.split_once("kept at ")?;
            Some(rest.lines().next()?.trim_end_matches('.').to_owned())
        };
        let kept: Vec<_> = ended.iter().filter_map(|it| kept_at(&it.stderr)).collect();
        assert_eq!(kept.len(), 1, "{}", ended[0].stderr);
        assert!(fs::read(&kept[0]).unwrap() == bytes);

        fs::remove_file(stage.project.join("A.txt")).unwrap();
        let by_name = ["run", "--team", "API team", "--yes", "--apply", "Again"];
        stage.convene(&by_name).await.exits(0);
    }
}

#[tokio::test]
async fn with_no_copy_it_says_that_it_starts_empty() {
    let model = model(|_| None).await;
    let stage = Stage::with_team(&model.url(), "", "");
    fs::create_dir(stage.path("data")).unwrap();
    stage.write("data/convene.db", "not a database");
    stage.convene(RUN).await.exits(0).tells("it starts empty");
}

#[tokio::test]
async fn processes_that_make_the_data_folder_at_once_all_succeed() {
    let model = model(|_| None).await;
    let stage = Stage::with_team(&model.url(), "", "");
    let teams = ["a", "b", "c", "d"].map(|name| {
        let file = format!("{name}.toml");
        fs::copy(stage.path("team.toml"), stage.path(&file)).unwrap();
        stage.start(&["run", "--team", &format!("../{file}"), "--yes", "Go"])
    });
    for team in teams {
        let ended = team.end().await.exits(0);
        assert!(!ended.stderr.contains("damaged"), "{}", ended.stderr);
    }
}

#[tokio::test]
async fn newer_data_is_refused_untouched() {
    let stage = Stage::default();
    stage.convene(&["show"]).await.exits(2);
    let database = stage.path("data/convene.db");
    let newer = Connection::open(&database).unwrap();
    newer.pragma_update(None, "user_version", 1000).unwrap();
    drop(newer);

    let before = fs::read(&database).unwrap();
    let refused = stage.convene(&["show"]).await.exits(1);
    refused.tells("written by a newer Convene");
    assert!(fs::read(&database).unwrap() == before);
}
