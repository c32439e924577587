//! A real Gitea on loopback, on which the stage's project is a repository.

use std::{env, fs, path::PathBuf};

use serde_json::{Value, json};

use super::{
    process::{Process, free_port, soon},
    stage::Stage,
};

pub const REPOSITORY: &str = "repos/author/shop";

/// Gitea, `gh`, `glab` and `tea`, as `scripts/test` installs them.
pub fn programs() -> PathBuf {
    let folder = PathBuf::from(env::var_os("HOME").expect("a home folder"))
        .join(".cache/convene/forges/bin");
    assert!(
        folder.exists(),
        "scripts/test installs the forges' programs, with micromamba"
    );
    folder
}

pub struct Gitea {
    pub site: String,
    settings: String,
    server: Option<Process>,
}

impl Gitea {
    /// The user is `author`, signed in with git and with `tea`. Their project has been pushed as `main`.
    pub async fn start(stage: &mut Stage) -> Self {
        stage.prefer_programs_in(&programs());
        let (port, folder) = (free_port(), stage.path("gitea"));
        let (site, settings) = (
            format!("http://127.0.0.1:{port}"),
            folder.join("app.ini").display().to_string(),
        );
        fs::create_dir_all(folder.join("home")).expect("a folder for it");
        let user = stage.sh("id -un").await;
        let text = format!(
            "RUN_USER = {user}I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true\nWORK_PATH = {}\n\
             [server]\nHTTP_ADDR = 127.0.0.1\nHTTP_PORT = {port}\nROOT_URL = {site}/\nDISABLE_SSH = true\nOFFLINE_MODE = true\n\
             [database]\nDB_TYPE = sqlite3\n[security]\nINSTALL_LOCK = true\n[api]\nMAX_RESPONSE_ITEMS = 2\n\
             [cron.update_checker]\nENABLED = false\n[log]\nLEVEL = Error\n",
            folder.display()
        );
        fs::write(&settings, text).expect("its settings");
        let mut gitea = Self {
            site,
            settings,
            server: None,
        };
        stage
            .sh(&format!("gitea -c '{}' migrate", gitea.settings))
            .await;
        for name in ["author", "reader"] {
            let account = format!(
                "--username {name} --password made-up-{name} --email {name}@example.com --must-change-password=false"
            );
            stage
                .sh(&format!(
                    "gitea -c '{}' admin user create {account}",
                    gitea.settings
                ))
                .await;
        }
        gitea.serve(stage).await;
        gitea
            .post(stage, "author", "user/repos", json!({ "name": "shop" }))
            .await;
        gitea.sign_in(stage, "first").await;
        let site = &gitea.site;
        stage.sh(&format!(
            "git config --global credential.helper store; git init -qb main; git add -A; git commit -qm 'feat: begin the shop'
             git remote add origin {site}/author/shop.git; git push -qu origin main"
        )).await;
        gitea
    }

    /// With a new token of this name.
    pub async fn sign_in(&self, stage: &Stage, name: &str) {
        let made = self
            .post(
                stage,
                "author",
                "users/author/tokens",
                json!({ "name": name, "scopes": ["all"] }),
            )
            .await;
        let (token, site) = (made["sha1"].as_str().expect("a token"), &self.site);
        stage.write(
            "home/.git-credentials",
            site.replace("://", &format!("://author:{token}@")) + "\n",
        );
        stage
            .sh(&format!(
                "rm -rf ../xdg/config/tea; tea login add --name local --url {site} --token {token}"
            ))
            .await;
    }

    pub async fn serve(&mut self, stage: &Stage) {
        let mut command = stage.command(programs().join("gitea"));
        self.server = Some(Process::start(
            command
                .args(["-c", &self.settings, "web"])
                .env("HOME", stage.path("gitea/home")),
        ));
        let wait = format!(
            "until curl -fs {}/api/healthz; do sleep 0.2; done",
            self.site
        );
        soon("Gitea", stage.sh(&wait)).await;
    }

    pub async fn stop(&mut self) {
        let server = self.server.take().expect("it serves");
        server.signal("KILL");
        server.end().await;
    }

    pub async fn call(
        &self,
        stage: &Stage,
        user: &str,
        method: &str,
        path: &str,
        body: Value,
    ) -> Value {
        let mut curl = stage.command("curl");
        curl.args([
            "--silent",
            "--fail-with-body",
            "--request",
            method,
            "--user",
            &format!("{user}:made-up-{user}"),
        ]);
        if !body.is_null() {
            curl.args([
                "--header",
                "content-type: application/json",
                "--data-binary",
                &body.to_string(),
            ]);
        }
        let answer = Process::start(curl.arg(format!("{}/api/v1/{path}", self.site)))
            .end()
            .await
            .exits(0);
        serde_json::from_str(&answer.stdout).unwrap_or_default()
    }

    pub async fn post(&self, stage: &Stage, user: &str, path: &str, body: Value) -> Value {
        self.call(stage, user, "POST", path, body).await
    }

    /// Of the repository.
    pub async fn get(&self, stage: &Stage, path: &str) -> Value {
        self.call(
            stage,
            "author",
            "GET",
            &format!("{REPOSITORY}/{path}"),
            Value::Null,
        )
        .await
    }

    /// Gives its address.
    pub async fn issue(&self, stage: &Stage, title: &str, body: &str) -> String {
        let issue = self
            .post(
                stage,
                "reader",
                &format!("{REPOSITORY}/issues"),
                json!({ "title": title, "body": body }),
            )
            .await;
        issue["html_url"].as_str().expect("an address").to_owned()
    }

    /// CI fails on a pull request's latest commit, and a reader comments on the first line of `A.txt`.
    pub async fn object(&self, stage: &Stage, number: u64, comment: &str) {
        let branch = self.get(stage, &format!("pulls/{number}")).await["head"]["ref"].clone();
        let reference = format!("refs/heads/{}", branch.as_str().expect("a branch"));
        let tip = format!("git ls-remote origin {reference} | cut -f 1");
        // Gitea takes a moment to tell a pull request of a push.
        let commit = json!(stage.sh(&tip).await.trim());
        while self.get(stage, &format!("pulls/{number}")).await["head"]["sha"] != commit {
            tokio::time::sleep(std::time::Duration::from_millis(100)).await;
        }
        // More than a page has.
        for (name, state) in [
            ("spelling", "failure"),
            ("build", "success"),
            ("unit", "success"),
        ] {
            let status = json!({ "context": name, "state": state, "description": format!("The {name} job has ended") });
            self.post(
                stage,
                "author",
                &format!(
                    "{REPOSITORY}/statuses/{}",
                    commit.as_str().expect("a commit")
                ),
                status,
            )
            .await;
        }
        let review = json!({ "event": "COMMENT", "comments": [{ "path": "A.txt", "new_position": 1, "body": comment }] });
        self.post(
            stage,
            "reader",
            &format!("{REPOSITORY}/pulls/{number}/reviews"),
            review,
        )
        .await;
    }
}
