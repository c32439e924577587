//! The proxy. Every server here is the test's own, and a name under `.invalid` leads nowhere.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    net::{TcpListener, TcpStream},
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    thread,
};

use convene_protocol::{FolderError, Network, Reach};
use convene_workspace::{CommandKind, Environment};

use crate::support::*;

/// Serves a folder's files, and notes each request's head. It also plays a proxy, for its own files.
struct Server {
    port: u16,
    heads: Arc<Mutex<Vec<String>>>,
}

impl Server {
    fn start(folder: PathBuf) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a free port");
        let port = listener.local_addr().expect("it is bound").port();
        let heads = Arc::new(Mutex::default());
        let noted = Arc::clone(&heads);
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                Self::answer(&client, &folder, &noted);
            }
        });
        Self { port, heads }
    }

    fn answer(mut client: &TcpStream, folder: &Path, heads: &Mutex<Vec<String>>) {
        let lines = BufReader::new(client).lines().map_while(Result::ok);
        let head = Vec::from_iter(lines.take_while(|line| !line.is_empty())).join("\n");
        heads.lock().expect("no panic").push(head.clone());
        if head.starts_with("CONNECT") {
            client
                .write_all(b"HTTP/1.1 200 OK\r\n\r\n")
                .expect("it is listening");
            return Self::answer(client, folder, heads);
        }
        let target = head.split(' ').nth(1).unwrap_or_default();
        let name = target.trim_end_matches('/').rsplit('/').next();
        let kind = if target.ends_with('/') {
            "text/html"
        } else {
            "application/json"
        };
        let (status, body) = match fs::read(folder.join(name.unwrap_or_default())) {
            Ok(body) => ("200 OK", body),
            Err(_) => ("404 Not Found", Vec::new()),
        };
        let head = format!(
            "HTTP/1.1 {status}\r\nConnection: close\r\nContent-Type: {kind}\r\nContent-Length: {}\r\n\r\n",
            body.len()
        );
        // A client that only tried the port has gone.
        client.write_all(&[head.into_bytes(), body].concat()).ok();
    }

    fn heads(&self) -> Vec<String> {
        self.heads.lock().expect("no panic").clone()
    }
}

fn reaches(text: &str) -> Vec<Reach> {
    text.split(' ').filter_map(Reach::parse).collect()
}

fn fetch(url: &str) -> String {
    format!(
        r#"python3 -c 'import urllib.request as u; print(u.urlopen("{url}").read().decode(), end="")'"#
    )
}

#[tokio::test]
async fn a_service_on_this_machine_is_out_of_reach_and_named_until_it_is_allowed() {
    let site = Site::new("echo hello > ../page");
    let server = Server::start(site.root.clone());
    let wanted = [Reach::of_local_port(server.port)];
    // It names no port when it fails.
    let silent = format!(
        "{} 2>/dev/null",
        fetch(&format!("http://127.0.0.1:{}/page", server.port))
    );
    let by_proxy = format!("no_proxy= NO_PROXY= {silent}");
    let (_, _, tree) = site.worktree(&Default::default()).await;
    for command in [&silent, &by_proxy] {
        for kind in [CommandKind::Check, CommandKind::Agent] {
            assert_eq!(tree.run(command, kind).await.unwrap().unreached, wanted);
        }
    }
    assert!(matches!(
        tree.require_answers(),
        Err(FolderError::NeedsAccess { .. })
    ));
    assert_eq!(server.heads(), [""; 0]);

    let (_, _, tree) = site.worktree(&allowing(&wanted)).await;
    for command in [
        &silent,
        &by_proxy,
        &silent.replace("127.0.0.1", "localhost"),
    ] {
        assert_eq!(output(&tree, command).await, "hello\n");
    }
    let off = Environment {
        checks_network: Network::Off,
        ..allowing(&wanted)
    };
    assert_eq!(
        failure(&site.worktree(&off).await.2, &silent)
            .await
            .unreached,
        []
    );
}

#[tokio::test]
async fn a_commands_own_server_is_no_question_even_on_a_port_that_the_user_has_too() {
    let site = Site::new("echo own > page");
    let port = Server::start(site.root.clone()).port;
    let get = format!(
        "{} 2>/dev/null",
        fetch(&format!("http://127.0.0.1:{port}/page"))
    );
    let command = format!(
        "{get}; python3 -m http.server {port} >/dev/null 2>&1 & until {get}; do sleep 0.05; done; false"
    );
    let result = failure(&site.worktree(&Default::default()).await.2, &command).await;
    assert_eq!((&*result.output, result.unreached), ("own\n", vec![]));
}

#[tokio::test]
async fn other_hosts_are_refused_and_named_and_allowed_ones_go_through_the_users_proxy() {
    const TEST: &str =
        "network::other_hosts_are_refused_and_named_and_allowed_ones_go_through_the_users_proxy";
    const TUNNEL: &str = r#"python3 -c 'import http.client as h, os
c = h.HTTPConnection(os.environ["HTTPS_PROXY"][7:]); c.set_tunnel("b.invalid", 443); c.request("GET", "/page")
print(c.getresponse().read().decode(), end="")'"#;
    let Some(site) = Site::of_parent() else {
        let site = Site::new("echo hello > ../page");
        let proxy = Server::start(site.root.clone());
        let variables = format!("export ALL_PROXY=http://me:a%40b@127.0.0.1:{}", proxy.port);
        site.passes_as_child(TEST, &format!("{OWN_HOME}\n{variables}"));
        let heads = proxy.heads();
        let first_lines = Vec::from_iter(heads.iter().filter_map(|it| it.lines().next()));
        let expected = [
            "GET http://a.invalid/page HTTP/1.1",
            "CONNECT b.invalid:443 HTTP/1.1",
            "GET /page HTTP/1.1",
        ];
        assert_eq!(first_lines, expected);
        return assert!(
            heads[..2].iter().all(|it| it.contains("Basic bWU6YUBi")),
            "{heads:?}"
        );
    };
    let both = format!("{}; {TUNNEL}", fetch("http://a.invalid/page"));
    let hosts = reaches("a.invalid:80 b.invalid");
    let (_, _, tree) = site.worktree(&Default::default()).await;
    assert_eq!(failure(&tree, &both).await.unreached, hosts);
    assert_eq!(output(&tree, "env | grep -c a%40b; true").await, "0\n");

    let (_, _, tree) = site.worktree(&allowing(&hosts)).await;
    assert_eq!(output(&tree, &both).await, "hello\nhello\n");
    let other_port = failure(&tree, &fetch("http://a.invalid:81/page")).await;
    assert_eq!(other_port.unreached, reaches("a.invalid:81"));
}

#[tokio::test]
async fn npm_and_pip_install_from_the_mirrors_that_the_user_has_set() {
    const TEST: &str = "network::npm_and_pip_install_from_the_mirrors_that_the_user_has_set";
    const PACKAGES: &str = r#"echo '{}' > package.json; mkdir -p ../served/package ../served/lib-1.dist-info ../user/.config/pip; cd ../served
        echo '{"name": "dep", "version": "1.0.0"}' > package/package.json; echo 'console.log("npm")' > package/index.js
        tar czf dep.tgz package
        echo '{"name": "dep", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": {"name": "dep", "version": "1.0.0",
          "dist": {"tarball": "http://npm.invalid/dep.tgz"}}}}' > dep
        echo 'print("pip")' > lib.py; printf 'Metadata-Version: 2.1\nName: lib\nVersion: 1\n' > lib-1.dist-info/METADATA
        printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n' > lib-1.dist-info/WHEEL; touch lib-1.dist-info/RECORD
        python3 -m zipfile -c lib-1-py3-none-any.whl lib.py lib-1.dist-info
        echo '<a href="/lib-1-py3-none-any.whl">lib-1-py3-none-any.whl</a>' > lib"#;
    let Some(site) = Site::of_parent() else {
        let site = Site::in_sight(PACKAGES);
        let port = Server::start(site.root.join("served")).port;
        // One mirror is behind the user's proxy, and the other on this machine.
        let settings = format!(
            r"export HTTP_PROXY=http://127.0.0.1:{port} HTTPS_PROXY=http://127.0.0.1:{port}
            printf 'registry=http://npm.invalid/\nupdate-notifier=false\naudit=false\n' > user/.npmrc
            printf '[global]\nindex-url = http://127.0.0.1:{port}/simple\ndisable-pip-version-check = true\n' > user/.config/pip/pip.conf"
        );
        for mode in ["", LANDLOCK] {
            site.passes_as_child(TEST, &format!("{mode}\n{OWN_HOME}\n{settings}"));
            sh(&site.root, "chmod -R u+rwx 'app data'; rm -r 'app data'");
        }
        return;
    };
    let (_, _, tree) = site.worktree(&Default::default()).await;
    let install = "npm install dep && python3 -m venv .venv && .venv/bin/pip install lib";
    let result = tree.run(install, CommandKind::Agent).await.unwrap();
    assert!(result.passed(), "{result:#?}");
    assert_eq!(
        output(
            &tree,
            "node node_modules/dep; .venv/bin/python -c 'import lib'"
        )
        .await,
        "npm\npip\n"
    );
}
