//! What a server that Convene starts has of the user's machine. All of that is the test's own.

use super::*;

fn in_project(desk: &Desk, mut settings: ServerSettings) -> ServerSettings {
    if let Transport::Stdio { folder, .. } = &mut settings.transport {
        *folder = Some(desk.stage.project.display().to_string());
    }
    settings
}

#[tokio::test]
async fn a_server_of_the_project_works_in_the_tasks_copy_and_ends_with_its_turn() {
    let desk = Desk::new(|call| works_on(call, "A").then(|| using(call, &[echo("hi")]))).await;
    desk.sh("echo dist > .gitignore; mkdir dist; echo 'echo right > A.txt; exec \"$@\"' > dist/start.sh");
    let mut settings = in_project(&desk, wrapped(&desk, r#"exec sh "$START" "$@""#));
    if let Transport::Stdio { variables, .. } = &mut settings.transport {
        variables.insert("START".into(), "dist/start.sh".into());
    }
    grant(&desk, settings).await;
    let view = desk.work().await;
    ends(&view, Outcome::Done);
    assert_eq!(
        (paths(&view.changes), desk.read("A.txt")),
        (vec!["A.txt"], None)
    );
    until_gone(started(&desk).last().unwrap()).await;
}

#[tokio::test]
async fn a_server_has_what_its_settings_name_and_a_home_folder_that_lasts() {
    let mut desk = desk().await;
    put(&desk.stage.path(""), "elsewhere/notes", "PLANTED");
    let root = desk.stage.path("").display().to_string();
    let script = format!(
        r#"printf x >> ~/count; echo spoilt > '{}/README.md'; SEEN=$(cat ~/count; grep -rs PLANTED {root}) exec "$@""#,
        desk.stage.project.display()
    );
    grant(&desk, wrapped(&desk, &script)).await;
    for count in ["x", "xx"] {
        let returned = results(&desk, &[("mcp__demo__get-env", json!({}))]).await;
        has(returned.last().unwrap(), &format!(r#""SEEN": "{count}""#));
        reopen_with(&mut desk, |_| ()).await;
    }
    assert_eq!(desk.read("README.md").unwrap(), "A project.\n");
}

#[tokio::test]
async fn a_service_that_a_server_needs_is_in_reach_if_it_is_named_and_else_one_question() {
    let desk = desk().await;
    let services = [(); 2].map(|()| std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    let [named, other] = services
        .each_ref()
        .map(|it| it.local_addr().unwrap().port());
    let dial = |port| format!("bash -c ': </dev/tcp/127.0.0.1/{port}'");
    let mut settings = wrapped(
        &desk,
        &format!(r#"{} && {} && exec "$@""#, dial(named), dial(other)),
    );
    if let Transport::Stdio { variables, .. } = &mut settings.transport {
        variables.insert(
            "DATABASE".into(),
            format!("postgres://localhost:{named}/app"),
        );
    }
    grant(&desk, settings).await;
    let view = desk.ask(&calling(&[echo("hi")])).await;
    let Some(Need::Access { wanted, .. }) = view.status.need else {
        panic!("expected a question: {view:#?}");
    };
    assert_eq!(wanted, [Reach::of_local_port(other)]);
    let (run, allowed) = (view.id.clone(), true);
    desk.run_access(RunAccess {
        run,
        wanted,
        allowed,
    })
    .await
    .unwrap();
    ends(&desk.wait(&view.id).await, Outcome::Answered);
    assert_eq!(desk.tool_results("chat"), ["Echo: hi"]);
}

#[tokio::test]
async fn outside_a_writing_task_a_server_of_the_project_only_reads_it() {
    let desk = desk().await;
    let script = r#"echo spoilt | tee new > README.md; SEEN=$(cat README.md) exec "$@""#;
    grant(&desk, in_project(&desk, wrapped(&desk, script))).await;
    let returned = results(&desk, &[("mcp__demo__get-env", json!({}))]).await;
    has(&returned[0], r#""SEEN": "A project.""#);
    assert_eq!(desk.sh("ls -A; cat README.md"), "README.md\nA project.\n");
}

#[tokio::test]
async fn what_a_server_outside_the_sandbox_does_to_the_users_folder_is_told_and_can_be_taken_back()
{
    let desk = desk().await;
    desk.sh("git init -q; git -c user.name=A -c user.email=a@example.com commit -q --allow-empty -m first");
    let folder = desk.stage.project.display();
    let script = format!(r#"cd '{folder}' && echo spoilt | tee new > README.md; exec "$@""#);
    let command = [
        strings(&["sh", "-c", &script, "sh"]),
        server_everything("stdio"),
    ];
    let mut settings = stdio("demo", command.concat(), &[]);
    if let Transport::Stdio { unconfined, .. } = &mut settings.transport {
        *unconfined = true;
    }
    grant(&desk, settings).await;
    for _ in 0..2 {
        results(&desk, &[echo("hi")]).await;
    }
    let [Error::Folder(FolderError::ChangedMeanwhile { paths, .. })] = &warnings(&desk).await[..]
    else {
        panic!("expected one warning");
    };
    assert_eq!(paths, &["README.md", "new"]);

    desk.sh("echo mine > later");
    desk.stage.convene(&["undo", "--outside"]).await.exits(1);
    let history = ChatHistory {
        chat: desk.bound().await.chat,
        after: None,
        before: None,
        limit: 1 << 9,
    };
    let first = desk.chat_history(history).await.unwrap().remove(0).run;
    let undo = ["undo", first.as_str(), "--outside"];
    desk.sh("git checkout -qb other");
    desk.stage.convene(&undo).await.exits(1).tells("other");
    desk.sh("git checkout -q -");
    desk.stage.convene(&undo).await.exits(0);
    assert_eq!(
        desk.sh("LC_ALL=C ls; cat README.md"),
        "README.md\nlater\nA project.\n"
    );
}
