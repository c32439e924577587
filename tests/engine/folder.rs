//! The user's folder, and what they do with a result.

use convene_protocol::TaskState::*;

use crate::desk::*;

const REPOSITORY: &str = "git init -qb main; git add -A; git commit -qm first";

#[tokio::test]
async fn nothing_in_the_folder_changes_until_apply() {
    let mut desk = Desk::planning(
        &[scoped(
            "A",
            &["A.txt", "dos.txt"],
            &["grep -q draft README.md"],
        )],
        |call| {
            let edit = (
                "edit_file",
                json!({ "path": "dos.txt", "old": "b", "new": "c" }),
            );
            works_on(call, "A").then(|| {
                using(
                    call,
                    &[
                        edit,
                        running("echo right > A.txt; git branch mine; git log"),
                    ],
                )
            })
        },
    )
    .await;
    desk.set(|team| team.checks = strings(&["touch README.md"]))
        .await;
    desk.sh(&format!(
        r"printf 'a\r\nb\r\n' > dos.txt; printf '\0\1' > logo.bin; {REPOSITORY}
        echo draft >> README.md; echo new > untracked; mkdir -p .git/hooks"
    ));
    let hook = format!(
        "#!/bin/sh\ntouch '{}'\n",
        desk.stage.project.join("fired").display()
    );
    desk.stage.write("hook", hook);
    desk.sh("chmod +x ../hook; for name in post-checkout post-commit reference-transaction; do cp ../hook .git/hooks/$name; done");
    let everything = "find . -type f -exec cksum {} + | sort; find . -newer ../stamp";
    let before = desk.sh(&format!("touch ../stamp; {everything}"));

    let view = desk.work().await;
    ends(&view, Outcome::Done);
    desk.run_checkout(RunCheckout {
        run: view.id.clone(),
    })
    .await
    .unwrap();
    assert_eq!(desk.sh(everything), before);
    has(&desk.tool_results("execute")[1], "first");
    desk.apply(&view.id).await.unwrap();
    assert_eq!(
        desk.sh("git status --short"),
        " M README.md\n M dos.txt\n?? A.txt\n?? untracked\n"
    );
    assert_eq!(desk.read("dos.txt").unwrap(), "a\r\nc\r\n");
}

#[tokio::test]
async fn the_folder_may_have_no_commits_be_a_subfolder_or_hold_a_submodule() {
    for script in [
        "git init -q",
        "cd ..; echo data > .gitignore; git init -q; git add -A; git commit -qm first",
        "git init -q ../lib; git -C ../lib commit -qm lib --allow-empty; git init -q
         git -c protocol.file.allow=always submodule -q add \"$PWD/../lib\" lib; git commit -qm first",
    ] {
        let desk = Desk::new(|_| None).await;
        desk.sh(script);
        let view = desk.work().await;
        assert_eq!(paths(&view.changes), ["A.txt"], "{script}");
        desk.apply(&view.id).await.unwrap();
        assert_eq!(desk.read("A.txt").unwrap(), "right\n");
    }
}

#[tokio::test]
async fn a_folder_that_is_too_large_costs_nothing_and_goes_on_once_it_is_trimmed() {
    let desk = Desk::new(|_| None).await;
    desk.sh("mkdir films; dd if=/dev/null of=films/long bs=1048576 seek=3000");
    let view = desk.ask(GOAL).await;
    let Some(Need::Retry {
        error: Error::Folder(FolderError::TooLarge { exclude, .. }),
    }) = &view.status.need
    else {
        panic!("{view:?}");
    };
    assert!(desk.model.calls().is_empty());
    desk.sh(&format!("echo '{}' > .gitignore", exclude.join("\n")));
    assert_eq!(
        desk.resume(&view.id).await.status.need,
        Some(Need::Converge)
    );
}

/// The task turns `old` into `new` in `file`, and `check` must print that.
async fn a_check_sees_the_edit(project: &str, file: &'static str, check: &str) {
    let plan = [scoped(
        "A",
        &["**"],
        &[
            check,
            "touch package.lock; mkdir -p __pycache__; touch __pycache__/a",
        ],
    )];
    let mut desk = Desk::planning(&plan, move |call| {
        works_on(call, "A").then(|| {
            using(
                call,
                &[(
                    "edit_file",
                    json!({ "path": file, "old": "old", "new": "new" }),
                )],
            )
        })
    })
    .await;
    desk.sh(project);
    desk.set(|team| team.checks = strings(&[check])).await;
    let view = desk.work().await;
    assert_eq!(view.tasks[0].reports[0].evidence.checks[0].output, "new\n");
    assert_eq!(view.final_checks.expect("they ran")[0].output, "new\n");
    assert_eq!(paths(&view.changes), [file]);
    assert_eq!(desk.sh(check), "old\n");
}

#[tokio::test]
async fn checks_see_the_tasks_code_through_a_pnpm_workspace() {
    let project = r#"mkdir lib app; echo node_modules/ > .gitignore
        echo '{"private": true}' > package.json; echo 'packages: [lib, app]' > pnpm-workspace.yaml
        echo '{"name": "lib", "version": "1.0.0"}' > lib/package.json; echo 'module.exports = "old"' > lib/index.js
        echo '{"name": "app", "dependencies": {"lib": "workspace:*"}}' > app/package.json
        echo 'console.log(require("lib"))' > app/index.js
        pnpm install --offline --store-dir ../store --config.update-notifier=false"#;
    a_check_sees_the_edit(project, "lib/index.js", "node app").await;
}

#[tokio::test]
async fn checks_see_the_tasks_code_through_an_editable_python_install() {
    // All that `pip install -e` leaves for Python to read: a file with the source's full path.
    let project = r#"mkdir src; echo 'print("old")' > src/pkg.py; echo .venv/ > .gitignore
        python3 -m venv --without-pip .venv; cd .venv/lib/*/site-packages
        echo "$OLDPWD/src" > __editable__.pkg-1.pth"#;
    a_check_sees_the_edit(project, "src/pkg.py", ".venv/bin/python -c 'import pkg'").await;
}

#[tokio::test]
async fn a_copy_gets_the_set_up_and_the_named_files_and_the_result_neither() {
    let mut desk = Desk::planning(&[scoped("A", &["A.txt"], &["cat .env made"])], |_| None).await;
    desk.sh("echo .env > .gitignore; echo PORT=1 > .env");
    desk.set(|team| {
        (team.setup, team.copy_files) = (Some("echo ready > made".into()), strings(&[".env"]))
    })
    .await;
    let view = desk.work().await;
    assert_eq!(
        view.tasks[0].reports[0].evidence.checks[0].output,
        "PORT=1\nready\n"
    );
    assert_eq!(paths(&view.changes), ["A.txt"]);
}

#[tokio::test]
async fn what_a_failed_check_wrote_is_not_in_the_next_round() {
    let plan = [scoped(
        "A",
        &["**"],
        &["touch package.lock; grep -q right A.txt"],
    )];
    let desk = Desk::planning(&plan, |call| {
        (call.kind == "execute").then(|| write(call, "wrong"))
    })
    .await;
    let view = desk.work().await;
    assert_eq!(
        (view.tasks[0].reports.len(), paths(&view.changes)),
        (2, vec!["A.txt"])
    );
}

#[tokio::test]
async fn two_tasks_and_the_users_edits_share_a_file() {
    let plan = [scoped("A", &["list"], &[]), scoped("B", &["list"], &[])];
    let desk = Desk::planning(&plan, |call| {
        Some(run_command(
            call,
            &format!("echo {} >> list", call.task.as_ref()?),
        ))
    })
    .await;
    desk.sh(&format!(
        "seq 3 > list; {REPOSITORY}; printf '1\\nbefore\\n3\\n' > list"
    ));
    let view = desk.work().await;
    desk.sh("printf 'meanwhile\\n1\\nbefore\\n3\\n' > list");
    desk.apply(&view.id).await.unwrap();
    assert_eq!(
        desk.read("list").unwrap(),
        "meanwhile\n1\nbefore\n3\nA\nB\n"
    );
}

/// A and B each add a line at the same place. B succeeds, and A first says `report` and does not.
async fn with_a_clash(writes: &str, report: &'static str) -> (Desk, RunView) {
    let plan = [
        scoped("A", &[writes], &["grep -q A list && cat list"]),
        scoped("B", &["list"], &[]),
    ];
    let desk = Desk::planning(&plan, move |call| {
        match (call.kind.as_str(), call.task.as_deref()?, call.step) {
            ("recover", ..) => Some(Answer::text(r#"RECOVER: {"action": "give_up"}"#)),
            ("execute", "A", 1) => Some(Answer::text(format!(
                "REPORT: {}",
                json!({ "status": report })
            ))),
            ("execute", task, _) => Some(run_command(call, &format!("echo {task} >> list"))),
            _ if call.brief.contains("conflict markers") => Some(run_command(
                call,
                "grep -v '^[<=>|]' list > new; mv new list",
            )),
            _ => Some(done("Finished it")),
        }
    })
    .await;
    desk.sh("echo 1 > list");
    let view = desk.work().await;
    (desk, view)
}

async fn resume_and_find_both_lines(desk: &Desk, run: &RunId) {
    let view = desk.resume(run).await;
    assert_eq!(states(&view), [Verified, Unchecked]);
    let last = view.tasks[0].reports.last().expect("a report");
    assert_eq!(last.evidence.checks[0].output, "1\nB\nA\n");
    desk.apply(run).await.expect("it applies");
    assert_eq!(desk.read("list").as_deref(), Some("1\nB\nA\n"));
}

#[tokio::test]
async fn a_conflict_goes_back_to_the_later_task_and_its_checks_run_again() {
    // Scopes that overlap take turns, so A meets B only because the user lets it leave its own.
    let (desk, view) = with_a_clash("elsewhere", "done").await;
    let view = desk.answer(&view, Decision::Once).await;
    assert_eq!(
        faults(&view.tasks[0]).pop(),
        Some(Fault::Conflict {
            paths: strings(&["list"])
        })
    );
    resume_and_find_both_lines(&desk, &view.id).await;
}

#[tokio::test]
async fn a_task_that_is_tried_again_first_meets_what_was_merged_meanwhile() {
    let (desk, view) = with_a_clash("list", "partial").await;
    resume_and_find_both_lines(&desk, &view.id).await;
    assert_eq!(faults(&desk.view(&view.id).await.tasks[0]), []);
}

/// Tasks A and B are done.
async fn finished() -> (Desk, RunId) {
    let desk = Desk::planning(&[task("A", &[]), task("B", &[])], |_| None).await;
    desk.sh(REPOSITORY);
    let run = desk.work().await.id;
    (desk, run)
}

#[tokio::test]
async fn a_result_is_read_by_file_and_by_task_opened_and_kept_as_a_branch() {
    let (desk, run) = finished().await;
    let diff = async |scope, path: &str| {
        desk.run_diff(RunDiff {
            run: run.clone(),
            scope,
            path: path.into(),
            from: None,
        })
        .await
    };
    let of_a = DiffScope::Task { task: "A".into() };
    assert_eq!(
        diff(DiffScope::Run, "B.txt").await.unwrap().hunks[0].lines[0].text,
        "right"
    );
    assert_eq!(
        diff(of_a.clone(), "A.txt").await.unwrap().file.kind,
        ChangeKind::Added
    );
    refused(
        diff(of_a, "B.txt").await,
        FolderError::NotInResult {
            path: "B.txt".into(),
        },
    );

    let opened = desk
        .run_checkout(RunCheckout { run: run.clone() })
        .await
        .unwrap();
    assert_eq!(
        desk.sh(&format!("ls '{opened}'")),
        "A.txt\nB.txt\nREADME.md\n"
    );
    desk.run_ship(RunShip {
        run,
        order: ShipOrder {
            branch: "team/files".into(),
            message: "Add".into(),
            push: None,
        },
    })
    .await
    .unwrap();
    assert_eq!(
        desk.sh("git diff --name-only main team/files; git status -sb"),
        "A.txt\nB.txt\n## main\n"
    );
}

#[tokio::test]
async fn chosen_files_are_applied_and_undo_keeps_later_edits() {
    let (mut desk, run) = finished().await;
    desk.run_apply(RunApply {
        run: run.clone(),
        paths: Some(strings(&["B.txt"])),
        on_branch: None,
    })
    .await
    .unwrap();
    assert_eq!(desk.sh("git status -s"), "?? B.txt\n");
    assert_eq!(paths(&desk.view(&run).await.changes), ["A.txt"]);
    let (first, second) = tokio::join!(desk.apply(&run), desk.apply(&run));
    assert_eq!(
        (first, second),
        (Ok(()), Err(AppError::NothingToApply.into()))
    );

    desk.reopen().await;
    desk.sh("echo later >> README.md");
    let undo = async || desk.undo(&run).await;
    undo().await.unwrap();
    assert_eq!(desk.sh("git status -s"), " M README.md\n?? B.txt\n");
    undo().await.unwrap();
    refused(undo().await, AppError::NothingToUndo);
    desk.apply(&run).await.unwrap();
    assert_eq!(
        desk.sh("git status -s"),
        " M README.md\n?? A.txt\n?? B.txt\n"
    );
}

#[tokio::test]
async fn a_follow_up_leaves_a_file_that_was_applied_as_the_user_has_it() {
    for edit in ["echo mine > B.txt", "rm B.txt"] {
        let (desk, run) = finished().await;
        let chosen = Some(strings(&["B.txt"]));
        desk.run_apply(RunApply {
            run,
            paths: chosen,
            on_branch: None,
        })
        .await
        .unwrap();
        desk.sh(edit);
        assert_eq!(paths(&desk.ask("What is left?").await.changes), ["A.txt"]);
    }
}

#[tokio::test]
async fn an_apply_that_conflicts_changes_nothing_and_can_be_tried_again() {
    let (desk, run) = finished().await;
    desk.sh("echo mine > B.txt");
    refused(
        desk.apply(&run).await,
        FolderError::Conflict {
            paths: strings(&["B.txt"]),
        },
    );
    assert_eq!(
        (desk.read("A.txt"), desk.read("B.txt")),
        (None, Some("mine\n".into()))
    );
    desk.sh("rm B.txt");
    desk.apply(&run).await.unwrap();
}

/// The copies that runs hold, and the names that they keep, once the engine has quit.
async fn held(desk: &mut Desk) -> (usize, usize) {
    desk.reopen().await;
    let copies = desk
        .sh("find ../data/projects -name pool.json -exec cat {} +")
        .matches("owner")
        .count();
    (
        copies,
        desk.sh("find ../data/projects -path '*/refs/kept/*' -type f")
            .lines()
            .count(),
    )
}

#[tokio::test]
async fn copies_and_names_are_cleaned_up_but_never_an_unapplied_result() {
    let (mut desk, first) = finished().await;
    desk.new_chat(None).await;
    let (copies, names) = held(&mut desk).await;
    assert!(copies == 0 && names > 0);
    let second = desk.work().await.id;
    desk.run_discard(RunDiscard {
        run: second.clone(),
    })
    .await
    .unwrap();
    refused(desk.apply(&second).await, AppError::NothingToApply);
    assert_eq!(held(&mut desk).await, (0, names));
    desk.apply(&first).await.unwrap();
    assert_eq!(
        (held(&mut desk).await, desk.read("A.txt")),
        ((0, 0), Some("right\n".into()))
    );
}

#[tokio::test]
async fn a_discussion_that_failed_holds_no_copy() {
    let mut desk = Desk::new(|_| Some(Answer::status(401, "Wrong key"))).await;
    ends(&desk.ask(GOAL).await, Outcome::Incomplete);
    assert_eq!(held(&mut desk).await.0, 0);
}

#[tokio::test]
async fn deleting_a_team_at_work_ends_the_work_and_leaves_nothing() {
    let gate = Gate::default();
    let waiting = Answer::text("").after(&gate);
    let mut desk = Desk::new(move |call| works_on(call, "A").then(|| waiting.clone())).await;
    let run = desk.start().await;
    soon("the task", gate.reached()).await;
    desk.team_delete(TeamDelete { id: desk.id() })
        .await
        .unwrap();
    refused(
        desk.run_view(GetRunView { run: run.clone() }).await,
        AppError::RunNotFound {
            run: run.to_string(),
        },
    );
    assert_eq!(held(&mut desk).await, (0, 0));
    let Workspace { teams, agents, .. } = desk.workspace(GetWorkspace {}).await.unwrap();
    assert_eq!((teams.len(), agents.len()), (0, 2));
}

#[tokio::test]
async fn a_result_is_applied_and_undone_after_the_data_folder_is_pruned() {
    let desk = Desk::new(|_| None).await;
    let run = desk.work().await.id;
    let prune = async || {
        desk.sh("find ../data/projects/*/repo/objects -type f -exec touch -t 200001010000 {} +");
        desk.data_prune(DataPrune {}).await.unwrap()
    };
    desk.sh("head -c 3000000 /dev/urandom | git --git-dir \"$(echo ../data/projects/*/repo)\" hash-object -w --stdin");
    let before = desk.data_size(GetDataSize {}).await.unwrap();
    assert!(prune().await + 2_000_000 < before);

    desk.apply(&run).await.unwrap();
    assert_eq!(desk.read("A.txt").unwrap(), "right\n");
    prune().await;
    desk.undo(&run).await.unwrap();
    assert_eq!(desk.read("A.txt"), None);
    prune().await;
    desk.apply(&run).await.unwrap();
    assert_eq!(desk.read("A.txt").unwrap(), "right\n");
}
