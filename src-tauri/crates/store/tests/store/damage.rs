//! Damaged databases, and those of a newer version.

use std::{fs, path::Path};

use convene_protocol::{AppError, Notice};
use convene_store::Store;
use rusqlite::Connection;

use crate::support::{Home, LARGE, Log, refusal, team, teams};

const PAGE: usize = 4096;
const SMALL: usize = 400_000;

#[derive(Clone, Copy, Debug)]
enum Damage {
    Empty,
    Nuls,
    Half,
    Text,
    /// A page that others hang on.
    BadPage,
    /// The end of a long text, where SQLite's own check does not look.
    BadText,
}

use Damage::{BadPage, BadText, Empty, Half, Nuls, Text};

impl Damage {
    fn strike(self, path: &Path) -> Vec<u8> {
        let mut bytes = fs::read(path).unwrap();
        let find = |text: &[u8]| bytes.windows(text.len()).position(|it| it == text).unwrap();
        match self {
            Empty => bytes.clear(),
            Nuls => bytes.fill(0),
            Half => bytes.truncate(bytes.len() / 2),
            Text => bytes = b"<html>Sign in to sync this file</html>".to_vec(),
            BadPage => {
                let page = find(b"<10>") / PAGE * PAGE;
                bytes[page..page + PAGE].fill(0xA5);
            }
            BadText => {
                let end = find(b"</10>");
                bytes[end..end + 5].fill(0);
            }
        }
        fs::write(path, &bytes).unwrap();
        bytes
    }
}

/// Team "saved" and its log are in the file and in a backup. The store is closed.
fn backed_up(bytes: usize) -> (Home, Log) {
    let home = Home::new();
    let store = home.open();
    let log = Log::begin(&store, "saved");
    log.fill(&store, bytes);
    store.back_up_if_due().unwrap();
    home.date_backups("2001-02-03");
    (home, log)
}

/// Returns where the damaged database is kept.
#[track_caller]
fn restored(store: &Store) -> &str {
    let Some(Notice::DatabaseRestored { path, date }) = store.notice() else {
        panic!("{:?}", store.notice());
    };
    assert_eq!(date, "2001-02-03");
    assert_eq!(teams(store), ["saved"]);
    path
}

#[test]
fn a_damaged_database_is_kept_aside_and_the_last_copy_restored() {
    for damage in [Empty, Nuls, Half, Text, BadPage, BadText] {
        println!("{damage:?}");
        let (home, log) = backed_up(SMALL);
        home.open().save_team(&team("later", &[])).unwrap();
        let damaged = damage.strike(&home.db);

        let store = home.open();
        assert!(fs::read(restored(&store)).unwrap() == damaged);
        assert_eq!(log.events(&store).unwrap().len(), 20);
        store.save_team(&team("next", &[])).unwrap();
        drop(store);

        let store = home.open();
        assert_eq!(store.notice(), None);
        assert_eq!(teams(&store), ["saved", "next"]);
    }
}

#[test]
fn the_log_that_a_kill_left_is_kept_with_it_and_not_played_into_the_copy() {
    for (bytes, damage) in [SMALL, LARGE]
        .into_iter()
        .flat_map(|bytes| [Empty, Nuls, Half].map(|damage| (bytes, damage)))
    {
        println!("{bytes} {damage:?}");
        let (living, _) = backed_up(bytes);
        let store = living.open();
        Log::begin(&store, "later").fill(&store, 40_000);
        let home = living.killed();
        let log = fs::read(home.path("convene.db-wal")).unwrap();
        assert!(!log.is_empty());
        let damaged = damage.strike(&home.db);

        let store = home.open();
        let kept = restored(&store);
        assert!(fs::read(kept).unwrap() == damaged);
        assert!(fs::read(format!("{kept}-wal")).unwrap() == log);
    }
}

#[test]
fn a_kill_or_a_spoilt_index_of_the_log_is_no_damage() {
    let (living, _) = backed_up(SMALL);
    let store = living.open();
    store.save_team(&team("later", &[])).unwrap();
    for index in [None, Some(Empty), Some(Nuls), Some(Text)] {
        let home = living.killed();
        if let Some(damage) = index {
            damage.strike(&home.path("convene.db-shm"));
        }
        let store = home.open();
        assert_eq!(store.notice(), None);
        assert_eq!(teams(&store), ["saved", "later"]);
    }
}

#[test]
fn a_start_does_not_read_all_of_a_large_database_but_damage_that_is_met_is_mended_at_the_next() {
    for damage in [BadPage, BadText] {
        for by_reading in [true, false] {
            let (home, log) = backed_up(LARGE);
            let backups = home.names_in("backups");
            damage.strike(&home.db);

            let store = home.open();
            assert_eq!(store.notice(), None);
            let error = match by_reading {
                true => refusal(log.events(&store)),
                false => refusal(store.back_up_if_due()),
            };
            assert!(matches!(error, AppError::DatabaseDamaged { .. }));
            assert_eq!(home.names_in("backups"), backups);
            drop(store);

            let store = home.open();
            restored(&store);
            log.events(&store).unwrap();
        }
    }
}

#[test]
fn a_database_that_is_damaged_while_open_is_not_copied_and_not_replaced_under_its_user() {
    for damage in [Empty, Nuls, Half, BadPage, BadText] {
        println!("{damage:?}");
        let (home, _) = backed_up(SMALL);
        let backups = home.names_in("backups");
        let user = home.open();
        damage.strike(&home.db);

        let path = home.db.display().to_string();
        let expected = AppError::DatabaseDamaged { path };
        assert_eq!(refusal(user.back_up_if_due()), expected);
        assert_eq!(refusal(Store::open(&home.db)), expected);
        assert_eq!(home.names_in("backups"), backups);
        assert!(!home.path("damaged").exists());
        drop(user);
        restored(&home.open());
    }
}

#[test]
fn a_damaged_copy_is_passed_over() {
    let (home, _) = backed_up(SMALL);
    let store = home.open();
    store.save_team(&team("later", &[])).unwrap();
    store.back_up_if_due().unwrap();
    drop(store);
    BadPage.strike(&home.path("backups").join(&home.names_in("backups")[1]));
    Half.strike(&home.db);
    restored(&home.open());
}

#[test]
fn with_no_good_copy_it_starts_empty_and_every_damaged_file_is_kept() {
    let (home, _) = backed_up(SMALL);
    Nuls.strike(&home.path("backups/1-2001-02-03.db"));
    let kept = [Half, Text].map(|damage| {
        let damaged = damage.strike(&home.db);
        let store = home.open();
        assert!(teams(&store).is_empty());
        match store.notice() {
            Some(Notice::DatabaseReset { path }) => (path.clone(), damaged),
            other => panic!("{other:?}"),
        }
    });
    for (path, damaged) in kept {
        assert!(fs::read(path).unwrap() == damaged);
    }
}

#[test]
fn what_a_kill_left_of_a_restore_does_not_hinder_the_next() {
    let (home, _) = backed_up(SMALL);
    Half.strike(&home.db);
    for name in ["convene.db-next", "convene.db-next-wal"] {
        fs::write(home.path(name), "cut off").unwrap();
    }
    restored(&home.open());
}

#[test]
fn a_database_that_cannot_be_read_is_not_taken_for_damaged() {
    let (home, _) = backed_up(SMALL);
    let before = fs::read(&home.db).unwrap();
    fs::create_dir(home.path("convene.db-wal")).unwrap();

    let error = refusal(Store::open(&home.db));
    assert!(matches!(error, AppError::DataFolder { .. }), "{error:?}");
    assert!(fs::read(&home.db).unwrap() == before);
    assert!(!home.path("damaged").exists());
}

#[test]
fn newer_data_is_refused_untouched_whether_it_was_closed_or_killed() {
    let (closed, _) = backed_up(SMALL);
    let newer = Connection::open(&closed.db).unwrap();
    let sql = "DROP TABLE steps; PRAGMA user_version = 1000";
    newer.execute_batch(sql).unwrap();
    let killed = closed.killed();
    drop(newer);

    for home in [closed, killed] {
        let state = || {
            let bytes = ["convene.db", "convene.db-wal"].map(|it| fs::read(home.path(it)).ok());
            (bytes, home.names_in("."), home.names_in("backups"))
        };
        let before = state();
        let path = home.db.display().to_string();
        assert_eq!(refusal(Store::open(&home.db)), AppError::NewerData { path });
        assert!(state() == before);
    }
}
