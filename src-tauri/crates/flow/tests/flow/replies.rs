use convene_flow::reply::{self, Found, Marker};
use convene_protocol::TeamReport;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::properties::seeded;

fn report(text: &str) -> Option<TeamReport> {
    match reply::read(text, Some(Marker::Report), false).found {
        Found::Object(object) => reply::report(&object, &"T-1".into(), &"a".into(), 1).ok(),
        _ => None,
    }
}

#[test]
fn replies_as_models_write_them_read_as_stated() {
    let file: Value = serde_json::from_str(include_str!("reports.json")).unwrap();
    let cases = file["cases"].as_array().unwrap();
    assert!(cases.len() > 20);
    for case in cases {
        let read = json!(report(case["reply"].as_str().unwrap()));
        assert_eq!(read["status"], case["status"], "{}", case["name"]);
        if let Some(result) = case.get("result") {
            assert_eq!(&read["result"], result, "{}", case["name"]);
        }
    }
}

#[test]
fn the_app_fills_in_missing_ids() {
    let read = report(r#"REPORT: {"status": "done"}"#).unwrap();
    assert_eq!(
        [
            read.report_id.as_str(),
            read.task_id.as_str(),
            read.agent_id.as_str()
        ],
        ["T-1:a:run-1", "T-1", "a"]
    );
}

#[test]
fn the_words_leave_out_the_reasoning_and_the_object() {
    for text in [
        "<think>Hm.</think>Done.\n\nREPORT: {\"status\": \"done\"}",
        "Done.\n**REPORT:**\n```json\n{\"status\": \"done\"}\n```",
        "Done.\n```json\nREPORT: {\"status\": \"done\"}\n```",
    ] {
        assert_eq!(
            reply::read(text, Some(Marker::Report), false).words,
            "Done.",
            "{text}"
        );
    }
}

#[test]
fn deep_nesting_and_endless_markers_are_refused() {
    for text in [
        format!("REPORT: {}", "{\"a\":".repeat(100_000)),
        "REPORT: {\n".repeat(100_000),
    ] {
        assert_eq!(report(&text), None);
    }
}

/// Going over the blanks again for each tag would take hours.
#[test]
fn a_reply_of_blanks_and_tags_is_read_in_one_pass() {
    let (blanks, tags) = (" ".repeat(1_000_000), "<think>".repeat(200_000));
    let text = format!("{blanks}So: {tags}\nREPORT: {{\"status\": \"done\"}}");
    assert!(report(&text).is_some());
}

/// Text that is rich in what the reader looks for.
fn noise() -> impl Strategy<Value = String> {
    let tokens = vec![
        "REPORT", ":", "：", "{", "}", "｛", "[", "]", "\"", "“", "”", "'", "\\", "```", "json",
        "<think>", "</think>", "//", "/*", "*", "\n", " ", ",", "status", "done", "好",
    ];
    let piece = prop_oneof![8 => prop::sample::select(tokens).prop_map(str::to_owned), 1 => any::<char>().prop_map(String::from)];
    prop::collection::vec(piece, 0..60).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn the_words_of_any_text_are_no_more_than_the_text(text in noise(), bare: bool) {
        let words = reply::read(&text, Some(Marker::Report), bare).words;
        let visible = |text: &str| text.chars().filter(|c| !c.is_whitespace()).count();
        prop_assert!(visible(&words) <= visible(&text));
    }

    #[test]
    fn a_valid_report_reads_back_whatever_its_strings_hold(said in noise(), pretty: bool) {
        let object = json!({"status": "partial", "result": [format!("<{said}>")]});
        let written = if pretty { format!("```json\n{object:#}\n```") } else { object.to_string() };
        let read = json!(report(&format!("Here it is.\nREPORT: {written}\nThanks.")));
        prop_assert_eq!([&read["status"], &read["result"]], [&object["status"], &object["result"]]);
    }

    #[test]
    fn a_report_that_is_cut_off_is_never_read(said in "[a-z {}\\[\\]]{0,20}", cut: prop::sample::Index) {
        let text = format!("REPORT: {}", json!({"status": "done", "z": [said]}));
        prop_assert_eq!(report(&text[..cut.index(text.len())]), None);
    }
}
