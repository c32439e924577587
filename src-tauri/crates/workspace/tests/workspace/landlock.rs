//! What Landlock keeps from a command where bubblewrap does not start. Each file, socket and port is the test's own.

use std::{net::TcpListener, os::unix::net::UnixListener};

use convene_protocol::{FolderError, Reach};
use convene_workspace::{Confinement, Needs, Owner, View};

use crate::support::*;

fn connect(family: &str, address: &str) -> String {
    format!("python3 -c 'import socket; socket.socket(socket.{family}).connect({address})'")
}

#[tokio::test]
async fn a_command_writes_only_to_its_own_and_reads_no_secrets() {
    const TEST: &str = "landlock::a_command_writes_only_to_its_own_and_reads_no_secrets";
    let Some(site) = Site::of_parent() else {
        let site = Site::in_sight(
            r"echo 1 > a; echo .env > .gitignore; mkdir -p '../app data' ../user/.ssh ../user/.cargo/bin ../user/.m2 ../user/lib
            echo PLANTED | tee .env '../app data/convene.db' ../user/.ssh/id ../user/.bashrc > ../user/.cargo/credentials.toml
            cd ../user; printf 'fund=false\n//registry.invalid/:_authToken=PLANTED\n' > .npmrc; touch lib/package.json
            echo '<settings><servers><server><password>PLANTED</password></server></servers></settings>' > .m2/settings.xml
            printf '#!/bin/sh\necho tool\n' > .cargo/bin/tool; chmod +x .cargo/bin/tool",
        );
        let look = || {
            (
                site.fingerprint(),
                sh(&site.root, "find user -type f -exec cksum {} + | sort"),
            )
        };
        let before = look();
        site.passes_as_child(
            TEST,
            &format!("{LANDLOCK}\n{OWN_HOME}\nPATH=$PATH:$HOME/.cargo/bin"),
        );
        return assert_eq!(look(), before);
    };
    let (_, _, tree) = site.worktree(&Default::default()).await;
    let root = site.root.display();
    let seen = output(
        &tree,
        &format!("grep -rls PLANTED {root}; tool; npm config get fund; git status -s"),
    )
    .await;
    assert_eq!(seen, "tool\nfalse\n");
    for path in [
        "~/new",
        "~/.cargo/bin/tool",
        &format!("'{}/a'", site.folder.display()),
    ] {
        failure(&tree, &format!("echo x > {path}")).await;
    }
    output(
        &tree,
        "echo 2 > a; mkdir b; mv a b; echo x > $TMPDIR/note; cat <(echo y) > /dev/stdout",
    )
    .await;
    output(&tree, "python3 -c 'import pty; pty.openpty()'").await;
    failure(&tree, &format!("cat /proc/{}/environ", std::process::id())).await;
    for (command, missed) in [
        ("cat ~/lib/package.json", "lib"),
        ("cat ~/.m2/settings.xml", ".m2/settings.xml"),
    ] {
        let missed = Reach::of_path(&format!("{root}/user/{missed}"));
        assert_eq!(
            failure(&tree, command).await.unreached,
            Vec::from_iter(missed)
        );
    }
}

#[tokio::test]
async fn a_command_reaches_its_own_servers_and_of_the_users_only_those_that_are_allowed() {
    const TEST: &str =
        "landlock::a_command_reaches_its_own_servers_and_of_the_users_only_those_that_are_allowed";
    let Some(site) = Site::of_parent() else {
        return Site::in_sight("").passes_as_child(TEST, &format!("{LANDLOCK}\n{OWN_HOME}"));
    };
    let (service, socket) = (
        TcpListener::bind("127.0.0.1:0").unwrap(),
        site.root.join("s"),
    );
    let (port, _socket) = (
        service.local_addr().unwrap().port(),
        UnixListener::bind(&socket).unwrap(),
    );
    let wanted = [Reach::of_local_port(port)];
    let dial = connect("AF_INET", &format!(r#"("127.0.0.1", {port})"#));
    let (_, _, tree) = site.worktree(&Default::default()).await;
    assert_eq!(failure(&tree, &dial).await.unreached, wanted);
    failure(&tree, &connect("AF_UNIX", &format!("{socket:?}"))).await;
    let by_proxy = r#"python3 -c 'import urllib.request as u; u.urlopen("http://a.invalid/")'"#;
    assert_eq!(
        failure(&tree, by_proxy).await.unreached,
        Vec::from_iter(Reach::parse("a.invalid:80"))
    );
    let own = r#"python3 -c 'import socket as s
for family, address in (s.AF_UNIX, "own"), (s.AF_INET, ("127.0.0.1", 0)):
    a = s.socket(family); a.bind(address); a.listen(); s.socket(family).connect(a.getsockname())'"#;
    output(&tree, own).await;
    output(&site.worktree(&allowing(&wanted)).await.2, &dial).await;
}

#[tokio::test]
async fn a_program_that_it_cannot_hold_needs_the_users_consent() {
    const TEST: &str = "landlock::a_program_that_it_cannot_hold_needs_the_users_consent";
    let Some(site) = Site::of_parent() else {
        return Site::new("").passes_as_child(TEST, LANDLOCK);
    };
    let confine = async |allowed: &[Reach]| {
        let (_, _, tree) = site.worktree(&allowing(allowed)).await;
        let needs = Needs {
            owner: Owner::Session("a".into()),
            home: None,
            state: Vec::new(),
            hosts: Vec::new(),
            ignored_hosts: Vec::new(),
        };
        let made = Confinement::new(&site.home, Some(&tree), View::Copy, needs).await;
        made.map(|it| it.is_some())
    };
    let refusal = confine(&[]).await;
    assert!(matches!(
        refusal,
        Err(FolderError::SandboxFailed { .. } | FolderError::SandboxBlocked)
    ));
    assert_eq!(confine(&[Reach::unconfined()]).await, Ok(false));
}
