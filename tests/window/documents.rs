//! Deliverables open as what they are, and run or load nothing.

use std::{
    fs,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
};

use serde_json::json;
use tokio::net::TcpListener;

use crate::{
    calc,
    desktop::Desktop,
    support::{
        script::{GOAL, model, tasks},
        stage::Stage,
    },
};

const REPORT: &str = "# Tides\n\n**注意：**四舍五入, and **「請求書ごと」**に。\n\nIt costs $5 or $10, \\[1\\] `\\(a\\)` \\( y_1 \\) and $E = mc^2$.[^1]\n\n\
$\\operatorname{<mi style=\"position:fixed\">x</mi>}$\n\n$$\\sum_{i=1}^n \\frac{1}{i}$$\n\n```mermaid\nflowchart LR\n  Moon --> 潮汐\n```\n\n\
![Chart](chart.svg) ![Far]({far}/a.png)\n\n| A | B |\n|---|---|\n| one<br>two | 3 |\n\n[^1]: Roughly.\n";
const CHART: &str = r#"<svg xmlns="http://www.w3.org/2000/svg" width="120" height="60">
<script>fetch("{far}/svg")</script><image href="{far}/b.png"/><rect width="120" height="60" fill="teal"/></svg>"#;
const PAGE: &str = r#"<!doctype html><link rel="stylesheet" href="page.css"><link rel="preconnect" href="{far}">
<meta http-equiv="refresh" content="0;url={far}/next"><style>@import "{far}/a.css"; p { background: url({far}/c.png) }</style>
<body onload="document.body.append('ran')"><h1>Invoice</h1><p>Due soon</p><img src="chart.svg">
<img src="{far}/d.png" onerror="document.body.append('ran')"><script>document.body.append('ran')</script>
<iframe src="{far}/frame"></iframe><video src="{far}/v.mp4" autoplay></video><a href="{far}/link">Pay</a>"#;

#[tokio::test]
async fn markdown_a_table_a_drawing_and_a_page_are_shown_and_saved() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let far = format!("http://{}", listener.local_addr().unwrap());
    let visits = Arc::new(AtomicUsize::default());
    let counted = visits.clone();
    tokio::spawn(async move {
        while listener.accept().await.is_ok() {
            counted.fetch_add(1, Ordering::SeqCst);
        }
    });
    let [report, chart, html] = [REPORT, CHART, PAGE].map(|text| text.replace("{far}", &far));
    let written = report.clone();
    let model = model(move |call| match call.kind.as_str() {
        "merge" => Some(tasks(&[calc::task("A", &["out/**"], &[])])),
        "execute" | "fix" => {
            let files = [
                ("out/report.md", &*written),
                ("out/chart.svg", &chart),
                ("out/page.html", &html),
                ("out/page.css", "h1 { color: rgb(1, 2, 3) }"),
                ("out/prices.csv", "名称,Price\n\"<b>Tea</b>, green\",=1+2\n"),
            ];
            Some(calc::work(call, &files, json!({})))
        }
        _ => None,
    })
    .await;
    let stage = Stage::default();
    let desktop = Desktop::start(&stage).await;
    let page = desktop.team_chat(&stage, &model.url(), &[]).await;
    page.send_and_approve(GOAL).await;
    page.click("@view-changes").await;
    page.counts("@apply, @apply-chosen", 1).await;
    let open = async |name: &str| {
        page.click(&format!("@file[data-path='out/{name}'] @preview"))
            .await
    };
    let close = async |picture: &str| {
        page.picture(picture).await;
        page.click("@preview-dialog @close").await;
    };
    let is = async |what: &str| {
        let script = format!(
            "const frame = document.querySelector('[data-test=page]')?.contentDocument; return {what}"
        );
        page.until(what, async || {
            page.script(&script, Vec::new()).await == true
        })
        .await;
    };

    open("report.md").await;
    page.counts("@preview-dialog @math:has(math)", 3).await;
    assert_eq!(
        page.texts("@preview-dialog strong").await,
        ["注意：", "「請求書ごと」"]
    );
    page.sees("@preview-dialog", r"$5 or $10, [1] \(a\)").await;
    page.sees("@preview-dialog td", "one\ntwo").await;
    page.counts("@preview-dialog @image", 1).await;
    for image in ["image", "diagram"] {
        is(&format!(
            "document.querySelector('[data-test={image}]')?.naturalWidth > 0"
        ))
        .await;
    }
    page.pick("@save-document", &stage.path("saved.md")).await;
    page.sees("@saved-to", "saved.md").await;
    assert_eq!(fs::read_to_string(stage.path("saved.md")).unwrap(), report);
    close("document-markdown").await;

    open("prices.csv").await;
    page.sees("@sheet th", "名称").await;
    assert_eq!(page.texts("@sheet td").await, ["<b>Tea</b>, green", "=1+2"]);
    close("document-table").await;

    open("chart.svg").await;
    is("document.querySelector('[data-test=drawing]')?.naturalWidth > 0").await;
    close("document-drawing").await;

    open("page.html").await;
    is("frame?.querySelector('img')?.naturalWidth > 0").await;
    is("getComputedStyle(frame.querySelector('h1')).color == 'rgb(1, 2, 3)'").await;
    is("(frame.querySelector('a').click(), !frame.body.innerText.includes('ran'))").await;
    close("document-page").await;
    assert_eq!(visits.load(Ordering::SeqCst), 0);
}
