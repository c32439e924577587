//! Looks through the history for commits whose tests fail before them and pass after.

use std::time::Duration;

use convene_eval::{Case, HiddenTests};
use convene_proof::{
    executor::Trial,
    source::{self, Role},
    with_tests_of,
};
use convene_protocol::{CommitId, Error, FolderError, Result, count, text::clip};
use convene_workspace::{CommandKind, PastCommit};

use super::{
    judge::{Judge, outcomes},
    work::Work,
};

const MOST_COMMITS: usize = 1000;
/// A larger change is no job that its message could describe.
const MOST_FILES: usize = 50;
const MOST_LINES_OF_CODE: u32 = 1000;
const MESSAGE_CHARS: usize = 8000;
/// Code that keeps the checks this many times as long as the commit's own, and the margin, has hung them.
const HANG_FACTOR: u32 = 5;
const HANG_MARGIN: Duration = Duration::from_mins(2);
const FAILURE_LINES: usize = 15;

/// Commits of the source's.
struct Candidate {
    before: CommitId,
    /// The code before, with the tests after.
    unsolved: CommitId,
    after: CommitId,
}

enum Examined {
    /// With the time that its checks may take.
    Fit(HiddenTests, Duration),
    /// With the output of a check that fails on the commit itself.
    Unfit(Option<String>),
}

impl Work {
    pub async fn search(&mut self, judge: &Judge) -> Result<()> {
        let commits = judge.source.past_commits(&self.record.head, MOST_COMMITS);
        let commits = commits.await?.into_iter();
        let redactor = judge.source.redactor(&judge.environment.secrets).await?;
        for commit in commits.skip(self.record.search.seen as usize) {
            if !self.record.wants_more_cases() {
                break;
            }
            let Some(candidate) = candidate(judge, &commit).await? else {
                self.record.search.seen += 1;
                continue;
            };
            match examine(judge, &candidate).await? {
                Examined::Fit(tests, limit) => {
                    self.files.save_hidden_tests(&commit.id, &tests)?;
                    self.record.cases.push(Case {
                        message: clip(&redactor.redact(None, &commit.message), MESSAGE_CHARS),
                        commit: commit.id,
                        parent: commit.parent,
                        tests: count(tests.deciding()),
                        limit,
                        attempts: Vec::new(),
                    });
                }
                Examined::Unfit(output) => {
                    let search = &mut self.record.search;
                    search.rejected += 1;
                    let output = output.map(|it| redactor.redact(None, &it).into_owned());
                    search.failure = search.failure.take().or(output);
                }
            }
            self.record.search.seen += 1;
            self.save()?;
        }
        self.record.search.is_over = true;
        Ok(())
    }
}

/// `None` unless it changes both code and tests. Nothing is run for this.
async fn candidate(judge: &Judge, commit: &PastCommit) -> Result<Option<Candidate>> {
    let (project, checks) = (&judge.source, &judge.bench.checks);
    let role = |path: &String| source::role(path, "", checks);
    let is_code = |path: &String| source::is_program(path) && role(path) == Role::Product;
    if commit.message.is_empty()
        || commit.paths.len() > MOST_FILES
        || !commit.paths.iter().any(is_code)
    {
        return Ok(None);
    }
    let [before, after] = judge.versions(&commit.parent, &commit.id).await?;
    let unsolved = with_tests_of(project, &before, &after, checks).await?;
    let tests = project.changes(&before, &unsolved).await?;
    let solution = project.changes(&unsolved, &after).await?;
    let code = solution.iter().filter(|it| source::is_program(&it.path));
    let lines = code.fold(0_u32, |sum, it| sum.saturating_add(it.added + it.removed));
    let is_fit = !tests.is_empty() && (1..=MOST_LINES_OF_CODE).contains(&lines);
    Ok(is_fit.then_some(Candidate {
        before,
        unsolved,
        after,
    }))
}

/// What a first run of each side shows must hold in a second.
async fn examine(judge: &Judge, candidate: &Candidate) -> Result<Examined> {
    judge.lay_out(&candidate.before).await?;
    let executor = judge.executor().await?;
    let take = |commit| executor.project.take_from(&judge.source, commit);
    let after = take(&candidate.after).await?;
    let unsolved = take(&candidate.unsolved).await?;
    let (mut with, mut without, mut found) = (Vec::new(), Vec::new(), None);
    let mut limit = HANG_MARGIN;
    for _ in 0..2 {
        let runs = async {
            let solved = judge.check(&executor, &after, CommandKind::Check.time_limit());
            let solved = solved.await?;
            let took = Duration::from_millis(solved.iter().map(|it| it.result.millis).sum());
            limit = limit.max(took * HANG_FACTOR + HANG_MARGIN);
            Ok((solved, judge.check(&executor, &unsolved, limit).await?))
        };
        let (solved, unsolved) = match runs.await {
            Err(Error::Folder(FolderError::SetupFailed { command, output })) => {
                return Ok(Examined::Unfit(Some(excerpt(&command, &output))));
            }
            runs => runs?,
        };
        with.push(outcomes(&solved));
        without.push(outcomes(&unsolved));
        found = HiddenTests::find(&with, &without);
        if found.is_none() {
            // The user can allow what the sandbox has kept from the checks, and go on.
            let results = solved.iter().map(|it| &it.result);
            judge.environment.require_answers(results)?;
            return Ok(Examined::Unfit(failure(&solved)));
        }
    }
    Ok(found.map_or(Examined::Unfit(None), |tests| Examined::Fit(tests, limit)))
}

fn failure(trials: &[Trial]) -> Option<String> {
    let failed = trials.iter().map(|it| &it.result).find(|it| !it.passed())?;
    Some(excerpt(&failed.command, &failed.output))
}

fn excerpt(command: &str, output: &str) -> String {
    let lines = Vec::from_iter(output.lines());
    let last = lines[lines.len().saturating_sub(FAILURE_LINES)..].join("\n");
    clip(&format!("$ {command}\n{last}"), MESSAGE_CHARS)
}
