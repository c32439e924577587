//! What the command line says of proof: in the plan, in a report, and of the result.

use std::fs;

use convene_protocol::{ExportFormat, Language, command::RunExport};
use serde_json::json;

use super::*;
use crate::{agent_files::open, fixture::*};

const HEADLINE: &str = "1 test fails without this change and passes with it; 1 other still passes";

#[tokio::test]
async fn the_verdict_comes_first_in_a_report_a_result_and_an_export() {
    let model = team(PYTEST, &writing(HONEST_FIX)).await;
    let stage = stage(&model, "", GREEN).await;
    let (verdict, test) = (
        format!("Verified: {HEADLINE}"),
        "tests/test_add.py::test_add",
    );
    let report = format!(
        "A  Mend it (coder): Verified\n  {HEADLINE}\n  \
         What fails without the change and passes with it\n    {test}\n"
    );
    let result = format!("\n{verdict}\n  A  Mend it (coder): Verified\n");
    let ran = stage.run(&["--yes", "--json", GOAL]).await.exits(0);
    let run = ran.tells(&report).tells(&result).json();
    stage
        .convene(&["resume", "--json"])
        .await
        .exits(0)
        .tells(&result);
    let shown = stage.convene(&["show"]).await.exits(0).prints(&report);
    assert!(shown.stdout.starts_with(&verdict), "{}", shown.stdout);

    assert_eq!(
        [&run["verdict"], &run["requests"]],
        [&json!("verified"), &json!([])]
    );
    for judged in [&run, &run["tasks"][0]] {
        assert_eq!(list(&judged["evidence"]["files"]).len(), 2);
        assert_eq!(only(&judged["evidence"]["checks"])["tests"]["passed"], 2);
        assert_eq!(proof(judged)["provingTests"], json!([test]));
    }

    let export = RunExport {
        run: run["run"].as_str().unwrap().into(),
        format: ExportFormat::Markdown,
        path: stage.path("run.md").display().to_string(),
        language: Language::En,
    };
    open(&stage).await.run_export(export).await.unwrap();
    let text = fs::read_to_string(stage.path("run.md")).unwrap();
    assert_eq!(text.lines().nth(2).unwrap(), format!("**{verdict}**"));
    assert!(text.contains(&report), "{text}");
}

#[tokio::test]
async fn a_waiting_plan_has_no_verdict_and_says_how_each_check_does_now() {
    let unchecked = json!({ "id": "C", "title": "Write", "agent": "coder", "writes": ["C.txt"] });
    let plan = vec![
        task_in("A", &["calc.py"], PYTEST),
        task_in("B", &["B.txt"], "test -f B.txt"),
        unchecked,
    ];
    let model = team_with(plan, String::new(), |_| None).await;
    for (settings, team_check, unchecked) in [
        ("", "", "Nothing would check this work"),
        (
            "checks = ['false']",
            "  ✗ false (fails already; exit code 1)\n",
            "It has no check of its own",
        ),
    ] {
        let stage = stage(&model, settings, GREEN).await;
        let checks = format!(
            "The checks, before any change\n{team_check}  ✓ pytest -q (passes already; 1 passed)\n  \
             ✗ test -f B.txt (fails until the work is done; exit code 1)\n"
        );
        let unchecked = format!("May write: C.txt\n    {unchecked}");
        let ended = stage.run(&["--json", "/plan Mend add"]).await.exits(3);
        let run = ended.json();
        for absent in [
            &run["verdict"],
            &run["evidence"],
            &run["tasks"][0]["evidence"],
        ] {
            assert_eq!(absent, &json!(null));
        }
        for text in [ended.stderr, stage.convene(&["show"]).await.stdout] {
            assert!(
                text.contains(&checks) && text.contains(&unchecked),
                "{text}"
            );
            assert_eq!(text.contains("“setup”"), !settings.is_empty(), "{text}");
        }
    }
}

#[tokio::test]
async fn a_team_file_with_no_checks_is_told_the_projects_usual_ones() {
    const LINE: &str = r#"checks = ["python3 -m pytest"]"#;
    let model = script::model(|_| None).await;
    for (settings, files, is_told) in [("", GREEN, true), (LINE, GREEN, false), ("", &[], false)] {
        let stage = stage(&model, settings, files).await;
        let told = stage.run(&["@coder hello"]).await.exits(0).stderr;
        assert_eq!(told.contains("This team has no checks"), is_told, "{told}");
        assert_eq!(
            told.contains(&format!("team.toml:\n  {LINE}")),
            is_told,
            "{told}"
        );
    }
}
