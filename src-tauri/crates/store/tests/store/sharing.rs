//! Several stores on one database. Their locks belong to handles, so threads stand for processes.

use std::{
    fs,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Barrier,
    thread,
};

use convene_store::Store;
use rusqlite::Connection;

use crate::support::{Home, team, teams};

const CROWD: usize = 6;

/// Each saves a team of its own and asks for a backup.
fn open_together(home: &Home) -> Vec<Store> {
    let start = Barrier::new(CROWD);
    let open = |number: usize| {
        start.wait();
        let store = home.open();
        store.save_team(&team(&number.to_string(), &[])).unwrap();
        store.back_up_if_due().unwrap();
        store
    };
    thread::scope(|scope| {
        let threads: Vec<_> = (0..CROWD).map(|it| scope.spawn(move || open(it))).collect();
        threads.into_iter().map(|it| it.join().unwrap()).collect()
    })
}

#[test]
fn all_who_create_the_database_at_once_succeed() {
    for _ in 0..10 {
        let home = Home::new();
        for store in open_together(&home) {
            assert_eq!(store.notice(), None);
            assert_eq!(teams(&store).len(), CROWD);
        }
        assert_eq!(home.names_in("backups").len(), 1);
    }
}

#[test]
fn of_all_who_find_it_damaged_at_once_one_restores_it() {
    let home = Home::new();
    let store = home.open();
    store.save_team(&team("saved", &[])).unwrap();
    store.back_up_if_due().unwrap();
    drop(store);
    for round in 1..=5 {
        fs::write(&home.db, "").unwrap();
        let stores = open_together(&home);
        assert_eq!(stores.iter().filter_map(Store::notice).count(), 1);
        assert!(stores.iter().all(|it| teams(it).len() == CROWD + 1));
        assert_eq!(home.names_in("damaged").len(), round);
    }
}

#[test]
fn syncing_does_not_need_readers_to_finish() {
    let home = Home::new();
    let store = home.open();
    let reader = Connection::open(&home.db).unwrap();
    reader.execute_batch("BEGIN; SELECT * FROM teams").unwrap();
    store.save_team(&team("a", &[])).unwrap();

    let log = || fs::metadata(home.path("convene.db-wal")).unwrap().len();
    let before = log();
    store.sync().unwrap();
    assert!(log() > before, "only a commit that writes syncs the log");
    assert_eq!(teams(&home.killed().open()), ["a"]);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn waiting_for_another_writer_holds_up_no_other_task() {
    let home = Home::new();
    let store = home.open();
    let other = Connection::open(&home.db).unwrap();
    other.execute_batch("BEGIN IMMEDIATE").unwrap();

    let saving = tokio::spawn(async move {
        // It is queued on the only thread, and the write cannot succeed before it has run.
        tokio::spawn(async move { other.execute_batch("COMMIT").unwrap() });
        store.save_team(&team("a", &[])).map(|()| teams(&store))
    });
    assert_eq!(saving.await.unwrap(), Ok(vec!["a".to_owned()]));
}

#[test]
fn a_panic_within_one_call_leaves_the_store_usable() {
    struct Panics;
    impl serde::Serialize for Panics {
        fn serialize<S: serde::Serializer>(&self, _: S) -> Result<S::Ok, S::Error> {
            panic!("as a fault of ours would")
        }
    }
    let home = Home::new();
    let store = home.open();
    store.save_team(&team("a", &[])).unwrap();
    let call = || store.return_to::<()>(&"run".into(), &Panics, None);
    assert!(catch_unwind(AssertUnwindSafe(call)).is_err());
    assert_eq!(teams(&store), ["a"]);
}
