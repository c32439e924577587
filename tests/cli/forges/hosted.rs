//! The real `gh` and `glab`, against servers that follow GitHub's and GitLab's API references.

use std::{fs, os::unix::fs::PermissionsExt};

use tokio::net::{TcpListener, UnixListener};

use super::{
    brief,
    hosted_server::{COMMENTS, Service, Shared, TOKEN, router},
    team,
};
use crate::support::{gitea::programs, script::SUMMARY, stage::Stage};

/// Signs the tool in, and gives the repository's address. Git's own traffic goes to a folder.
async fn serve(service: Service, stage: &mut Stage, records: &Shared) -> &'static str {
    stage.prefer_programs_in(&programs());
    stage.variables.extend([
        ("DO_NOT_TRACK", "1".to_owned()),
        ("GLAB_SEND_TELEMETRY", "false".to_owned()),
    ]);
    let router = router(service, records.clone());
    let (address, files) = if service == Service::GitHub {
        let socket = stage.path("hub.sock");
        tokio::spawn(
            axum::serve(UnixListener::bind(&socket).expect("a socket"), router).into_future(),
        );
        let files = vec![
            (
                "gh/config.yml",
                format!("version: \"1\"\nhttp_unix_socket: {}\n", socket.display()),
            ),
            (
                "gh/hosts.yml",
                format!("hub.test:\n  user: author\n  oauth_token: {TOKEN}\n"),
            ),
        ];
        ("https://hub.test/group/shop", files)
    } else {
        let listener = TcpListener::bind("127.0.0.1:0").await.expect("a port");
        let host = listener.local_addr().expect("it is bound");
        tokio::spawn(axum::serve(listener, router).into_future());
        let settings = format!(
            "hosts:\n  lab.test:\n    user: author\n    token: {TOKEN}\n    api_host: {host}\n    api_protocol: http\n"
        );
        (
            "https://lab.test/group/inner/shop",
            vec![("glab-cli/config.yml", settings)],
        )
    };
    for (name, text) in files {
        let path = stage.path("xdg/config").join(name);
        fs::create_dir_all(path.parent().expect("a folder")).expect("the stage is writable");
        fs::write(&path, text)
            .and_then(|()| fs::set_permissions(&path, fs::Permissions::from_mode(0o600)))
            .expect("its settings");
    }
    stage.sh(&format!(
        "git init -qb main; git add -A; git commit -qm First; git init -q --bare ../remote.git
         git config url.../remote.git.insteadOf {address}.git; git remote add origin {address}.git; git push -qu origin main"
    )).await;
    address
}

async fn ships_and_follows(service: Service) {
    let (model, records) = (team().await, Shared::default());
    let mut stage = Stage::with_team(&model.url(), "", "");
    let address = serve(service, &mut stage, &records).await;
    let (kept, is_github) = (
        || records.lock().expect("the server has not panicked"),
        service == Service::GitHub,
    );

    stage
        .run(&[
            "--yes",
            &format!("Do {address}{}/issues/3", if is_github { "" } else { "/-" }),
        ])
        .await
        .exits(0);
    assert!(brief(&model, "discuss").contains("It is urgent."));
    kept().is_expired = true;
    stage
        .convene(&["pr", "-m", "@true, {owner} :id"])
        .await
        .exits(1)
        .tells("auth login --hostname")
        .tells("is on origin");
    kept().is_expired = false;
    stage.convene(&["pr"]).await.exits(0).prints("/7");
    let made = kept().pull.clone().expect("it is open");
    let text = made[if is_github { "body" } else { "description" }]
        .as_str()
        .expect("a text");
    assert_eq!(made["title"], "@true, {owner} :id");
    assert!(
        text.starts_with(&format!(
            "{SUMMARY}\n{}/merge\n\nCloses #3",
            if is_github { "" } else { "\\" }
        )),
        "{text}"
    );

    kept().has_feedback = true;
    let status = stage
        .convene(&["pr", "--status", "--json"])
        .await
        .exits(0)
        .json();
    assert_eq!(status["checks"], "failed");
    assert_eq!(
        status["feedback"].as_array().map(Vec::len),
        Some(1 + COMMENTS)
    );
    stage.convene(&["pr", "--answer"]).await.exits(0);
    let task = brief(&model, "execute");
    assert!(
        task.contains("expected please") && task.contains("reader on A.txt:1"),
        "{task}"
    );
    stage.convene(&["pr"]).await.exits(0);
    assert_eq!(kept().posted.len(), 1);
    assert_eq!(
        stage
            .sh("git -C ../remote.git show convene/add-the-file:A.txt")
            .await,
        "right\nplease\n"
    );

    kept().is_limited = true;
    stage
        .convene(&["pr", "--status"])
        .await
        .exits(1)
        .tells("too many requests");
    let requests = kept().requests;
    stage
        .convene(&["pr", "--status"])
        .await
        .exits(1)
        .tells("too many requests");
    assert_eq!(kept().requests, requests);
}

#[tokio::test]
async fn github_is_shipped_to_and_followed_through_its_pages_and_limits() {
    ships_and_follows(Service::GitHub).await;
}

#[tokio::test]
async fn gitlab_is_shipped_to_and_followed_through_its_pages_and_limits() {
    ships_and_follows(Service::GitLab).await;
}

#[tokio::test]
async fn a_host_that_no_tool_is_signed_in_to_is_asked_nothing() {
    let (model, records) = (team().await, Shared::default());
    let mut stage = Stage::with_team(&model.url(), "", "");
    serve(Service::GitLab, &mut stage, &records).await;
    // `glab` has an address for the host, and no account there.
    stage.variables.extend([
        ("USER", "author".to_owned()),
        ("GITLAB_TOKEN", TOKEN.to_owned()),
    ]);
    stage
        .sh("sed -i '/user:/d; /token:/d' ../xdg/config/glab-cli/config.yml")
        .await;
    stage.run(&["--yes", "Add a file"]).await.exits(0);
    stage
        .convene(&["pr"])
        .await
        .exits(0)
        .prints("https://lab.test/group/inner/shop/compare/main...");
    assert_eq!(records.lock().unwrap().requests, 0);
}
