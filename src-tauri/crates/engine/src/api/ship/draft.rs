//! What is suggested for a result's branch, commit and pull request. No model is asked.

use convene_flow::{
    Span,
    shipment::{
        Shipment,
        message::{self, History},
    },
};
use convene_forge::Git;
use convene_protocol::{
    ChatId, CheckedReport, MessageBody, Result, ShipDraft, ShipRemote, Verdict,
    command::RunShipDraft, text::slug,
};

use crate::{Engine, driver::RunProject};

const BRANCH_CHARS: usize = 40;

impl Engine {
    pub async fn run_ship_draft(&self, request: RunShipDraft) -> Result<ShipDraft> {
        let driver = self.runs.driver(&request.run)?;
        let (chat, words) = (driver.chat.clone(), (self.translations)(request.language));
        let run = RunProject::open(&driver).await?;
        let result = driver.standing_result()?;
        // This names the cause where the folder is in no repository.
        run.project.branch_tip("convene").await?;
        // A branch can be made without the program.
        let has_git = convene_process::has_program("git").await;
        let git = has_git.then(|| Git::at(run.project.folder()));
        let stored = self.shipment(&chat)?;
        let earlier = stored.as_ref().filter(|it| it.goes_on());
        let added = run.unshipped(earlier, &result).await?;
        let changes = run.project.changes(&added.base, &added.head).await?;
        let paths = Vec::from_iter(changes.iter().map(|it| it.path.clone()));
        let since = stored.as_ref().map_or(0, |it| it.at);
        let reports = self.reports_on(&chat, &paths, since)?;
        let points = Vec::from_iter(reports.iter().flat_map(|it| it.report.result.clone()));
        let named = self.data.chat(&chat)?;
        let title = match &reports[..] {
            [only] if named.title.is_none() || stored.is_some() => only.title.clone(),
            _ if earlier.is_some() => words.text("requests.follow_up"),
            _ => self.title_of_chat(&named)?,
        };

        let (mut history, mut remotes, mut message) = (History::default(), Vec::new(), None);
        if let Some(git) = &git {
            history = History {
                all: git.subjects(&[]).await?,
                near: git.subjects(&paths).await?,
            };
            remotes = remotes_of(git, run.branch(), earlier).await?;
            if let Some(earlier) = earlier.filter(|_| paths.is_empty()) {
                message = git.message_of(&earlier.commit).await?;
            }
        }
        let has_pull = earlier.is_some_and(|it| it.pull.is_some());
        let summary = match has_pull {
            true => self.summary(&chat, &points, since)?,
            false => {
                let all = self.reports_on(&chat, &run.paths_in(&result).await?, 0)?;
                let points = Vec::from_iter(all.into_iter().flat_map(|it| it.report.result));
                self.summary(&chat, &points, 0)?
            }
        };
        let mut text = vec![summary];
        text.extend(self.closing(&run, &chat).await?.filter(|_| !has_pull));
        text.extend(self.proof_text(&driver, &run, &result, words).await?);
        text.extend(has_pull.then(|| words.text("requests.own_commits_only")));
        let with_secrets = changes.into_iter().filter(|it| it.adds_secret);
        Ok(ShipDraft {
            branch: match earlier {
                Some(earlier) => earlier.branch.clone(),
                None => free_branch(&run, &title).await?,
            },
            message: message.unwrap_or_else(|| message::write(&title, &points, &paths, &history)),
            remotes,
            text: text.join("\n\n").trim().to_owned(),
            secrets: with_secrets.map(|it| it.path).collect(),
            left_behind: match earlier {
                Some(_) => Vec::new(),
                None => self.applied_and_uncommitted(&run, &chat, &result).await?,
            },
        })
    }

    /// The files with earlier work of the conversation's that is in the user's folder, and in no commit.
    async fn applied_and_uncommitted(
        &self,
        run: &RunProject<'_>,
        chat: &ChatId,
        result: &Span,
    ) -> Result<Vec<String>> {
        let uncommitted = Span {
            base: run.project.revision("HEAD", &result.base).await?,
            head: result.base.clone(),
        };
        let mut paths = run.paths_in(&uncommitted).await?;
        let reports = self.reports_on(chat, &paths, 0)?;
        let has_applied = !self.store().runs_that_applied(chat)?.is_empty();
        let files = Vec::from_iter(reports.iter().flat_map(|it| &it.evidence.files));
        paths.retain(|path| has_applied && files.iter().any(|it| it.path == *path));
        Ok(paths)
    }

    /// The accepted ones whose work is in these files.
    fn reports_on(
        &self,
        chat: &ChatId,
        paths: &[String],
        since: u64,
    ) -> Result<Vec<CheckedReport>> {
        let mut reports = Vec::new();
        for message in self.store().reports(chat)? {
            if let MessageBody::Report { checked, .. } = message.body
                && message.at > since
                && matches!(checked.verdict, Verdict::Accepted { .. })
                && checked
                    .evidence
                    .files
                    .iter()
                    .any(|it| paths.contains(&it.path))
                && !self
                    .runs
                    .read(&message.run, |run| run.has_lost(&checked.report))?
            {
                reports.push(*checked);
            }
        }
        Ok(reports)
    }
}

/// A pull request goes into the user's branch where the remote has that, and otherwise into the default one.
async fn remotes_of(
    git: &Git,
    current: Option<String>,
    earlier: Option<&Shipment>,
) -> Result<Vec<ShipRemote>> {
    let (mut names, mut remotes) = (git.remotes().await?, Vec::new());
    names.sort_by_key(|name| earlier.and_then(Shipment::remote) != Some(name));
    let current =
        current.filter(|it| it != "HEAD" && earlier.is_none_or(|earlier| earlier.branch != *it));
    for name in names {
        let (mut base, mut own_commits) = (current.clone().unwrap_or_default(), 0);
        let default = git.default_branch(Some(&name)).await?;
        for branch in current.iter().chain(&default) {
            let range = format!("refs/remotes/{name}/{branch}..HEAD");
            if let Some(count) = git.count(&range).await? {
                (base, own_commits) = (branch.clone(), count);
                break;
            }
        }
        if let Some(Shipment { branch, .. }) = earlier.filter(|it| it.pushed.is_some()) {
            let range = format!("refs/remotes/{name}/{branch}..refs/heads/{branch}");
            own_commits = git.count(&range).await?.unwrap_or(0);
        }
        remotes.push(ShipRemote {
            name,
            base,
            own_commits,
        });
    }
    Ok(remotes)
}

async fn free_branch(run: &RunProject<'_>, title: &str) -> Result<String> {
    let slug = slug(title, BRANCH_CHARS);
    let stem = format!("convene/{}", slug.as_deref().unwrap_or("result"));
    let (mut name, mut number) = (stem.clone(), 1);
    while run.project.branch_tip(&name).await? != (None, false) {
        number += 1;
        name = format!("{stem}-{number}");
    }
    Ok(name)
}
