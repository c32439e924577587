//! Documents in a result, and the export of a whole conversation.

use std::fs;

use serde_json::Value;

use crate::desk::*;

async fn delivering(files: &'static [(&str, &str)]) -> (Desk, RunView) {
    let writes = Vec::from_iter(files.iter().map(|(path, text)| writing(path, text)));
    let plan = [scoped("A", &["out/**"], &[])];
    let desk = Desk::planning(&plan, move |call| {
        works_on(call, "A").then(|| using(call, &writes))
    })
    .await;
    let view = desk.work().await;
    (desk, view)
}

async fn export(desk: &Desk, chat: &ChatId, format: ExportFormat) -> String {
    let path = desk.stage.path("export");
    let request = ChatExport {
        chat: chat.clone(),
        format,
        path: path.display().to_string(),
        language: Language::En,
    };
    desk.chat_export(request).await.expect("it is written");
    fs::read_to_string(path).expect("it is text")
}

#[tokio::test]
async fn a_table_is_read_as_spreadsheets_save_it() {
    const FILES: &[(&str, &str)] = &[
        (
            "out/plain.csv",
            "名称,Price\n\"Tea, \"\"green\"\"\",\"1,5\"\n",
        ),
        (
            "out/excel.CSV",
            "\u{feff}名称;Price\r\n\"Tea, \"\"green\"\"\";1,5\r\n\r\n",
        ),
        ("out/tabs.tsv", "名称\tPrice\n\"Tea, \"\"green\"\"\"\t1,5"),
    ];
    let (desk, view) = delivering(FILES).await;
    for (path, _) in FILES {
        let document = desk.run_document(RunDocument {
            run: view.id.clone(),
            path: (*path).into(),
        });
        let rows = document.await.unwrap().table.unwrap().rows;
        assert_eq!(
            rows,
            [["名称", "Price"], ["Tea, \"green\"", "1,5"]],
            "{path}"
        );
    }
}

#[tokio::test]
async fn only_a_file_of_the_result_is_shown_or_saved() {
    let (desk, view) = delivering(&[("out/a.svg", "<svg/>"), ("out/a.md", "# A\n")]).await;
    desk.stage.write("outside.svg", "<svg/>");
    let image = async |path: &str| {
        desk.run_image(RunImage {
            run: view.id.clone(),
            path: path.into(),
        })
        .await
    };
    assert_eq!(
        image("out/a.svg").await.unwrap(),
        "data:image/svg+xml;base64,PHN2Zy8+"
    );
    refused(
        image("out/a.md").await,
        DocumentError::Damaged {
            name: "out/a.md".into(),
        },
    );
    let path = "../outside.svg";
    refused(
        image(path).await,
        FolderError::NotInResult { path: path.into() },
    );

    let to = desk.stage.project.join("copy.md").display().to_string();
    let saved = desk.document_save(DocumentSave {
        run: view.id.clone(),
        place: DocumentPlace::Result,
        name: "out/a.md".into(),
        to,
    });
    saved.await.unwrap();
    assert_eq!(desk.read("copy.md").unwrap(), "# A\n");
}

#[tokio::test]
async fn an_export_holds_every_run_and_the_deliverables() {
    let (desk, view) = delivering(&[
        ("out/report.md", "The tides turn.\n"),
        ("out/a.csv", "a,b\n"),
    ])
    .await;
    desk.ask("@coder Why tides?").await;
    let markdown = export(&desk, &view.chat, ExportFormat::Markdown).await;
    assert!(markdown.starts_with(&format!("# {GOAL}\n")), "{markdown}");
    for part in [
        SUMMARY,
        "Why tides?",
        "Hello from an agent.",
        "The tides turn.",
        "a,b",
    ] {
        has(&markdown, part);
    }
    let json: Value =
        serde_json::from_str(&export(&desk, &view.chat, ExportFormat::Json).await).unwrap();
    assert_eq!(json["runs"].as_array().unwrap().len(), 2);
    let deliverables = json["deliverables"].as_array().unwrap();
    assert!(deliverables.contains(
        &json!({"place": "result", "name": "out/a.csv", "text": "a,b\n", "error": null})
    ));
}

#[tokio::test]
async fn an_export_holds_all_of_a_personal_chat() {
    let desk = Desk::new(|_| None).await;
    let id = desk.member("coder").await.id;
    let chat = desk.agent_chat(AgentChat { id }).await.unwrap();
    for message in ["First", "Second"] {
        desk.wait(&desk.send_in(&chat, message).await).await;
    }
    let markdown = export(&desk, &chat, ExportFormat::Markdown).await;
    assert_eq!(
        ["First", "Second", "Hello from an agent."].map(|it| markdown.matches(it).count()),
        [2, 1, 2]
    );
}

#[tokio::test]
async fn an_export_has_a_document_as_it_was_applied_once_a_later_edit_is_discarded() {
    let desk = Desk::planning(&[scoped("A", &["a.md"], &[])], |call| {
        let text = if call.brief.contains("Again") {
            "Second draft"
        } else {
            "First draft"
        };
        works_on(call, "A").then(|| using(call, &[writing("a.md", text)]))
    })
    .await;
    let first = desk.work().await;
    desk.apply(&first.id).await.unwrap();
    let run = desk.work_in(&first.chat, "Again").await.id;
    desk.run_discard(RunDiscard { run }).await.unwrap();
    let json: Value =
        serde_json::from_str(&export(&desk, &first.chat, ExportFormat::Json).await).unwrap();
    assert_eq!(json["deliverables"][0]["text"], "First draft");
}
