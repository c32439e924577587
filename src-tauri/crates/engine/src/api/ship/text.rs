//! The parts of a pull request's text.

use convene_flow::{Run, Span};
use convene_forge::Git;
use convene_i18n::Words;
use convene_protocol::{
    ChatId, Criterion, MessageBody, Result, TurnKind, Verification,
    text::{fenced, one_line},
};
use convene_store::Page;

use crate::{
    Engine, Inputs,
    driver::{RunDriver, RunProject},
};

/// The summary is among a conversation's latest messages.
const LATEST: u32 = 50;

/// GitHub takes 65,536 characters in all.
const MAX_RECEIPT_CHARS: usize = 40_000;
/// An issue that is named among more words may only be an example.
const WORDS_BESIDE_ISSUE: usize = 5;

impl Engine {
    /// The controller's, if it has summed up all of the work. Otherwise what the reports say.
    pub(super) fn summary(&self, chat: &ChatId, points: &[String], since: u64) -> Result<String> {
        let mut latest = self.store().messages(chat, Page::Before(None), LATEST)?;
        latest.retain(|it| it.at > since);
        let mut working = self.store().reports(chat)?;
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
    pub(super) async fn closing(
        &self,
        run: &RunProject<'_>,
        chat: &ChatId,
    ) -> Result<Option<String>> {
        let Some(MessageBody::User { text, .. }) =
            self.store().first_of_user(chat)?.map(|it| it.body)
        else {
            return Ok(None);
        };
        let folder = run.project.folder().display().to_string();
        let issues = self.issues_in(&folder, &text).await?;
        let git = Git::at(run.project.folder());
        let Some((forge, link)) = issues.first() else {
            return Ok(None);
        };
        let usual = match git.remotes().await?.first() {
            Some(remote) => git.repository(remote).await?,
            None => None,
        };
        let is_the_goal =
            issues.len() == 1 && text.split_whitespace().count() <= WORDS_BESIDE_ISSUE + 1;
        Ok(Some(match usual.is_some_and(|it| forge.is(&it)) {
            true if is_the_goal => format!("Closes #{}", link.number),
            true => format!("Refs #{}", link.number),
            false => format!("Refs {}", link.address),
        }))
    }

    /// The verdict on exactly this result, and its receipt.
    pub(super) async fn proof_text(
        &self,
        driver: &RunDriver,
        run: &RunProject<'_>,
        result: &Span,
        words: &Words,
    ) -> Result<Vec<String>> {
        let view = self.runs.view(driver)?;
        let mut text = vec![format!("### {}", words.text("requests.proof"))];
        let is_incomplete =
            view.earlier_incomplete || view.tasks.iter().any(|it| !it.state.succeeded());
        text.extend(is_incomplete.then(|| words.text("requests.incomplete")));
        let of_result = |run: &Run| {
            let (checks, proof) = run.final_proof().filter(|_| run.result() == Some(result))?;
            Some((checks.to_vec(), proof.clone(), run.proof_terms()))
        };
        let mut proven = None;
        for id in self.store().runs_of_chat(&driver.chat)?.iter().rev() {
            proven = self.runs.read(id, of_result)?;
            if proven.is_some() {
                break;
            }
        }
        let Some((checks, proof, (setup, changes_tests))) = proven else {
            text.push(words.text("requests.no_proof"));
            return Ok(text);
        };
        let (verdict, headline) = (words.verdict(proof.verdict()), words.headline(&proof));
        text.push(format!("**{verdict}**: {headline}"));
        if let Some(acceptance) = &proof.acceptance {
            let line = |Criterion { state, text, .. }: &_| {
                format!("- **{}**: {}", words.criterion(*state), one_line(text))
            };
            text.push(Vec::from_iter(acceptance.criteria.iter().map(line)).join("\n"));
        }
        let project = &run.project;
        let base_tree = project.tree_id(&result.base).await?;
        let head_tree = project.tree_id(&result.head).await?;
        let committed = project.revision("HEAD", &result.base).await?;
        let is_on_head = project.tree_id(&committed).await? == base_tree;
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
        let found = Verification {
            base_tree,
            head_tree,
            files: Vec::new(),
            checks,
            proof,
        };
        let receipt = self.receipt_of(inputs, &found)?;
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
