//! What is suggested for a result's branch, commit and pull request. No model is asked.

use convene_flow::{
    Run, Span,
    shipment::{
        Shipment,
        message::{self, History},
    },
};
use convene_forge::Git;
use convene_i18n::Words;
use convene_protocol::{
    ChatId, CheckedReport, MessageBody, Result, ShipDraft, ShipRemote, TurnKind, Verdict,
    Verification,
    command::RunShipDraft,
    text::{fenced, slug},
};
use convene_store::Page;

use super::secrets_in;
use crate::{
    Engine, Inputs,
    driver::{RunDriver, RunProject},
};

const BRANCH_CHARS: usize = 40;
/// The summary is among a conversation's latest messages.
const LATEST: u32 = 50;
/// GitHub takes 65,536 characters in all.
const MAX_RECEIPT_CHARS: usize = 40_000;

impl Engine {
    pub async fn run_ship_draft(
        &self,
        RunShipDraft { run, language }: RunShipDraft,
    ) -> Result<ShipDraft> {
        let (driver, words) = (self.runs.driver(&run)?, (self.translations)(language));
        let (chat, result) =
            driver.read(|run| (run.setup().chat.clone(), run.standing_result()))?;
        let (run, result) = (RunProject::open(&driver).await?, result?);
        run.project.branch_tip("convene").await?;
        // A branch can be made without the program.
        let git = convene_process::has_program("git")
            .await
            .then(|| Git::at(run.project.folder()));
        let stored: Option<Shipment> = self.data.store.shipment(&chat)?;
        let earlier = stored.as_ref().filter(|it| it.goes_on());
        let added = match earlier {
            Some(earlier) => run.since(&earlier.result, &result).await?,
            None => result.clone(),
        };
        let (paths, since) = (
            run.paths_in(&added).await?,
            stored.as_ref().map_or(0, |it| it.at),
        );
        let reports = self.reports_on(&chat, &paths, since)?;
        let points = Vec::from_iter(reports.iter().flat_map(|it| it.report.result.clone()));
        let named = self.data.chat(&chat)?;
        let title = match &reports[..] {
            [only] if named.title.is_none() || stored.is_some() => only.title.clone(),
            _ if earlier.is_some() => words.text("requests.follow_up"),
            _ => self.title_of_chat(&named)?,
        };

        let (mut history, mut remotes, mut message) = (
            History {
                all: Vec::new(),
                near: Vec::new(),
            },
            Vec::new(),
            None,
        );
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
                self.summary(
                    &chat,
                    &Vec::from_iter(all.into_iter().flat_map(|it| it.report.result)),
                    0,
                )?
            }
        };
        let mut text = vec![summary];
        text.extend(self.closing(&run, &chat).await?.filter(|_| !has_pull));
        text.extend(self.proof_text(&driver, &run, &result, words).await?);
        text.extend(has_pull.then(|| words.text("requests.own_commits_only")));
        Ok(ShipDraft {
            branch: match earlier {
                Some(earlier) => earlier.branch.clone(),
                None => free_branch(&run, &title).await?,
            },
            message: message.unwrap_or_else(|| message::write(&title, &points, &paths, &history)),
            remotes,
            text: text.join("\n\n").trim().to_owned(),
            secrets: secrets_in(&run, &result).await?,
        })
    }

    /// The accepted ones whose work is in these files.
    fn reports_on(
        &self,
        chat: &ChatId,
        paths: &[String],
        since: u64,
    ) -> Result<Vec<CheckedReport>> {
        let messages = self
            .data
            .store
            .reports(chat)?
            .into_iter()
            .filter(|it| it.at > since);
        let reports = messages.filter_map(|message| match message.body {
            MessageBody::Report { checked, .. } => Some(*checked),
            _ => None,
        });
        let counts = |it: &CheckedReport| {
            matches!(it.verdict, Verdict::Accepted { .. })
                && it
                    .evidence
                    .files
                    .iter()
                    .any(|file| paths.contains(&file.path))
        };
        Ok(reports.filter(counts).collect())
    }

    /// The controller's, if it has summed up all of the work. Otherwise what the reports say.
    fn summary(&self, chat: &ChatId, points: &[String], since: u64) -> Result<String> {
        let mut latest = self.data.store.messages(chat, Page::Before(None), LATEST)?;
        latest.retain(|it| it.at > since);
        let mut working = self.data.store.reports(chat)?;
        working.retain(|it| it.at > since);
        let summary = latest
            .into_iter()
            .rev()
            .find_map(|message| match message.body {
                MessageBody::Reply {
                    kind: TurnKind::Summary,
                    text,
                    ..
                } if working.iter().all(|it| it.run == message.run) => Some(text),
                _ => None,
            });
        Ok(summary.unwrap_or_else(|| {
            Vec::from_iter(points.iter().map(|it| format!("- {it}"))).join("\n")
        }))
    }

    /// The forges know this phrase in English only.
    async fn closing(&self, run: &RunProject<'_>, chat: &ChatId) -> Result<Option<String>> {
        let Some(MessageBody::User { text, .. }) =
            self.data.store.first_of_user(chat)?.map(|it| it.body)
        else {
            return Ok(None);
        };
        let issues = self
            .issues_in(&run.project.folder().display().to_string(), &text)
            .await?;
        let git = Git::at(run.project.folder());
        let Some((forge, link)) = issues.first() else {
            return Ok(None);
        };
        let usual = match git.remotes().await?.first() {
            Some(remote) => git.repository(remote).await?,
            None => None,
        };
        let repository = if usual.is_some_and(|it| forge.is(&it)) {
            ""
        } else {
            &link.repository.path
        };
        Ok(Some(format!("Closes {repository}#{}", link.number)))
    }

    /// The verdict on exactly this result, and its receipt.
    async fn proof_text(
        &self,
        driver: &RunDriver,
        run: &RunProject<'_>,
        result: &Span,
        words: &Words,
    ) -> Result<Vec<String>> {
        let (chat, view) = (
            driver.read(|run| run.setup().chat.clone())?,
            self.runs.view(driver)?,
        );
        let mut text = vec![format!("### {}", words.text("requests.proof"))];
        let is_incomplete =
            view.earlier_incomplete || view.tasks.iter().any(|it| !it.state.succeeded());
        text.extend(is_incomplete.then(|| words.text("requests.incomplete")));
        let of_result = |run: &Run| {
            let (checks, proof) = run.final_proof().filter(|_| run.result() == Some(result))?;
            Some((checks.to_vec(), proof.clone(), run.proof_terms()))
        };
        let mut proven = None;
        for id in self.data.store.runs_of_chat(&chat)?.iter().rev() {
            proven = self.runs.read(id, of_result)?;
            if proven.is_some() {
                break;
            }
        }
        let Some((checks, proof, (setup, changes_tests))) = proven else {
            text.push(words.text("requests.no_proof"));
            return Ok(text);
        };
        text.push(format!(
            "**{}**: {}",
            words.verdict(proof.verdict()),
            words.headline(&proof)
        ));
        let project = &run.project;
        let (base_tree, head_tree) = (
            project.tree_id(&result.base).await?,
            project.tree_id(&result.head).await?,
        );
        let is_on_head = project
            .tree_id(&project.revision("HEAD", &result.base).await?)
            .await?
            == base_tree;
        text.extend((!is_on_head).then(|| words.text("requests.other_base")));
        let inputs = Inputs {
            base_commit: project.revision_id("HEAD").await?.filter(|_| is_on_head),
            base_tree: base_tree.clone(),
            head_tree: head_tree.clone(),
            setup,
            checks: checks.iter().map(|it| it.command.clone()).collect(),
            changes_tests,
            excused: run.excused()?,
        };
        let receipt = self.receipt_of(
            inputs,
            &Verification {
                base_tree,
                head_tree,
                files: Vec::new(),
                checks,
                proof,
            },
        )?;
        text.push(match receipt.filter(|it| it.len() <= MAX_RECEIPT_CHARS) {
            Some(receipt) => format!(
                "<details><summary>{}</summary>\n\n{}\n\n</details>",
                words.text("requests.receipt"),
                fenced(&receipt)
            ),
            None => words.text("requests.no_receipt"),
        });
        Ok(text)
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
        let mut found = None;
        for base in current
            .clone()
            .into_iter()
            .chain(git.default_branch(Some(&name)).await?)
        {
            if found.is_none() {
                found = git
                    .ahead_of(&format!("refs/remotes/{name}/{base}"))
                    .await?
                    .map(|count| (base, count));
            }
        }
        let (base, own_commits) = found.unwrap_or((current.clone().unwrap_or_default(), 0));
        remotes.push(ShipRemote {
            name,
            base,
            own_commits: if earlier.is_some_and(|it| it.pushed.is_some()) {
                0
            } else {
                own_commits
            },
        });
    }
    Ok(remotes)
}

async fn free_branch(run: &RunProject<'_>, title: &str) -> Result<String> {
    let stem = format!(
        "convene/{}",
        slug(title, BRANCH_CHARS).as_deref().unwrap_or("result")
    );
    let (mut name, mut number) = (stem.clone(), 1);
    while run.project.branch_tip(&name).await? != (None, false) {
        number += 1;
        name = format!("{stem}-{number}");
    }
    Ok(name)
}
