//! Running a result, and editing it in the user's own editor.

use crate::{
    desktop::Desktop,
    page::eventually,
    support::{
        script::{GOAL, model},
        stage::Stage,
    },
};

/// Stands in for an editor and a browser: one saves a file, and the other notes what it was served.
const PROGRAMS: &str = r#"mkdir ../bin; cd ../bin
printf '#!/bin/sh\necho mine > "$1/mine.txt"; touch "$HOME/edited"\n' > zed
printf '#!/bin/sh\nnode -e "fetch(process.argv[1]).then((it) => it.text()).then(console.log)" "$1" > "$HOME/served"\n' > xdg-open
chmod +x *"#;
const SERVER: &str = "require('http').createServer((_, answer) => answer.end(require('fs').readFileSync('A.txt'))).listen(0, () => console.log('Ready'))";

#[tokio::test]
async fn the_result_is_run_and_what_the_user_edits_becomes_part_of_it() {
    let (model, mut stage) = (model(|_| None).await, Stage::default());
    stage.sh(PROGRAMS).await;
    stage.prefer_programs_in(&stage.path("bin"));
    stage.put_file("package.json", r#"{"scripts": {"start": "node serve.js"}}"#);
    stage.put_file("serve.js", SERVER);
    let desktop = Desktop::managed(&stage, &[]).await;
    let page = desktop.team_chat(&stage, &model.url(), &[]).await;
    page.send_and_approve(GOAL).await;

    page.click("@try-it").await;
    page.sees("[name=trial_command]", "npm run start").await;
    page.click("@start-trial").await;
    page.sees("@trial-output", "Ready").await;
    page.click("@trial-page").await;
    let served = async || {
        std::fs::read_to_string(stage.home().join("served")).is_ok_and(|it| it.starts_with("right"))
    };
    eventually("the page", served).await;
    page.picture("trial").await;

    let zed = "[...document.querySelectorAll('[data-test=open-editor]')].find((it) => it.innerText == 'Zed').click()";
    page.sees("@open-editor:enabled", "Zed").await;
    page.script(zed, Vec::new()).await;
    eventually("the edit", async || stage.home().join("edited").exists()).await;
    page.click("@trial-dialog @close").await;
    let window = desktop.shown(&stage, "Convene").await;
    desktop
        .windows(&stage, &format!("windowminimize {window}"))
        .await;
    desktop.away(&stage, &page).await;
    desktop
        .windows(&stage, &format!("windowactivate {window}"))
        .await;
    page.sees("@user-message", "mine.txt").await;
    page.sees("@result[data-state=ready]", "2 files").await;

    page.click("@show-trial").await;
    page.sees("@trial-state", "has changed").await;
    page.click("@trial-dialog @close").await;
    page.click("@stop-trial").await;
    page.counts("@trial-bar", 0).await;
    page.click("@apply").await;
    page.sees("@result[data-state=applied]", "").await;
    assert_eq!(stage.read("mine.txt").unwrap(), "mine\n");
}
