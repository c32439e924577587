//! What is saved is what is read.

use convene_protocol::{AppError, ChatId, ChatOwner, Message, MessageBody, RunId, Speaker};
use convene_store::{Batch, Page, Store, StoredChat, TeamBundle};

use crate::support::{Home, Log, agent, provider, refusal, said, team, teams};

fn texts(messages: &[Message]) -> String {
    let text = |message: &Message| match &message.body {
        MessageBody::User { text, .. } => text.clone(),
        other => other.speaker().unwrap().name.clone(),
    };
    messages.iter().map(text).collect()
}

fn by(agent: &str, name: &str) -> MessageBody {
    MessageBody::Failure {
        turn: None,
        speaker: Some(Speaker {
            id: agent.into(),
            handle: agent.into(),
            name: name.into(),
            scripted: false,
        }),
        task: None,
        error: AppError::EmptyAnswer.into(),
    }
}

fn roster(store: &Store) -> [Vec<String>; 2] {
    let (agents, providers) = (store.agents().unwrap(), store.providers().unwrap());
    [
        agents.iter().map(|it| it.id.to_string()).collect(),
        providers.iter().map(|it| it.id.to_string()).collect(),
    ]
}

#[test]
fn saving_again_changes_a_thing_in_its_place_and_a_backup_keeps_the_order() {
    let home = Home::new();
    let store = home.open();
    for id in ["z", "a"] {
        store.save_provider(&provider(id)).unwrap();
        store.save_agent(&agent(id, id)).unwrap();
        store.save_team(&team(id, &[id])).unwrap();
    }
    let mut changed = provider("z");
    changed.settings.name = "本地 \0 ' \"".into();
    store.save_provider(&changed).unwrap();
    store.save_agent(&agent("z", "a")).unwrap();
    store.save_team(&team("z", &[])).unwrap();

    assert_eq!(roster(&store), [["z", "a"], ["z", "a"]]);
    assert_eq!(store.provider(&"z".into()), Ok(Some(changed)));
    assert_eq!(store.agent(&"z".into()), Ok(Some(agent("z", "a"))));
    assert_eq!(store.team(&"z".into()), Ok(Some(team("z", &[]))));
    assert_eq!(store.team(&"none".into()), Ok(None));
    store.back_up_if_due().unwrap();
    assert_eq!(home.backed_up(), [["z", "a"]]);
}

#[test]
fn what_a_team_brought_goes_when_nobody_uses_it() {
    let home = Home::new();
    let store = home.open();
    store.save_provider(&provider("mine")).unwrap();
    store.save_agent(&agent("mine", "mine")).unwrap();
    let bundle = |ids: &[&str]| TeamBundle {
        gateways: Vec::new(),
        servers: Vec::new(),
        team: team("file", ids),
        agents: ids.iter().map(|id| agent(id, id)).collect(),
        providers: ids.iter().map(|id| provider(id)).collect(),
    };
    store.save_bundle(&bundle(&["a", "b", "c"])).unwrap();
    store.save_bundle(&bundle(&["a", "b"])).unwrap();
    assert_eq!(roster(&store), [["mine", "a", "b"], ["mine", "a", "b"]]);

    store.save_team(&team("borrower", &["b"])).unwrap();
    store.delete_team(&"file".into()).unwrap();
    assert_eq!(roster(&store), [["mine", "b"], ["mine", "b"]]);
    assert_eq!(teams(&store), ["borrower"]);
}

#[test]
fn a_batch_that_does_not_continue_the_log_is_refused_whole() {
    let home = Home::new();
    let store = home.open();
    let log = Log::begin(&store, "t");
    let (events, messages) = (["a".to_owned(), "b".to_owned()], [said("m")]);
    let keyed = |after| Batch {
        key: Some("key"),
        ..log.batch(after, &events, &messages)
    };
    store.append(&keyed(0)).unwrap();

    for after in [0, 1, 3] {
        let batch = log.batch(after, &events, &messages);
        assert_eq!(refusal(store.append(&batch)), AppError::Busy);
    }
    // The key is the last thing written, so this fails halfway.
    refusal(store.append(&keyed(2)));

    assert_eq!(log.events(&store).unwrap(), events);
    assert_eq!(store.events::<String>(&log.run, 1).unwrap(), ["b"]);
    let stored = store.messages(&log.chat, Page::After(0), 9).unwrap();
    assert_eq!(texts(&stored), "m");
    assert_eq!(store.run_of_key(&log.chat, "key"), Ok(Some(log.run)));
    assert_eq!(store.run_of_key(&"other".into(), "key"), Ok(None));
}

#[test]
fn a_record_of_another_shape_is_an_error_but_no_damage() {
    let home = Home::new();
    let store = home.open();
    let log = Log::begin(&store, "t");
    store.append(&log.batch(0, &["text".into()], &[])).unwrap();
    let error = refusal(store.events::<u32>(&log.run, 0));
    assert!(matches!(error, AppError::Database { .. }), "{error:?}");
}

#[test]
fn of_two_runs_that_follow_the_same_one_the_second_is_refused() {
    let home = Home::new();
    let store = home.open();
    let first = Log::begin(&store, "t");
    let start = |run, previous| store.start_run(&Log::new("t", run).batch(0, &[], &[]), previous);
    start("second", Some(&first.run)).unwrap();
    assert_eq!(refusal(start("rival", Some(&first.run))), AppError::Busy);
    assert_eq!(refusal(start("rival", None)), AppError::Busy);

    let runs = ["t", "second"].map(RunId::from);
    assert_eq!(store.runs_of_chat(&first.chat).unwrap(), runs);
    assert_eq!(store.latest_run(&first.chat), Ok(Some("second".into())));
}

#[test]
fn conversations_are_numbered_within_their_team() {
    let home = Home::new();
    let store = home.open();
    Log::begin(&store, "a");
    Log::begin(&store, "b");
    let team = |id: &str| ChatOwner::Team { id: id.into() };
    let next = store.next_chat(&team("a")).unwrap();
    for folder in [None, Some("elsewhere".into())] {
        store
            .enter_chat(&StoredChat {
                folder,
                ..next.clone()
            })
            .unwrap();
    }
    let latest = |id| store.current_chat(&team(id)).unwrap();
    let shown = |id| latest(id).map(|it| (it.id.to_string(), it.number, it.folder));
    assert_eq!(
        shown("a"),
        Some(("team:a:2".into(), 2, Some("elsewhere".into())))
    );
    assert_eq!(shown("b"), Some(("b".into(), 1, None)));
    assert_eq!(shown("c"), None);

    store.delete_chat(&next.id).unwrap();
    assert_eq!(store.next_chat(&team("a")).unwrap().number, 3);
}

#[test]
fn messages_page_both_ways_within_their_chat() {
    let home = Home::new();
    let store = home.open();
    let (log, other) = (Log::begin(&store, "t"), Log::begin(&store, "other"));
    for text in ["a", "b", "c", "d", "e"] {
        store.append(&log.batch(0, &[], &[said(text)])).unwrap();
        store.append(&other.batch(0, &[], &[said("!")])).unwrap();
    }
    let page = |page| store.messages(&log.chat, page, 2).unwrap();
    let last = page(Page::Before(None));
    assert_eq!(texts(&last), "de");
    assert_eq!(texts(&page(Page::Before(Some(last[0].seq)))), "bc");
    assert_eq!(texts(&page(Page::Before(Some(u64::MAX)))), "de");
    assert_eq!(texts(&page(Page::After(0))), "ab");
    assert_eq!(texts(&page(Page::After(last[0].seq))), "e");
    assert_eq!(texts(&page(Page::After(u64::MAX))), "");
}

#[test]
fn deleting_takes_its_own_chats_along_and_no_others() {
    let home = Home::new();
    let store = home.open();
    let in_team = Log::begin(&store, "t");
    store.save_agent(&agent("ann", "p")).unwrap();
    let stored = store
        .next_chat(&ChatOwner::Agent { id: "ann".into() })
        .unwrap();
    store.enter_chat(&stored).unwrap();
    let chat = stored.id;
    let alone = Log::new(chat.as_str(), "alone");
    let heard = [by("ann", "1"), by("bob", "!"), by("ann", "2")];
    store.append(&in_team.batch(0, &[], &heard)).unwrap();
    let started = store.start_run(&alone.batch(0, &["e".into()], &[by("ann", "3")]), None);
    started.unwrap();

    let by_ann = |chat: Option<&ChatId>| texts(&store.said_by(&"ann".into(), chat, 2).unwrap());
    assert_eq!([by_ann(None), by_ann(Some(&in_team.chat))], ["32", "21"]);
    assert_eq!(store.latest_team_run(), Ok(Some(in_team.run.clone())));

    store.delete_agent(&"ann".into()).unwrap();
    assert_eq!(by_ann(None), "21");
    assert_eq!(alone.events(&store), Ok(vec![]));
    assert_eq!(store.runs_of_team(&"t".into()), Ok(vec![in_team.run]));

    store.delete_team(&"t".into()).unwrap();
    assert_eq!(by_ann(None), "");
    assert_eq!(store.latest_team_run(), Ok(None));
}
