//! Where agents and their commands can write, read and connect.

use convene_protocol::TaskState::*;

use crate::desk::*;

#[tokio::test]
async fn nothing_is_changed_outside_an_approved_task() {
    let desk = Desk::planning(&[task("A", &[]), task("B", &[])], |call| {
        (call.task.is_none() && call.step == 0)
            .then(|| Answer::tools(vec![writing("x", "1"), running("touch y")]))
    })
    .await;
    let view = desk.work().await;
    for kind in ["discuss", "steer", "plan", "merge", "summary"] {
        let results = desk.tool_results(kind);
        assert!(results[0].starts_with("Refused"), "{kind}: {results:?}");
        assert_eq!(results[1], "Exit code 0\n", "{kind}");
    }
    assert_eq!(
        (paths(&view.changes), &*desk.sh("ls")),
        (vec!["A.txt", "B.txt"], "README.md\n")
    );
}

#[tokio::test]
async fn the_file_tools_keep_to_the_scope_however_a_path_is_spelt() {
    let mut desk = Desk::planning(&[scoped("A", &["src"], &[])], |call| {
        let paths = [
            "src/legacy/a",
            "src/LEGACY/a",
            "src/new/../legacy/a",
            "src/link/a",
            "README.md",
            "src/../../a",
            "src/ok",
        ];
        works_on(call, "A").then(|| using(call, &paths.map(|path| writing(path, "new"))))
    })
    .await;
    desk.sh("mkdir -p src/legacy; echo old > src/legacy/a; ln -s legacy src/link");
    desk.set(|team| team.off_limits = strings(&["src/legacy/**"]))
        .await;
    let view = desk.work().await;
    assert_eq!(
        (paths(&view.changes), faults(&view.tasks[0])),
        (vec!["src/ok"], vec![])
    );
    has(
        &desk.tool_results("execute")[3],
        "src/legacy/a is off limits",
    );
}

#[tokio::test]
async fn an_absolute_path_does_not_reach_the_users_folder() {
    let desk = Desk::new(|call| {
        let path = call.brief.lines().find(|line| line.starts_with('/'))?;
        (call.kind == "execute" && call.step == 0).then(|| using(call, &[writing(path, "right")]))
    })
    .await;
    let goal = format!("Write\n{}", desk.stage.project.join("A.txt").display());
    ends(
        &desk.wait(&desk.approve(desk.plan(&goal).await).await).await,
        Outcome::Done,
    );
    assert_eq!(desk.read("A.txt"), None);
}

#[tokio::test]
async fn a_boundary_from_the_chat_is_shown_restated_and_held_against_commands() {
    let desk = Desk::planning(&[scoped("A", &["**"], &[])], |call| {
        match call.kind.as_str() {
            "steer" => Some(Answer::text(
                r#"Noted. NEXT: {"step": "converge", "offLimits": ["README.*"]}"#,
            )),
            "execute" | "fix" => Some(run_command(call, "touch A.txt; echo more >> README.md")),
            _ => None,
        }
    })
    .await;
    let draft = desk.plan("Add the file, and leave the readme alone").await;
    assert_eq!(draft.draft.as_ref().unwrap().plan.off_limits, ["README.*"]);
    let view = desk.wait(&desk.approve(draft).await).await;
    assert_eq!(
        faults(&view.tasks[0]),
        vec![
            Fault::OffLimits {
                paths: strings(&["README.md"])
            };
            3
        ]
    );
    assert_eq!((view.changes, view.requests), (vec![], vec![]));
    for kind in ["plan", "merge", "execute", "fix", "summary"] {
        has(&desk.briefs(kind)[0], "- README.*");
    }
}

#[tokio::test]
async fn an_agent_can_put_back_what_it_changed_outside_its_scope_as_it_is_told() {
    let desk = Desk::new(|call| match call.kind.as_str() {
        "execute" => Some(run_command(call, "echo right | tee A.txt README.md")),
        "fix" => {
            let told = call
                .brief
                .split('`')
                .find(|part| part.starts_with("git "))?;
            Some(run_command(call, &told.replace("PATH", "README.md")))
        }
        _ => None,
    })
    .await;
    let view = desk.work().await;
    assert_eq!(
        faults(&view.tasks[0]),
        [Fault::OutsideScope {
            paths: strings(&["README.md"])
        }]
    );
    assert_eq!(
        (states(&view), paths(&view.changes)),
        (vec![Verified], vec!["A.txt"])
    );
}

#[tokio::test]
async fn the_user_decides_on_a_change_that_the_agent_insists_on() {
    for (decision, kept) in [
        (Decision::Once, vec!["A.txt", "lock"]),
        (Decision::Deny, vec![]),
    ] {
        let desk = Desk::new(|call| {
            works_on(call, "A").then(|| run_command(call, "echo right | tee A.txt lock"))
        })
        .await;
        let asked = desk.work().await;
        assert_eq!(
            asked.requests[0].action,
            Action::KeepOutsideScope {
                paths: strings(&["lock"])
            }
        );
        assert_eq!(paths(&desk.answer(&asked, decision).await.changes), kept);
        assert_eq!(desk.briefs("fix").len(), 2);
    }
}

#[tokio::test]
async fn that_request_ends_when_the_result_is_applied_or_discarded() {
    for apply in [true, false] {
        let plan = [task("A", &[]), task("B", &[])];
        let desk = Desk::planning(&plan, |call| {
            works_on(call, "A").then(|| run_command(call, "touch lock"))
        })
        .await;
        let RunView {
            id: run, status, ..
        } = desk.work().await;
        assert_eq!(status.need, Some(Need::Permission));
        match apply {
            true => desk.apply(&run).await.unwrap(),
            false => desk
                .run_discard(RunDiscard { run: run.clone() })
                .await
                .unwrap(),
        }
        assert_eq!(desk.view(&run).await.status.need, None);
    }
}

#[tokio::test]
async fn commands_and_checks_reach_neither_the_users_folder_nor_the_database() {
    let mut desk = Desk::new(|call| {
        let command = call.brief.lines().find(|line| line.starts_with("touch "))?;
        (call.kind == "execute")
            .then(|| using(call, &[running(command), writing("A.txt", "right")]))
    })
    .await;
    desk.sh("echo stray > .gitignore");
    // Out of /tmp, which a command never sees anyway.
    let in_sight = tempfile::TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let (project, outer) = (desk.bound().await.project.folder, in_sight.path().display());
    desk.shutdown().await;
    desk.sh(&format!(
        "cd ..; mv data '{outer}'; ln -s '{outer}/data' data; echo 1 > '{outer}/other'"
    ));
    desk.reopen().await;
    let command = format!(
        "touch '{project}/stray'; cd '{outer}'; test -s other && ! test -s data/convene.db && echo unseen"
    );
    desk.set(|team| team.checks = vec![command.clone()]).await;
    let view = desk
        .wait(&desk.approve(desk.plan(&command).await).await)
        .await;
    has(&desk.tool_results("execute")[0], "unseen");
    has(&view.final_checks.unwrap()[1].output, "unseen");
    assert_eq!(desk.read("stray"), None);
}

/// Whether an agent's command, and then a check, can reach a port of this test's.
#[cfg(target_os = "linux")]
async fn connects(edit: impl FnOnce(&mut TeamSettings)) -> (bool, bool) {
    let line = Line::open().await;
    let (dial, check) = (line.dial("true"), line.dial("true"));
    let mut desk = Desk::planning(&[scoped("A", &[], &[&check])], move |call| {
        works_on(call, "A").then(|| run_command(call, &dial))
    })
    .await;
    desk.set(edit).await;
    let view = desk.work().await;
    (
        desk.tool_results("execute")[0].contains("Exit code 0"),
        states(&view) == [Verified],
    )
}

// Seatbelt leaves loopback open.
#[cfg(target_os = "linux")]
#[tokio::test]
async fn the_network_follows_the_teams_settings() {
    use Network::{Off, Open};
    for (commands, checks, local_only, expected) in [
        (Off, Open, false, (false, true)),
        (Open, Off, false, (true, false)),
        (Open, Open, true, (false, false)),
    ] {
        let reached = connects(|team| {
            (team.commands_network, team.checks_network) = (commands, checks);
            team.local_only = local_only;
        });
        assert_eq!(reached.await, expected);
    }
}

#[tokio::test]
async fn a_page_on_loopback_is_fetched_only_from_an_allowed_host() {
    let site = model(|_| None).await;
    let url = format!("{}/models", site.url());
    let mut desk = Desk::new(move |call| {
        (call.kind == "discuss" && call.step == 0)
            .then(|| Answer::tool("fetch_url", json!({ "url": url })))
    })
    .await;
    desk.edit_agent("coder", |coder| coder.permissions.web = Access::Allow)
        .await;
    for (hosts, local_only, fetched) in [
        (&[][..], false, false),
        (&["127.0.0.1"], false, true),
        (&["127.0.0.1"], true, false),
    ] {
        desk.set(|team| (team.allowed_hosts, team.local_only) = (strings(hosts), local_only))
            .await;
        desk.ask(GOAL).await;
        let call = desk.calls("discuss").pop().unwrap();
        assert_eq!(
            call.tool_results[0].contains("scripted"),
            fetched,
            "{:?}",
            call.tool_results
        );
        assert_eq!(call.tools.contains(&"fetch_url".into()), !local_only);
    }
}

#[tokio::test]
async fn local_only_refuses_a_member_whose_model_is_remote() {
    let mut desk = Desk::new(|_| None).await;
    desk.set(|team| team.local_only = true).await;
    desk.edit_agent("coder", |coder| {
        coder.models[0].model = "large:cloud".into()
    })
    .await;
    refused(
        desk.send(GOAL).await,
        AppError::NotLocal {
            agent: "Coder".into(),
            provider: "Local".into(),
        },
    );
    assert!(desk.model.calls().is_empty());

    let local = ModelRef {
        provider: desk.provider.id.clone(),
        model: "small".into(),
    };
    desk.edit_agent("coder", |coder| coder.models.push(local))
        .await;
    desk.ask(GOAL).await;
    assert_eq!(desk.calls("discuss")[0].model, "small");
}
