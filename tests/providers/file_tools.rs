//! What the file tools and commands forgive, and what they refuse rather than guess.

use serde_json::{Value, json};

use crate::{
    host::{Desk, TestHost},
    tools::calling,
};

async fn results(desk: &Desk, calls: Vec<(&'static str, Value)>) -> Vec<String> {
    let server = calling(calls).await;
    TestHost::default().text(&desk.turn(&server.url())).await;
    server.calls()[1].tool_results.clone()
}

#[track_caller]
fn has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in {text:?}");
}

#[tokio::test]
async fn an_edit_forgives_a_near_miss_in_one_place_and_says_so() {
    // The file, `old`, `new`, and the file afterwards.
    let cases = [
        (
            "f {\n\treturn 1\n}\n",
            "    return 1",
            "    return 2",
            "f {\n\treturn 2\n}\n",
        ),
        (
            "x = 1\n    \ny = 2\n",
            "x = 1\n\ny = 2",
            "x = 3\n\ny = 2",
            "x = 3\n    \ny = 2\n",
        ),
        (
            "A price:\u{a0}ten.\n",
            "price: ten",
            "price: two",
            "A price: two.\n",
        ),
        ("if a:\n\t\tx\n", "\tx", "\tx\n\ty", "if a:\n\t\tx\n\t\ty\n"),
        ("\u{feff}\ta\n", "  a", "  b", "\u{feff}\tb\n"),
        (
            "a  b  \r\nc\nd\n",
            "a b\nc\nd",
            "a b\nC\nd",
            "a  b  \r\nC\nd\n",
        ),
        (
            "a\r\nb\nc\r\nd\ne\n",
            "b\nc\nd",
            "b\nC\nd",
            "a\r\nb\nC\nd\ne\n",
        ),
        (
            "if a:\r\n\tb  \r\n\t\tc\r\nd\r\n",
            "  b\n    c\n",
            "    c\n  b\n",
            "if a:\r\n\t\tc\r\n\tb  \r\nd\r\n",
        ),
        ("a\n\tgone\nb\n", "  gone\n", "", "a\nb\n"),
    ];
    for (before, old, new, after) in cases {
        let desk = Desk::with(&[("a", before)]).await;
        let edit = json!({"path": "a", "old": old, "new": new});
        let said = results(&desk, vec![("edit_file", edit)]).await;
        has(&said[0], "The file differed from `old`");
        assert_eq!(desk.file("a").unwrap(), after);
    }
}

#[tokio::test]
async fn an_edit_that_could_mean_two_things_changes_nothing() {
    const FILE: &str = "one\n\tx = 1\ntwo\n\tx = 1\n\tif y:\nsay “hi”\n";
    let cases = [
        (
            json!({"old": "x = 1", "new": "z"}),
            "more than once, at lines 2, 4",
        ),
        (
            json!({"old": "  x  = 1", "new": "z", "all": true}),
            "like the text at lines 2, 4",
        ),
        (
            json!({"old": "  if y:", "new": "  if y:\n    z"}),
            "indented otherwise at line 5",
        ),
        (json!({"old": "1\tone", "new": "z"}), "without line numbers"),
        (json!({"old": "one"}), "give either"),
        (json!({"old": "   ", "new": "z"}), "not in the file"),
        (
            json!({"old": "say \"hi\"", "new": "z"}),
            "differs from line 6 in the kind of its quotes",
        ),
        (
            json!({"old": "one", "new": "", "edits": [{"old": "two", "new": ""}]}),
            "give either",
        ),
        (
            json!({"old": "one", "old_string": "two", "new": ""}),
            "`old` is given twice",
        ),
        (
            json!({"edits": [{"old": "one", "new": "1"}, {"old": "six", "new": "6"}]}),
            "In edit 2",
        ),
        (
            json!({"edits": [{"old": "one", "new": "1", "line": 1}]}),
            "no argument `line`",
        ),
    ];
    let desk = Desk::with(&[("a", FILE)]).await;
    let call = |(arguments, _): &(Value, &str)| {
        let mut arguments = arguments.clone();
        arguments["path"] = json!("a");
        ("edit_file", arguments)
    };
    let said = results(&desk, cases.iter().map(call).collect()).await;
    for (said, (_, expected)) in said.iter().zip(cases) {
        has(said, expected);
    }
    assert_eq!(desk.file("a").unwrap(), FILE);
}

#[tokio::test]
async fn one_edit_replaces_all_places_or_makes_several_changes() {
    let desk = Desk::with(&[("a", "x\r\ny\r\nx\r\n"), ("b", "x\ny\nx\n")]).await;
    let edits = json!([{"old": "y", "new": "x"}, {"old": "x\n", "new": "z\n", "all": true}]);
    let calls = vec![
        (
            "edit_file",
            json!({"path": "a", "old": "x", "new": "1\n2", "all": "true"}),
        ),
        (
            "edit_file",
            json!({"path": "b", "old": "", "new": "", "edits": edits.to_string()}),
        ),
    ];
    assert_eq!(results(&desk, calls).await[0], "Edited a at lines 1, 3.");
    assert_eq!(desk.file("a").unwrap(), "1\r\n2\r\ny\r\n1\r\n2\r\n");
    assert_eq!(desk.file("b").unwrap(), "z\nz\nz\n");
}

#[tokio::test]
async fn a_call_with_one_plain_meaning_runs_however_it_is_spelt() {
    let desk = Desk::with(&[("a", "red\n")]).await;
    let calls = vec![
        (
            "edit_file",
            json!({"file_path": "a", "old_string": "red", "new_string": "blue"}),
        ),
        ("read_file<|channel|>commentary", json!({"path": "a"})),
        ("write_file", json!({"path": "p.json", "content": {"a": 1}})),
        (
            "write_file",
            json!({"path": "a", "content": "more", "append": true}),
        ),
    ];
    let said = results(&desk, calls).await;
    assert_eq!(said[1], "1\tblue\n");
    has(&said[3], "no argument `append`");
    assert_eq!(desk.file("a").unwrap(), "blue\n");
    assert_eq!(desk.file("p.json").unwrap(), "{\n  \"a\": 1\n}\n");
}

#[tokio::test]
async fn a_rewrite_keeps_the_byte_order_mark_and_loses_nothing_to_a_comment() {
    let code = "def f():\n    return 1\n".repeat(20);
    let desk = Desk::with(&[("a.ps1", "\u{feff}old\n"), ("a.py", &code), ("b.py", &code)]).await;
    let write = |path, content| ("write_file", json!({"path": path, "content": content}));
    let elisions = [
        "# ... rest of the code unchanged ...",
        "  // existing code …",
        "/* The rest of the file stays the same */",
        "... (remaining functions) ...",
        "# ……其余代码不变",
        "// ...",
        "/* ... other methods ... */",
        "# unchanged",
    ];
    let mut calls = Vec::from_iter(elisions.map(|it| write("a.py", format!("def g():\n{it}\n"))));
    let honest = "# Wait for the remaining jobs...\n[...existing, a]\n...previous, ...b\nprint('existing...')\n...\n";
    calls.extend([write("a.ps1", "thé\n".into()), write("b.py", honest.into())]);
    let said = results(&desk, calls).await;
    has(&said[said.len() - 1], "It had 40 lines, and now has 5.");
    for said in &said[..elisions.len()] {
        has(said, "would take the place of the lines");
    }
    assert_eq!(desk.file("a.py").unwrap(), code);
    assert_eq!(desk.file("a.ps1").unwrap(), "\u{feff}thé\n");
    assert_eq!(desk.file("b.py").unwrap(), honest);
}

#[tokio::test]
async fn a_long_line_is_read_in_parts_and_searched_where_it_matches() {
    let long = format!("{}needle{}", "好".repeat(3000), "x".repeat(500));
    let desk = Desk::with(&[("a", &format!("short\n{long}\nend"))]).await;
    let read = |column| {
        (
            "read_file",
            json!({"path": "a", "first_line": 2, "column": column}),
        )
    };
    let search = ("search", json!({"pattern": "needle"}));
    let said = results(&desk, vec![read(1), read(7999), read(99_999), search]).await;
    let note = "[This line goes on: read first_line 2 with column 7999.]";
    assert_eq!(said[0], format!("2\t{}{note}\n3\tend", &long[..7998]));
    assert_eq!(said[1], format!("2\t{}\n3\tend", &long[7998..]));
    assert_eq!(said[2], "2\t\n3\tend");
    has(&said[3], "好needlex");
    assert!(said[3].starts_with("a:2:…好") && said[3].len() < 400);
}

#[tokio::test]
async fn a_search_takes_a_glob_a_case_switch_and_context() {
    let files = [
        ("a.rs", "1\n2\nFind\n4\n5\n"),
        ("app/[id]/page.tsx", "find\n"),
    ];
    let calls = vec![
        ("search", json!({"pattern": "find"})),
        (
            "search",
            json!({"pattern": "find", "glob": "*.rs", "ignore_case": true, "context": 1}),
        ),
        ("list_files", json!({"glob": "app/[id]/*"})),
        ("list_files", json!({"glob": "[ab].rs"})),
    ];
    let expected = [
        "app/[id]/page.tsx:1:find",
        "a.rs-2-2\na.rs:3:Find\na.rs-4-4",
        "app/[id]/page.tsx",
        "a.rs",
    ];
    assert_eq!(results(&Desk::with(&files).await, calls).await, expected);
}

#[tokio::test]
async fn a_command_has_a_folder_and_a_time_limit_and_waits_for_no_editor() {
    let desk = Desk::with(&[("a", "top"), ("it's here/a", "inner")]).await;
    let commit = "echo y >> a; git -c user.name=t -c user.email=t@example.invalid -c core.editor='sleep 600 #' commit -a";
    let calls = vec![
        (
            "run_command",
            json!({"command": "true; cat a", "cwd": "it's here"}),
        ),
        (
            "run_command",
            json!({"command": "true; cat a", "cwd": "nowhere"}),
        ),
        (
            "run_command",
            json!({"command": "sleep 600", "timeout_seconds": 1}),
        ),
        ("run_command", json!({"command": commit})),
    ];
    let said = results(&desk, calls).await;
    assert_eq!(said[0], "Exit code 0\ninner");
    assert!(
        said[1].contains("nowhere") && !said[1].contains("top"),
        "{}",
        said[1]
    );
    has(&said[2], "Timed out after 1 seconds");
    has(&said[3], "empty commit message");
}

#[tokio::test]
async fn clipped_output_can_be_paged_and_searched_without_its_secrets() {
    let desk = Desk::with(&[(".env", "PIN=PLANTED\n")]).await;
    let calls = vec![
        (
            "run_command",
            json!({"command": "seq 9000; cat .env; seq 9002 20000"}),
        ),
        (
            "read_file",
            json!({"path": "output:1", "first_line": 9000, "lines": 2}),
        ),
        (
            "search",
            json!({"pattern": "^9999$|PLANTED", "path": "output:1"}),
        ),
        ("read_file", json!({"path": "output:2"})),
    ];
    let said = results(&desk, calls).await;
    has(
        &said[0],
        "All of it is kept: give read_file or search the path output:1",
    );
    assert!(!said[0].contains("\n9999\n"));
    has(&said[1], "9000\t9000\n9001\tPIN=[secret:");
    assert_eq!(said[2], "output:1:9999:9999");
    has(&said[3], "no longer kept");
}

#[tokio::test]
async fn an_edit_that_would_make_a_file_too_large_is_refused() {
    let desk = Desk::with(&[("a", &",".repeat(50_000)), ("b", &",".repeat(200_000))]).await;
    let edit = |path, new: &str| {
        (
            "edit_file",
            json!({"path": path, "old": ",", "new": new, "all": true}),
        )
    };
    for said in results(&desk, vec![edit("a", &"x".repeat(400)), edit("b", "x")]).await {
        has(&said, "an edit can change 100000 places");
    }
}

#[tokio::test]
async fn line_numbers_that_were_read_are_not_written_back() {
    let desk = Desk::with(&[("a.py", "a = 1\nb = 2\n"), ("ids.txt", "1\tAda\n")]).await;
    let write = |path, content| ("write_file", json!({"path": path, "content": content}));
    let calls = vec![
        write("a.py", "1\ta = 1\n2\tb = 2\n3\tc = 3\n"),
        write("ids.txt", "1\tAda\n2\tBo\n"),
    ];
    has(&results(&desk, calls).await[0], "Leave those out");
    assert_eq!(desk.file("a.py").unwrap(), "a = 1\nb = 2\n");
    assert_eq!(desk.file("ids.txt").unwrap(), "1\tAda\n2\tBo\n");
}
