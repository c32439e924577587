//! An agent that asks the user.

use convene_builtin::BuiltIn;
use convene_protocol::{Access, Choice, Question, ToolState};
use convene_tests::Gate;
use convene_translations::words;
use serde_json::{Value, json};

use crate::{
    host::{TakeTurn, TestHost, host_error, turn},
    tools::calling,
};

fn question(text: &str, options: &[(&str, &str)], multiple: bool) -> Question {
    let choice = |(label, description): &(&str, &str)| Choice {
        label: (*label).into(),
        description: (*description).into(),
    };
    Question {
        text: text.into(),
        options: options.iter().map(choice).collect(),
        multiple,
    }
}

fn which() -> Vec<(&'static str, Value)> {
    vec![("ask_user", json!({"questions": ["Which?"]}))]
}

#[tokio::test]
async fn the_model_is_told_each_answer_and_which_were_left_to_it() {
    let options = json!([{"label": "Redis", "description": "Shared"}, {"label": "Memory"}]);
    let questions = json!([
        {"question": "Which store?", "options": options, "multiple": true},
        {"question": "What limit?"},
    ]);
    let server = calling(vec![("ask_user", json!({"questions": questions}))]).await;
    let (mut turn, host) = (turn(&server.url()), TestHost::default());
    turn.permissions.questions = Access::Ask;
    host.state().answers = vec!["Redis".into(), " ".into()];
    let reply = host.take(&turn).await.unwrap();
    let expected = vec![
        question("Which store?", &[("Redis", "Shared"), ("Memory", "")], true),
        question("What limit?", &[], false),
    ];
    assert_eq!(host.state().questions, [("call-1".into(), expected)]);
    assert!(host.state().asked.is_empty());
    assert_eq!(reply.tools[0].subject, "Which store?");
    let told = &server.calls()[1].tool_results[0];
    assert!(told.contains("Which store?\nThe user answered: Redis"));
    assert!(told.contains("What limit?\nThe user answered: (The user leaves this to you"));
}

#[tokio::test]
async fn questions_are_read_however_they_are_spelt() {
    let plain = json!({"question": "Which?", "options": ["A", "B"]});
    let bare = question("Which?", &[("A", ""), ("B", "")], false);
    let rich = question("Which?", &[("A", "one"), ("2", "two")], true);
    let options = json!([{"Name": "A", "details": "one"}, {"value": 2, "desc": "two"}]);
    let mapped = question("Which?", &[("A", "one")], false);
    for (arguments, expected) in [
        (plain.clone(), &bare),
        (json!({"questions": plain}), &bare),
        (json!({"questions": json!([plain]).to_string()}), &bare),
        (json!({"questions": [plain.to_string()]}), &bare),
        (json!({"questions": "Which?", "options": ["A", "B"]}), &bare),
        (
            json!({"questions": ["Which?"], "choices": r#"["A","B","A"]"#}),
            &bare,
        ),
        (
            json!({"Questions": [{"header": "H", "text": " Which? ", "choices": options, "multi_select": "true"}]}),
            &rich,
        ),
        (
            json!({"prompt": "Which?", "options": options, "multiSelect": true}),
            &rich,
        ),
        (
            json!({"question": "Which?", "options": {"A": "one"}, "multiple": null}),
            &mapped,
        ),
    ] {
        let server = calling(vec![("ask_user", arguments.clone())]).await;
        let host = TestHost::default();
        host.text(&turn(&server.url())).await;
        let asked = host.state().questions.pop().map(|asked| asked.1);
        assert_eq!(asked, Some(vec![expected.clone()]), "{arguments}");
    }
}

#[tokio::test]
async fn what_cannot_be_asked_goes_back_to_the_model_with_the_reason() {
    for (arguments, reason) in [
        (json!({}), "Nothing was asked"),
        (json!({"questions": []}), "Nothing was asked"),
        (json!({"questions": ["Which?", {}]}), "Nothing was asked"),
        (
            json!({"question": "?", "options": [[]]}),
            "Nothing was asked",
        ),
        (json!({"questions": vec!["?"; 11]}), "at most 10"),
        (
            json!({"question": "?", "options": vec![1; 21]}),
            "at most 20",
        ),
        (json!({"question": "?".repeat(4001)}), "within 4000"),
    ] {
        let server = calling(vec![("ask_user", arguments)]).await;
        let host = TestHost::default();
        let used = host
            .take(&turn(&server.url()))
            .await
            .unwrap()
            .tools
            .remove(0);
        assert!(
            used.state == ToolState::Failed && used.output.contains(reason),
            "{used:?}"
        );
        assert!(host.state().questions.is_empty());
    }
}

#[tokio::test]
async fn an_agent_that_may_not_ask_is_not_offered_to_and_cannot() {
    let server = calling(which()).await;
    let (mut turn, host) = (turn(&server.url()), TestHost::default());
    turn.permissions.questions = Access::Deny;
    host.text(&turn).await;
    assert_eq!(server.calls()[0].tools, ["fetch_url", "web_search"]);
    assert!(host.state().questions.is_empty());
}

#[tokio::test]
async fn a_resumed_turn_asks_under_the_same_name_and_not_once_the_answer_is_stored() {
    let server = calling([which(), which()].concat()).await;
    let (turn, host) = (turn(&server.url()), TestHost::default());
    // The brief, the calls and the first outcome.
    host.state().dies_after = Some(3);
    assert_eq!(host.take(&turn).await, Err(host_error()));
    host.state().dies_after = None;
    host.text(&turn).await;
    let names = Vec::from_iter(host.state().questions.iter().map(|it| it.0.clone()));
    assert_eq!(names, ["call-1", "call-2", "call-2"]);
    assert_eq!(server.calls().len(), 2);
}

#[tokio::test]
async fn a_turn_that_waits_for_an_answer_holds_no_slot() {
    let server = calling(which()).await;
    let (runtime, gate) = (BuiltIn::new(words), Gate::default());
    let (waiting, other) = (TestHost::default(), TestHost::default());
    waiting.state().deciding = Some(gate.clone());
    let mut turn = turn(&server.url());
    turn.models[0].provider.settings.max_parallel = Some(1);
    let meanwhile = async {
        gate.reached().await;
        runtime.take_turn(&turn, &other).await
    };
    tokio::select! {
        result = runtime.take_turn(&turn, &waiting) => panic!("{result:?}"),
        result = meanwhile => assert_eq!(result.unwrap().text, "ok"),
    }
}
