//! Threads, roundtables, talk between agents, rules, attachments, templates and line-ups.

use crate::desk::*;

/// The signature of a PNG file.
const IMAGE: &str = "iVBORw0KGgo=";

fn message(chat: &ChatId, text: &str) -> ChatSend {
    ChatSend {
        chat: chat.clone(),
        message: text.into(),
        thread: None,
        files: Vec::new(),
        roundtable: None,
    }
}

fn upload(name: &str, base64: &str) -> Upload {
    Upload {
        name: name.into(),
        base64: base64.into(),
    }
}

#[tokio::test]
async fn a_task_asks_a_teammate_and_a_restart_meanwhile_asks_nothing_twice() {
    let gate = Gate::default();
    let held = gate.clone();
    let ask = (
        "ask_agent",
        json!({"agent": "scout", "question": "Which word?"}),
    );
    let mut desk = Desk::new(move |call| match call.kind.as_str() {
        "execute" => Some(using(call, &[ask.clone(), writing("A.txt", "right")])),
        "ask" => Some(Answer::text("The word is right.").after(&held)),
        _ => None,
    })
    .await;
    desk.hire("Scout", Role::Researcher).await;
    desk.set(|team| team.max_parallel = 1).await;
    let run = desk.start().await;
    soon("the question", gate.reached()).await;
    desk.reopen().await;
    gate.open();

    let view = desk.resume(&run).await;
    ends(&view, Outcome::Done);
    assert_eq!(desk.tool_results("execute")[0], "The word is right.");
    assert_eq!(desk.calls("execute").len(), 3);
    let asked = desk.calls("ask").pop().unwrap();
    assert!(
        !asked
            .tools
            .iter()
            .any(|tool| tool == "write_file" || tool == "run_command")
    );
    let is_aside = |message: &&MessageBody| matches!(message, MessageBody::Aside { .. });
    assert_eq!(
        desk.history(&view.chat)
            .await
            .iter()
            .filter(is_aside)
            .count(),
        2
    );
    assert!(view.members.iter().all(|member| member.usage.total() > 0));
}

#[tokio::test]
async fn a_message_wakes_an_idle_teammate_whose_answer_reaches_the_sender_at_its_next_step() {
    let gate = Gate::default();
    let held = gate.clone();
    let send = |to, content| Answer::tool("message_send", json!({"to": to, "content": content}));
    let desk = Desk::new(
        move |call| match (call.model.as_str(), call.kind.as_str(), call.step) {
            ("coder", "execute", 0) => Some(send("lead", "Which word?")),
            ("coder", "execute", 1) => Some(
                Answer::tool("write_file", json!({"path": "A.txt", "content": "right"}))
                    .after(&held),
            ),
            ("lead", "chat", 0) => Some(send("coder", "Write right.")),
            ("lead", "chat", _) => {
                held.open();
                Some(Answer::text("I have answered."))
            }
            _ => None,
        },
    )
    .await;
    ends(&desk.work().await, Outcome::Done);
    has(&desk.briefs("chat")[0], "Which word?");
    let messages = desk.calls("execute").pop().unwrap().messages;
    assert!(
        matches!(&messages[..], [only] if only.ends_with("Write right.")),
        "{messages:?}"
    );
}

#[tokio::test]
async fn a_roundtable_has_a_time_limit_keeps_each_session_and_becomes_a_plan() {
    let never = Gate::default();
    let mut desk = Desk::new(move |call| {
        let view = Answer::text(format!("The view of {}", call.model));
        (call.kind == "roundtable").then(|| match call.model.as_str() {
            "slow" => view.after(&never),
            _ => view,
        })
    })
    .await;
    desk.hire("Slow", Role::Oracle).await;
    let hurried = RoundtableSettings {
        round_seconds: 1,
        ..Default::default()
    };
    let request = ChatSend {
        roundtable: Some(hurried),
        ..message(&desk.chat().await, "/roundtable @slow Tabs")
    };
    let view = desk.wait(&desk.chat_send(request).await.unwrap()).await;
    ends(&view, Outcome::Incomplete);
    let out_of_time = Some(AppError::OutOfTime { seconds: 1 }.into());
    assert!(
        matches!(&desk.history(&view.chat).await[1], MessageBody::View { error, .. } if *error == out_of_time)
    );

    let view = desk.ask("/roundtable @coder Tabs").await;
    let session =
        desk.history(&view.chat)
            .await
            .into_iter()
            .rev()
            .find_map(|message| match message {
                MessageBody::View {
                    session, round: 2, ..
                } => Some(session),
                _ => None,
            });
    let entries = desk
        .session_history(SessionHistory {
            session: session.unwrap(),
        })
        .await
        .unwrap();
    use SessionEntry::{Answered, Sent};
    assert!(
        matches!(&entries[..], [Sent { .. }, Answered { text }, Sent { .. }, Answered { .. }] if text == "The view of coder")
    );

    let adopt = RunAdopt { run: view.id };
    let planned = desk
        .wait(&desk.run_adopt(adopt.clone()).await.unwrap())
        .await;
    assert_eq!(planned.status.need, Some(Need::Approval));
    has(&planned.context.goal, SUMMARY);
    refused(desk.run_adopt(adopt).await, AppError::Superseded);
}

#[tokio::test]
async fn an_answer_to_a_message_in_a_thread_joins_that_thread() {
    let desk = Desk::new(|_| None).await;
    let chat = desk.ask(GOAL).await.chat;
    let page = || {
        desk.chat_history(ChatHistory {
            chat: chat.clone(),
            after: None,
            before: None,
            limit: 100,
        })
    };
    let opinion = page().await.unwrap()[1].seq;
    let mut answered = opinion;
    for _ in 0..2 {
        let run = desk
            .chat_send(ChatSend {
                thread: Some(answered),
                ..message(&desk.chat().await, "Why?")
            })
            .await;
        desk.wait(&run.unwrap()).await;
        let reply = page().await.unwrap().pop().unwrap();
        assert!(
            matches!(reply.body, MessageBody::Reply { thread, speaker, .. } if thread == Some(opinion) && speaker.name == "Coder")
        );
        answered = reply.seq;
    }
    has(&desk.briefs("chat")[0], "> One file should do.");
    let nowhere = ChatSend {
        thread: Some(9_999),
        ..message(&desk.chat().await, "Why?")
    };
    refused(desk.chat_send(nowhere).await, AppError::MessageNotFound);
}

#[tokio::test]
async fn the_projects_rules_reach_every_call_word_for_word_and_ignored_ones_only_when_named() {
    for is_named in [false, true] {
        let mut desk = Desk::new(|_| None).await;
        desk.sh("echo 'Write  *French*.' > AGENTS.md; mkdir -p .docs .cursor/rules; echo 不要改接口 > .docs/api.md
                 echo 'Use tabs.' > .cursor/rules/style.md; echo .docs > .gitignore");
        if is_named {
            desk.set(|team| team.rule_paths[1] = ".docs/".into()).await;
        }
        ends(&desk.work().await, Outcome::Done);
        for call in desk.model.calls() {
            has(&call.system, "Write  *French*.");
            has(&call.system, "Use tabs.");
            assert_eq!(call.system.contains("不要改接口"), is_named);
        }
    }
}

#[tokio::test]
async fn attachments_reach_the_team_as_text_or_by_the_interpreter_and_a_bad_one_sends_nothing() {
    let mut desk =
        Desk::new(|call| (call.kind == "describe").then(|| Answer::text("A red 429"))).await;
    desk.hire("Eyes", Role::Interpreter).await;
    let chat = desk.chat().await;
    let sending = |files| {
        desk.chat_send(ChatSend {
            files,
            ..message(&chat, "@coder look")
        })
    };

    let binary = vec![upload("bug.png", IMAGE), upload("a.bin", "AAECAwAAAAA=")];
    refused(
        sending(binary).await,
        DocumentError::Binary {
            name: "a.bin".into(),
        },
    );
    refused(
        sending(vec![upload("bug.png", IMAGE); 11]).await,
        DocumentError::TooMany { limit: 10 },
    );
    assert!(desk.model.calls().is_empty() && !desk.stage.path("data/images").exists());

    let run = sending(vec![
        upload("bug.png", IMAGE),
        upload("log.txt", "VG9vIG1hbnk="),
    ])
    .await;
    let chat = desk.wait(&run.unwrap()).await.chat;
    has(&desk.calls("describe")[0].body.to_string(), IMAGE);
    let seen = &desk.calls("chat")[0];
    has(&seen.brief, "A red 429");
    has(&seen.brief, "Too many");
    assert!(!seen.body.to_string().contains(IMAGE));

    let MessageBody::User {
        mut attachments, ..
    } = desk.history(&chat).await.remove(0)
    else {
        panic!("the user spoke first");
    };
    let show = ChatImage {
        image: attachments.remove(0),
    };
    assert_eq!(
        desk.chat_image(show.clone()).await,
        Ok(format!("data:image/png;base64,{IMAGE}"))
    );
    desk.team_delete(TeamDelete { id: desk.id() })
        .await
        .unwrap();
    refused(
        desk.chat_image(show).await,
        DocumentError::ImageGone {
            name: "bug.png".into(),
        },
    );
}

#[tokio::test]
async fn a_confirmed_line_up_changes_the_team_and_puts_the_goal_to_it() {
    let desk = Desk::new(|call| {
        let proposes = call.kind == "steer" && call.brief.contains("lineUp");
        proposes
            .then(|| Answer::text(r#"We need a designer. NEXT: {"lineUp": ["coder", "artist"]}"#))
    })
    .await;
    agent(&desk, &desk.provider, "Artist", Role::Designer).await;
    let run = desk.ask(GOAL).await.id;
    assert_eq!(desk.bound().await.members.len(), 2);

    let view = desk
        .wait(&desk.run_line_up(RunLineUp { run }).await.unwrap())
        .await;
    assert_eq!(
        Vec::from_iter(view.members.iter().map(|member| member.name.as_str())),
        ["Lead", "Coder", "Artist"]
    );
    assert_eq!(
        (view.context.goal.as_str(), view.status.need),
        (GOAL, Some(Need::Approval))
    );
}

#[tokio::test]
async fn a_template_makes_a_team_of_its_roles_or_nothing_at_all() {
    let desk = Desk::new(|_| None).await;
    let request = TeamFromTemplate {
        template: Template::Specialists,
        name: "专家".into(),
        folder: None,
        like: desk.member("coder").await.settings,
        language: Language::Zh,
    };
    let agents = async || desk.workspace(GetWorkspace {}).await.unwrap().agents;
    let nameless = TeamFromTemplate {
        name: " ".into(),
        ..request.clone()
    };
    refused(
        desk.team_from_template(nameless).await,
        AppError::NameMissing,
    );
    assert_eq!(agents().await.len(), 2);

    let team = desk.team_from_template(request).await.unwrap();
    let made: Vec<_> = agents()
        .await
        .into_iter()
        .skip(2)
        .map(|card| card.agent)
        .collect();
    assert_eq!(
        Vec::from_iter(made.iter().map(|agent| agent.settings.role)),
        Template::Specialists.roles()
    );
    assert_eq!(
        (&made[0].id, made[0].settings.permissions.write),
        (&team.controller_id, Access::Deny)
    );
    assert_eq!(
        (
            made[4].settings.name.as_str(),
            made[4].settings.models.len()
        ),
        ("设计师", 1)
    );
}

#[tokio::test]
async fn compact_puts_notes_in_the_place_of_a_long_history() {
    let desk = Desk::new(|call| match call.kind.as_str() {
        "chat" => Some(Answer::text("Long-winded. ".repeat(2_000))),
        "compact" => Some(Answer::text("We spoke of ports.")),
        _ => None,
    })
    .await;
    for message in [
        "@coder Which port?",
        "@coder Why?",
        "/compact",
        "@coder So?",
    ] {
        ends(&desk.ask(message).await, Outcome::Answered);
    }
    assert_eq!(desk.calls("compact").len(), 1);
    let sent = Vec::from_iter(desk.calls("chat").iter().map(|call| call.body.to_string()));
    has(&sent[2], "We spoke of ports.");
    assert!(sent[2].len() < sent[1].len());
    assert!(
        desk.has_noticed(Notice::Compacted {
            agent: "Coder".into()
        })
        .await
    );
}
