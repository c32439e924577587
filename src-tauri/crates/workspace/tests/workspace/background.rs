//! Processes that outlast their command.

use std::{fs, net::TcpListener, sync::Mutex, time::Duration};

use convene_protocol::{Exit, Reach};
use convene_workspace::{CommandKind, Environment, Printed, Processes, Wait, Worktree};

use crate::support::*;

pub const PATIENCE: Duration = Duration::from_mins(1);

/// It serves the project's files on `port`, and with 0 on a free one, which it prints.
pub fn server(port: u16) -> String {
    format!(
        "python3 -c 'import http.server as h; s = h.ThreadingHTTPServer((\"127.0.0.1\", {port}), h.SimpleHTTPRequestHandler); print(s.server_port); s.serve_forever()'"
    )
}

pub async fn start(tree: &Worktree, line: &str) -> Printed {
    let started = tree.start_background(line, PATIENCE, &drop).await;
    started.expect("it starts").expect("it is not refused")
}

fn fetch(port: &str) -> String {
    format!(
        "python3 -c 'import urllib.request as r; print(r.urlopen(\"http://127.0.0.1:{}/a\").read().decode(), end=\"\")'",
        port.trim()
    )
}

/// Whether any process on this machine has `mark` in its command line.
fn is_alive(mark: &str) -> bool {
    let processes = fs::read_dir("/proc").expect("the processes").flatten();
    let mut lines = processes.filter_map(|it| fs::read(it.path().join("cmdline")).ok());
    lines.any(|it| String::from_utf8_lossy(&it).contains(mark))
}

#[tokio::test]
async fn later_commands_and_turns_reach_a_server_until_its_task_ends() {
    let test = "background::later_commands_and_turns_reach_a_server_until_its_task_ends";
    in_every_mode(
        test,
        || Site::new("echo one > a; mkdir node_modules"),
        async |site| {
            let (processes, mark) = (Processes::default(), format!("600.{}", std::process::id()));
            let (project, base, tree) = site.worktree(&Environment::default()).await;
            let tree = tree.with_processes(&processes);
            let started = start(&tree, &format!("setsid sleep {mark}1 & {}", server(0))).await;
            assert_eq!((started.number, started.exit), (1, None));
            let fetch = fetch(&started.output);
            assert_eq!(
                output(&tree, &format!("echo two > a; {fetch}")).await,
                "two\n"
            );
            let log = tree
                .read_background(1, Wait::ForOutput(PATIENCE), &drop)
                .await
                .unwrap()
                .unwrap()
                .output;
            assert!(log.contains("GET /a") && log.lines().count() == 1, "{log}");

            output(
                &tree,
                &format!("sleep {mark}2 & setsid sleep {mark}2 & true"),
            )
            .await;
            eventually("a command's own jobs end with it", || {
                !is_alive(&format!("{mark}2"))
            })
            .await;

            let tree = lease(&project, "run/task", &base, "2")
                .await
                .with_processes(&processes);
            assert_eq!(output(&tree, &fetch).await, "one\n");
            assert!(is_alive(&format!("{mark}1")));
            drop(processes);
            eventually("all has ended", || !is_alive(&mark)).await;
        },
    )
    .await;
}

#[tokio::test]
async fn two_tasks_use_one_port_which_the_user_has_in_use_too() {
    let users = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = users.local_addr().unwrap().port();
    let site = Site::new("touch a");
    let (project, base) = site.start().await;
    let (processes, mut trees) = ([Processes::default(), Processes::default()], Vec::new());
    for (name, processes) in ["one", "two"].into_iter().zip(&processes) {
        let tree = lease(&project, &format!("run/{name}"), &base, "1")
            .await
            .with_processes(processes);
        assert_eq!(
            start(&tree, &format!("echo {name} > a; {}", server(port)))
                .await
                .exit,
            None
        );
        trees.push((name, tree));
    }
    for (name, tree) in trees {
        assert_eq!(output(&tree, &fetch(&port.to_string())).await.trim(), name);
    }
}

#[tokio::test]
async fn a_command_that_joins_the_sandbox_is_held_like_one_with_its_own() {
    let service = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = service.local_addr().unwrap().port();
    let site = Site::new("echo 1 > a; echo private > ../beside");
    let (processes, before) = (Processes::default(), site.fingerprint());
    let tree = site
        .worktree(&Environment::default())
        .await
        .2
        .with_processes(&processes);
    let probe = format!(
        "grep -E '^(Uid|Cap(Inh|Prm|Eff|Bnd|Amb)|NoNewPrivs)' /proc/self/status; pwd; ls ..; ls /proc/self/fd; echo $HTTPS_PROXY
kill -0 {} 2>/dev/null || echo apart; test -w /usr || echo read-only; echo 2 > a",
        std::process::id()
    );
    let alone = output(&tree, &probe).await;
    assert!(
        alone.ends_with("apart\nread-only\n") && !alone.contains("beside"),
        "{alone}"
    );
    start(&tree, "echo up > /dev/shm/mark; echo up; sleep 600").await;
    assert_eq!(output(&tree, "cat /dev/shm/mark").await, "up\n");
    assert_eq!(output(&tree, &probe).await, alone);
    let refused = failure(&tree, &fetch(&port.to_string())).await;
    assert_eq!(refused.unreached, [Reach::of_local_port(port)]);
    assert!(failure(&tree, "false").await.unreached.is_empty());
    assert_eq!(site.fingerprint(), before);
}

#[tokio::test]
async fn a_process_can_be_stopped_and_its_end_is_told() {
    let (site, processes) = (Site::new("touch a"), Processes::default());
    let (project, base, tree) = site.worktree(&Environment::default()).await;
    let tree = tree.with_processes(&processes);
    let failed = start(&tree, "printf 'no end of line'; exit 3").await;
    assert_eq!(
        (&*failed.output, failed.exit),
        ("no end of line", Some(Exit::Code { code: 3 }))
    );
    let read = async |tree: &Worktree, number| {
        tree.read_background(number, Wait::ForOutput(Duration::ZERO), &drop)
            .await
            .unwrap()
    };
    for _ in 0..2 {
        start(&tree, "echo up; sleep 600").await;
    }
    tree.stop_background(2).await.unwrap();
    assert_eq!(read(&tree, 2).await.unwrap().exit, Some(Exit::Killed));
    assert_eq!(read(&tree, 3).await.unwrap().exit, None);
    assert!(read(&tree, 4).await.unwrap_err().contains("no process 4"));

    // After a pause the agent is told, and no number is given out again.
    drop(processes);
    let processes = Processes::default();
    let tree = lease(&project, "run/task", &base, "1")
        .await
        .with_processes(&processes);
    let again = start(&tree, "echo up; sleep 600").await;
    assert!(
        again.number == 4 && again.output.contains("start anew"),
        "{again:?}"
    );

    // What the user allows takes a new sandbox.
    let allowed = allowing(&[Reach::of_path(site.root.to_str().unwrap()).unwrap()]);
    let tree = project
        .worktree("run/task", &base, "1", &allowed)
        .await
        .unwrap()
        .with_processes(&processes);
    assert!(output(&tree, "true").await.contains("start anew"));
    assert_eq!(read(&tree, 4).await.unwrap().exit, Some(Exit::Killed));
}

#[tokio::test]
async fn output_is_shown_as_it_comes_and_never_with_a_part_of_a_secret() {
    const SECRET: &str = "zq8Lk2Vw7Rt5Xn3Bm9Hc4Jd6";
    let (site, processes) = (
        Site::new(&format!("echo API_TOKEN={SECRET} > .env")),
        Processes::default(),
    );
    let tree = site
        .worktree(&Environment::default())
        .await
        .2
        .with_processes(&processes);
    let (half, rest) = SECRET.split_at(12);
    let script =
        format!("printf 'first\\n{half}'; until [ -e go ]; do sleep 0.05; done; echo {rest}");
    assert_eq!(start(&tree, &script).await.output, "first\n");
    let shown = Mutex::new(Vec::new());
    let watcher = |text: String| {
        if text.contains("first") {
            fs::write(tree.path().join("go"), "").unwrap();
        }
        shown.lock().unwrap().push(text);
    };
    let ran = tree
        .run_keeping_output(&script, CommandKind::Agent.time_limit(), &watcher)
        .await
        .unwrap();
    let later = tree
        .read_background(1, Wait::ForOutput(PATIENCE), &watcher)
        .await
        .unwrap()
        .unwrap();
    assert!(
        ran.passed() && later.output.starts_with("[secret:"),
        "{later:?}"
    );
    assert!(!shown.lock().unwrap().concat().contains(half));
}

#[tokio::test]
async fn a_job_can_be_waited_for_and_its_clipped_output_is_kept() {
    let (site, processes) = (Site::new("touch a"), Processes::default());
    let tree = site
        .worktree(&Environment::default())
        .await
        .2
        .with_processes(&processes);
    start(&tree, "echo first; until [ -e go ]; do sleep 0.05; done; seq 5000; echo NEEDLE; sleep 1.5; seq 9000").await;
    output(&tree, "touch go").await;
    let read = tree
        .read_background(1, Wait::ForEnd(PATIENCE), &drop)
        .await
        .unwrap()
        .unwrap();
    assert_eq!(read.exit, Some(Exit::Code { code: 0 }));
    assert!(read.output.starts_with("1\n2\n") && read.output.ends_with("output:1]"));
    assert!(
        tree.find("NEEDLE", Some("output:1"))
            .await
            .unwrap()
            .contains("5001")
    );
}
