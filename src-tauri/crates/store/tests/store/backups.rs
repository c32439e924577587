//! The daily copy.

use std::{
    fs,
    sync::atomic::{AtomicBool, Ordering},
    thread,
};

use convene_protocol::AppError;
use convene_store::Page;

use crate::support::{Home, Log, refusal, said, team};

#[test]
fn one_copy_is_made_a_day_and_the_last_three_are_kept_whatever_the_clock_said() {
    let home = Home::new();
    let store = home.open();
    for (name, date) in [
        ("a", "2001-01-01"),
        ("b", "2999-01-01"),
        ("c", "2001-01-02"),
        ("d", "2999-01-02"),
    ] {
        home.date_backups(date);
        store.save_team(&team(name, &[])).unwrap();
        store.back_up_if_due().unwrap();
    }
    store.save_team(&team("e", &[])).unwrap();
    store.back_up_if_due().unwrap();
    home.open().back_up_if_due().unwrap();

    let copies: Vec<_> = home.backed_up().iter().map(|it| it.concat()).collect();
    assert_eq!(copies, ["ab", "abc", "abcd"]);
}

#[test]
fn a_database_with_nothing_in_it_does_not_use_up_the_day() {
    let home = Home::new();
    let store = home.open();
    store.back_up_if_due().unwrap();
    store.save_team(&team("a", &[])).unwrap();
    store.back_up_if_due().unwrap();
    assert_eq!(home.backed_up(), [["a"]]);
}

#[test]
fn a_copy_that_was_cut_off_is_cleared_away_and_the_users_files_are_not() {
    let home = Home::new();
    let store = home.open();
    store.save_team(&team("a", &[])).unwrap();
    fs::create_dir(home.path("backups")).unwrap();
    let mine = ["0-mine.db", "2001-01-01.db", "notes.txt"];
    for name in mine.iter().chain(&["partial", "partial-journal"]) {
        fs::write(home.path("backups").join(name), "something").unwrap();
    }
    store.back_up_if_due().unwrap();

    let mut names = home.names_in("backups");
    assert!(names.remove(1).starts_with("1-"));
    assert_eq!(names, mine);
}

#[test]
fn a_copy_that_cannot_be_made_names_its_folder_and_the_store_goes_on() {
    let home = Home::new();
    let store = home.open();
    store.save_team(&team("a", &[])).unwrap();
    fs::write(home.path("backups"), "in the way").unwrap();

    let error = refusal(store.back_up_if_due());
    assert!(matches!(error, AppError::DataFolder { path, .. } if path.ends_with("backups")));
    store.save_team(&team("b", &[])).unwrap();
}

#[test]
fn a_copy_made_while_others_write_holds_whole_batches_only() {
    let home = Home::new();
    let (store, other) = (home.open(), home.open());
    Log::begin(&store, "ballast").fill(&store, 1 << 20);
    let logs = [&store, &other].into_iter().zip(["own", "other"]);
    let logs: Vec<_> = logs.map(|(it, name)| (it, Log::begin(it, name))).collect();
    let done = AtomicBool::new(false);

    let copied = thread::scope(|scope| {
        for (store, log) in &logs {
            scope.spawn(|| {
                for after in (0..2000).take_while(|_| !done.load(Ordering::SeqCst)) {
                    let (events, messages) = ([after.to_string()], [said("with it")]);
                    store.append(&log.batch(after, &events, &messages)).unwrap();
                }
            });
        }
        let copied = (0..3).try_for_each(|_| {
            home.date_backups("2001-01-01");
            store.back_up_if_due()
        });
        done.store(true, Ordering::SeqCst);
        copied
    });

    copied.unwrap();
    let names = home.names_in("backups");
    assert_eq!(names.len(), 3);
    for name in names {
        let copy = Home::from(&home.path("backups").join(name));
        let copy = copy.open();
        assert_eq!(copy.notice(), None);
        for (_, log) in &logs {
            let messages = copy.messages(&log.chat, Page::After(0), u32::MAX).unwrap();
            assert_eq!(messages.len(), log.events(&copy).unwrap().len());
        }
    }
}
