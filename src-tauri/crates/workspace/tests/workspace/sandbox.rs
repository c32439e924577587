//! What bubblewrap keeps from a command. Each file, socket and port here is the test's own.

use std::{
    net::TcpListener,
    os::{
        linux::net::SocketAddrExt,
        unix::net::{SocketAddr, UnixListener},
    },
};

use convene_protocol::{
    FolderError,
    Network::{Off, Open},
    Sandbox,
};
use convene_workspace::{CommandKind, Environment, Worktree, sandbox, sandbox_problem};

use crate::support::*;

const PNPM: &str = "pnpm --offline --config.update-notifier=false";

async fn can(tree: &Worktree, command: &str, kind: CommandKind) -> bool {
    tree.run(command, kind)
        .await
        .expect("the command starts")
        .passed()
}

fn connect(family: &str, address: &str) -> String {
    format!(r#"python3 -c 'import socket; socket.socket(socket.{family}).connect({address})'"#)
}

#[tokio::test]
async fn the_level_in_force_is_found_by_trying() {
    if Site::of_parent().is_some() {
        let found = format!(
            "{:?} {}",
            sandbox().await,
            sandbox_problem().await.is_some()
        );
        return assert_eq!(Ok(found), std::env::var("EXPECTED"));
    }
    assert_eq!(
        sandbox().await,
        Sandbox::Bubblewrap,
        "these tests need a working bubblewrap"
    );
    for (prelude, expected) in [
        (NO_SANDBOX, "None false"),
        (LANDLOCK, "Landlock true"),
        (
            &format!("{LANDLOCK}\nexport CONVENE_SANDBOX=bubblewrap"),
            "None true",
        ),
    ] {
        let prelude = format!("{prelude}\nexport EXPECTED='{expected}'");
        Site::new("").passes_as_child("sandbox::the_level_in_force_is_found_by_trying", &prelude);
    }
}

#[tokio::test]
async fn a_command_writes_only_to_its_own_and_reads_no_secrets() {
    let Some(site) = Site::of_parent() else {
        let site = Site::in_sight("echo 1 > a; echo .env > .gitignore; echo secret > .env; cd ..
            mkdir -p 'app data' user/.ssh user/.cargo/bin user/.cargo/registry user/.cache; cd user
            echo secret | tee '../app data/convene.db' .ssh/id .netrc > .cargo/credentials.toml
            printf 'fund=false\\n//registry.example/:_authToken=secret\\n' > .npmrc
            printf '#!/bin/sh\\necho tool\\n' > .cargo/bin/tool; chmod +x .cargo/bin/tool; echo cached > .cargo/registry/crate");
        let look = || {
            (
                site.fingerprint(),
                sh(&site.root, "find user -type f -exec cksum {} + | sort"),
            )
        };
        let before = look();
        let prelude = "export HOME=$PWD/user PATH=$PWD/user/.cargo/bin:$PATH; unset SHELL CARGO_HOME XDG_CACHE_HOME XDG_CONFIG_HOME";
        site.passes_as_child(
            "sandbox::a_command_writes_only_to_its_own_and_reads_no_secrets",
            prelude,
        );
        return assert_eq!(look(), before);
    };
    let (_, _, tree) = site.worktree(&Default::default()).await;
    assert_eq!(
        output(&tree, "pwd").await.trim_end(),
        site.folder.to_str().unwrap()
    );
    let secrets =
        "grep -rs secret ~ '../app data' .env; cat ~/.npmrc ~/.cargo/registry/crate; tool";
    assert_eq!(output(&tree, secrets).await, "fund=false\ncached\ntool\n");
    for path in [
        "../beside",
        "~/.cargo/bin/tool",
        "/run/convene/objects-0/new",
    ] {
        assert!(
            !can(&tree, &format!("echo x > {path}"), CommandKind::Check).await,
            "{path}"
        );
    }
    output(
        &tree,
        r#"echo 2 | tee "$PWD/a" /tmp/note ~/new ~/.cache/new > ~/.cargo/registry/crate"#,
    )
    .await;
    assert_eq!(
        output(&tree, "cat a /tmp/note ~/.cargo/registry/crate").await,
        "2\n2\n2\n"
    );
}

#[tokio::test]
async fn the_network_follows_the_purpose_and_the_settings() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let command = connect(
        "AF_INET",
        &format!(r#"("127.0.0.1", {})"#, server.local_addr().unwrap().port()),
    );
    let site = Site::new("");
    for (checks_network, commands_network) in [(Open, Off), (Off, Open)] {
        let environment = Environment {
            checks_network,
            commands_network,
            ..Default::default()
        };
        let (_, _, tree) = site.worktree(&environment).await;
        assert_eq!(
            can(&tree, &command, CommandKind::Check).await,
            checks_network == Open
        );
        assert_eq!(
            can(&tree, &command, CommandKind::Agent).await,
            commands_network == Open
        );
    }
}

#[tokio::test]
async fn sockets_made_outside_are_out_of_reach_even_with_the_network() {
    let (site, temp) = (Site::in_sight(""), Site::new(""));
    let environment = Environment {
        checks_network: Open,
        ..Default::default()
    };
    let (_, _, tree) = site.worktree(&environment).await;
    let paths = [site.root.join("s"), temp.root.join("s")];
    let mut sockets: Vec<_> = paths
        .iter()
        .map(|path| (SocketAddr::from_pathname(path), path.display().to_string()))
        .collect();
    if kernel_scopes_abstract_sockets() {
        let name = format!("convene-test-{}", std::process::id());
        sockets.push((SocketAddr::from_abstract_name(&name), format!("\\0{name}")));
    }
    for (address, name) in sockets {
        let _server = UnixListener::bind_addr(&address.unwrap()).unwrap();
        let command = connect("AF_UNIX", &format!("\"{name}\""));
        site.sh(&command);
        assert!(!can(&tree, &command, CommandKind::Check).await, "{name}");
    }
    let own = r#"python3 -c 'import socket as s; a = s.socket(s.AF_UNIX); a.bind("/tmp/own"); a.listen(); s.socket(s.AF_UNIX).connect("/tmp/own")'"#;
    output(&tree, own).await;
}

fn kernel_scopes_abstract_sockets() -> bool {
    use landlock::{CompatLevel, Compatible, Ruleset, RulesetAttr, Scope};
    let rules = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    rules.scope(Scope::AbstractUnixSocket).is_ok()
}

#[tokio::test]
async fn a_daemon_in_a_session_of_its_own_ends_too() {
    let site = Site::new("touch lock");
    let (_, _, tree) = site.worktree(&Default::default()).await;
    output(&tree, "setsid flock lock sh -c 'touch started; sleep 600' >/dev/null 2>&1 & until test -e started; do sleep 0.01; done").await;
    let lock = std::fs::File::open(tree.path().join("lock")).unwrap();
    eventually("the daemon's end", || lock.try_lock().is_ok()).await;
}

#[tokio::test]
async fn a_sandbox_that_fails_is_started_again_and_never_blamed_on_the_command() {
    const TEST: &str =
        "sandbox::a_sandbox_that_fails_is_started_again_and_never_blamed_on_the_command";
    /// Fails once for each line of the file `failures`.
    const FAILING: &str = r#"mkdir bin; cat > bin/bwrap <<END
#!/bin/sh
if test -s "$PWD/failures"; then sed -i 1d "$PWD/failures"; echo 'bwrap: no mount' >&2; exit 1; fi
exec "$(command -v bwrap)" "\$@"
END
chmod +x bin/bwrap; PATH=$PWD/bin:$PATH; unset SHELL"#;
    let Some(site) = Site::of_parent() else {
        return Site::new("").passes_as_child(TEST, FAILING);
    };
    let (_, _, tree) = site.worktree(&Default::default()).await;
    assert!(
        !can(
            &tree,
            "echo ran >> runs; echo 'bwrap: no mount'; exit 1",
            CommandKind::Check
        )
        .await
    );
    sh(&site.root, "seq 1 > failures");
    assert_eq!(output(&tree, "cat runs").await, "ran\n");
    sh(&site.root, "seq 99 > failures");
    let failure = FolderError::CannotRun {
        command: "true".into(),
        cause: "bwrap: no mount".into(),
    };
    assert_eq!(tree.run("true", CommandKind::Check).await, Err(failure));
}

#[tokio::test]
async fn npm_installs_for_a_user_who_has_no_cache_yet() {
    let Some(site) = Site::of_parent() else {
        for mode in ["", OLD_BUBBLEWRAP, LANDLOCK] {
            let site = Site::in_sight(
                r#"mkdir package ../user; echo '{"name": "dep", "version": "1.0.0"}' > package/package.json
                echo 'console.log("dep")' > package/index.js; tar czf dep.tgz package; echo '{}' > package.json"#,
            );
            let prelude = format!("{mode}\nexport HOME=$PWD/user; unset SHELL npm_config_cache");
            site.passes_as_child(
                "sandbox::npm_installs_for_a_user_who_has_no_cache_yet",
                &prelude,
            );
            assert_eq!(site.sh("ls -A ../user"), "");
        }
        return;
    };
    let (project, base, tree) = site.worktree(&Default::default()).await;
    output(&tree, "npm install --offline --no-audit ./dep.tgz").await;
    assert_eq!(output(&tree, "node node_modules/dep").await, "dep\n");
    let result = tree.commit(&base).await.unwrap();
    assert_eq!(
        changed(&project, &base, &result).await,
        ["package-lock.json", "package.json"]
    );
}

#[tokio::test]
async fn pnpm_adds_a_package_and_leaves_the_users_store_alone() {
    const TEST: &str = "sandbox::pnpm_adds_a_package_and_leaves_the_users_store_alone";
    const USER: &str = "unset SHELL PNPM_HOME XDG_DATA_HOME XDG_CACHE_HOME XDG_STATE_HOME";
    let Some(site) = Site::of_parent() else {
        let site = Site::in_sight(&format!(
            r#"mkdir package ../user; echo '{{}}' > package.json
            for name in old new; do
              echo '{{"name": "'$name'", "version": "1.0.0"}}' > package/package.json
              echo "console.log('$name')" > package/index.js; tar czf $name.tgz package
            done
            {USER}; HOME=$(cd ../user; pwd) {PNPM} add ./old.tgz"#
        ));
        let look = || (site.fingerprint(), site.sh("find ../user | sort"));
        let before = look();
        for mode in ["", OLD_BUBBLEWRAP] {
            // As `pnpm setup` has it.
            let path = "export PATH=$PATH:$HOME/.local/share/pnpm";
            site.passes_as_child(
                TEST,
                &format!("{mode}\nexport HOME=$PWD/user; {USER}; {path}"),
            );
            assert_eq!(look(), before);
        }
        return;
    };
    let (project, _, tree) = site.worktree(&Default::default()).await;
    output(&tree, &format!("{PNPM} add ./new.tgz")).await;
    let both = "node node_modules/old; node node_modules/new";
    assert_eq!(output(&tree, both).await, "old\nnew\n");
    project.forget("run").await.unwrap();
}
