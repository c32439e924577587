//! A server, the browser and pictures.

use std::{collections::HashSet, process::Command, time::Duration};

use convene_tests::Gate;

use super::*;
use crate::support::process::soon;

const DESIGNER: &str = r#"sees_images = true

[[agents]]
id = "designer"
role = "designer"
models = ["local/scripted"]
sees_images = true"#;
const PAGE: &str = "<h1></h1><script src=app.js></script>";
const BROKEN: &str = "document.querySelector('h2').textContent = 'Hello';\n";
const ADDRESS: &str = "http://localhost:8123/";

#[tokio::test]
async fn a_console_error_is_found_and_the_mended_page_goes_to_the_designer() {
    let model = script::model(|call| {
        let steps = match (call.kind.as_str(), call.task.as_deref()) {
            ("merge", _) => {
                return Some(script::tasks(&[task(
                    "A",
                    &[],
                    &["app.js"],
                    "grep -q h1 app.js",
                )]));
            }
            ("execute", _) => vec![
                serve("python3 -m http.server 8123"),
                open(ADDRESS),
                browser("screenshot"),
                write("app.js", &BROKEN.replace("h2", "h1")),
            ],
            ("review", _) if call.brief.contains("Your earlier findings") => {
                return take(&[open(ADDRESS)], call);
            }
            ("review", _) => {
                return Some(Answer::text(
                    r#"REVIEW: {"findings": [{"severity": "major", "text": "Be warmer"}]}"#,
                ));
            }
            ("fix", _) => vec![write(
                "app.js",
                &BROKEN.replace("h2", "h1").replace("Hello", "Welcome"),
            )],
            _ => return None,
        };
        take(&steps, call).or(Some(script::done("The page greets")))
    })
    .await;
    let stage = project(
        &model,
        DESIGNER,
        &[("index.html", PAGE), ("app.js", BROKEN)],
    )
    .await;
    let ran = stage.approve_and_apply().await.exits(0);

    let work = last(&model, "execute");
    has(&work.tool_results[0], "Process 1 is running");
    has(
        &work.tool_results[1],
        "error: Uncaught TypeError: Cannot set properties of null",
    );
    assert_eq!(work.images.len(), 1);
    has(&last(&model, "fix").brief, "Be warmer");
    // The task's server has outlasted two of its turns.
    let review = last(&model, "review");
    has(&review.tool_results[0], "heading \"Welcome\"");
    let pictures = [&work.images[0], &review.images[0], &review.images[1]];
    assert_eq!(HashSet::from(pictures).len(), 3);

    let evidence = &ran.json()["tasks"][0]["evidence"];
    let screenshot = crate::fixture::only(&evidence["screenshots"]);
    assert_eq!(
        (&screenshot["image"]["name"], &screenshot["consoleErrors"]),
        (&json!(ADDRESS), &json!(0))
    );
    assert_eq!(
        evidence["designReview"],
        json!({"type": "done", "reviewer": "designer", "findings": []})
    );
    assert!(
        stage
            .path("data/images")
            .join(screenshot["image"]["id"].as_str().unwrap())
            .exists()
    );
}

#[tokio::test]
async fn a_server_ends_with_its_task_and_with_convene() {
    let mark = format!("sleep 600.{}", std::process::id());
    let is_alive = || {
        Command::new("pgrep")
            .args(["-f", &mark])
            .output()
            .unwrap()
            .status
            .success()
    };
    let gone = async || {
        while is_alive() {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    let gates = [(); 3].map(|()| Gate::default());
    let (own, line) = (gates.clone(), format!("echo up; {mark}"));
    let model =
        script::model(
            move |call| match (call.kind.as_str(), call.task.as_deref(), call.step) {
                ("merge", ..) => Some(script::tasks(&[
                    script::task("A", &[]),
                    script::task("B", &["A"]),
                ])),
                ("execute", Some("A"), 0) => take(&[serve(&line)], call),
                ("execute", Some("A"), 1) => {
                    Some(Answer::tool("write_file", write("A.txt", "right").1).after(&own[0]))
                }
                ("execute", Some("B"), 0) => {
                    take(&[serve(&line)], call).map(|it| it.after(&own[1]))
                }
                ("execute", Some("B"), _) => Some(script::done("Never").after(&own[2])),
                _ => None,
            },
        )
        .await;
    let stage = project(&model, "", &[]).await;
    let process = stage.start_run(&["--yes", script::GOAL]);
    soon("the first server", gates[0].reached()).await;
    assert!(is_alive());
    gates[0].open();
    soon("the second task", gates[1].reached()).await;
    soon("the first server's end", gone()).await;
    gates[1].open();
    soon("the second server", gates[2].reached()).await;
    assert!(is_alive());
    process.signal("KILL");
    soon("the second server's end", gone()).await;
}

#[tokio::test]
async fn a_picture_file_is_shown_to_a_model_that_sees_and_named_to_one_that_does_not() {
    let steps = vec![
        ("read_file", json!({"path": "a.png"})),
        write("A.txt", "right"),
    ];
    for (coder, images, said) in [
        ("sees_images = true", 1, "follows"),
        ("", 0, "cannot be shown"),
    ] {
        let model = doing(vec![(script::task("A", &[]), steps.clone())]).await;
        let stage = project(&model, coder, &[]).await;
        std::fs::write(
            stage.project.join("a.png"),
            include_bytes!("../../../docs/screenshot.png"),
        )
        .unwrap();
        stage.verified().await;
        let work = last(&model, "execute");
        has(&work.tool_results[0], said);
        assert_eq!(work.images.len(), images);
    }
}

#[tokio::test]
async fn the_same_click_is_no_loop_while_the_page_changes() {
    let page = "<button onclick='this.textContent++'>0</button>";
    let click = ("browser", json!({"action": "click", "target": "button"}));
    let steps = [
        vec![open("a.html")],
        vec![click; 6],
        vec![write("A.txt", "right")],
    ]
    .concat();
    let model = doing(vec![(script::task("A", &[]), steps)]).await;
    project(&model, "", &[("a.html", page)])
        .await
        .verified()
        .await;
    has(&last(&model, "execute").tool_results[6], "button \"6\"");
}
