//! Runs the checks on mutants of the changed code, for as long as the budget lasts.

use convene_protocol::{ChangeKind, FolderError, HunkProof, HunkState, NotTried, text::clip};
use convene_workspace::{CommandKind, Edit, Result};

use super::proving::ProvingTests;
use crate::{
    change::{Change, File, Side, computed},
    executor::Trial,
    mutants::{self, Hunk, Mutant},
    prove::ProofRun,
    prover::Reaction,
    report::Outcome,
    source,
    syntax::mentions,
};

const MAX_SHOWN_CHARS: usize = 200;

pub(crate) struct Mutation {
    pub hunks: Vec<HunkProof>,
    /// By one of the very tests or checks that fail without the change.
    pub noticed_by_proving: bool,
}

impl Mutation {
    pub fn has(&self, state: &HunkState) -> bool {
        self.hunks.iter().any(|hunk| hunk.state == *state)
    }

    pub fn noticed(&self) -> bool {
        self.has(&HunkState::Noticed)
    }

    pub fn tried(&self) -> bool {
        let is_tried = |hunk: &HunkProof| !matches!(hunk.state, HunkState::NotTried { .. });
        self.hunks.iter().any(is_tried)
    }
}

struct Target<'a> {
    file: &'a File,
    hunk: Hunk,
    state: HunkState,
}

impl ProofRun<'_> {
    pub async fn mutate(&self, subject: &Change, proving: &ProvingTests) -> Result<Mutation> {
        let judges = self.judges(proving);
        let (mut targets, mut hunks) = (Vec::new(), Vec::new());
        for file in self.likeliest_first(subject, proving) {
            let (path, old, new) = (file.path.clone(), file.old.clone(), file.new.clone());
            let Some(found) = computed(move || mutants::hunks(&path, &old, &new)).await? else {
                hunks.extend(source::is_program(&file.path).then(|| HunkProof {
                    path: file.path.clone(),
                    first_line: 0,
                    last_line: 0,
                    state: not_tried(NotTried::Language),
                }));
                continue;
            };
            targets.extend(found.into_iter().map(|hunk| Target {
                state: not_tried(match () {
                    () if judges.is_empty() => NotTried::NoTests,
                    () if hunk.mutants.is_empty() => NotTried::NoMutant,
                    () => NotTried::OutOfTime,
                }),
                file,
                hunk,
            }));
        }
        let noticed_by_proving =
            !judges.is_empty() && self.try_all(&mut targets, &judges, proving).await?;
        hunks.extend(targets.into_iter().map(|target| HunkProof {
            path: target.file.path.clone(),
            first_line: *target.hunk.lines.start(),
            last_line: *target.hunk.lines.end(),
            state: target.state,
        }));
        hunks.sort_by(|a, b| (&a.path, a.first_line).cmp(&(&b.path, b.first_line)));
        Ok(Mutation {
            hunks,
            noticed_by_proving,
        })
    }

    /// The places of the checks that can notice a mutant. A linter's complaint shows nothing.
    fn judges(&self, proving: &ProvingTests) -> Vec<usize> {
        let trials = self.after.trials.iter().enumerate();
        let judges = trials.filter(|(at, trial)| {
            proving.checks.contains(at) || trial.tests(Outcome::Passed).next().is_some()
        });
        judges.map(|(at, _)| at).collect()
    }

    /// The files that the proving tests mention come first, in case the time runs out.
    fn likeliest_first<'a>(&self, subject: &'a Change, proving: &ProvingTests) -> Vec<&'a File> {
        let sources = proving
            .tests()
            .filter_map(|test| self.change.source_of(Side::New, test));
        let tokens: Vec<_> = sources.map(|it| &it.case.tokens).collect();
        let is_left = |file: &&File| file.kind != ChangeKind::Deleted;
        let mut files: Vec<_> = subject.product().filter(is_left).collect();
        if files.len() > 1 && !tokens.is_empty() {
            files.sort_by_cached_key(|file| {
                let names = source::changed_names(&file.path, &file.old, &file.new);
                let is_mentioned = |name: &String| tokens.iter().any(|it| mentions(it, name));
                !names.iter().any(is_mentioned)
            });
        }
        files
    }

    /// Tries the mutants, each hunk's first before any hunk's second. Returns whether a proving test or check noticed
    /// one.
    async fn try_all(
        &self,
        targets: &mut [Target<'_>],
        judges: &[usize],
        proving: &ProvingTests,
    ) -> Result<bool> {
        let (names, mut by_proving) = (proving.test_names(), false);
        let rounds = targets.iter().map(|it| it.hunk.mutants.len()).max();
        for round in 0..rounds.unwrap_or_default() {
            for target in targets.iter_mut() {
                let is_settled = target.state == HunkState::Noticed
                    && (by_proving || proving.missing.is_empty() || !proving.failed.is_empty());
                let Some(mutant) = target.hunk.mutants.get(round).filter(|_| !is_settled) else {
                    continue;
                };
                let trying = self.try_one(target.file, mutant, judges);
                let Ok(reaction) = tokio::time::timeout(self.time_left(), trying).await else {
                    return Ok(by_proving);
                };
                let is_open = matches!(target.state, HunkState::NotTried { .. });
                match reaction? {
                    Reaction::Noticed(tests) => {
                        let is_proving = |test| names.binary_search(test).is_ok();
                        by_proving |= tests.is_empty() || tests.iter().any(is_proving);
                        target.state = HunkState::Noticed;
                    }
                    Reaction::Unnoticed if is_open => target.state = unnoticed(target.file, mutant),
                    Reaction::NotBuilt if is_open && round + 1 == target.hunk.mutants.len() => {
                        target.state = not_tried(NotTried::NoMutant);
                    }
                    Reaction::Unnoticed | Reaction::NotBuilt => {}
                }
            }
        }
        Ok(by_proving)
    }

    async fn try_one(&self, file: &File, mutant: &Mutant, judges: &[usize]) -> Result<Reaction> {
        let (prover, path) = (self.prover, file.path.clone());
        let mut text = file.new.clone();
        text.replace_range(mutant.range.clone(), &mutant.text);
        let bytes = text.into_bytes();
        let edit = vec![Edit::Write { path, bytes }];
        let at = prover.project().edit(&self.question.head, edit).await?;
        let checks = &self.question.checks[..judges.last().map_or(0, |last| last + 1)];
        let key = (prover.subject(&at).await?, checks.to_vec());
        if let Some(reaction) = prover.memory.lock().reactions.get(&key) {
            return Ok(reaction.clone());
        }
        let limit = self.hang_limit();
        let reaction = match prover
            .executor
            .run(&at, checks, CommandKind::Check, limit)
            .await
        {
            Err(FolderError::SetupFailed { .. }) => Reaction::NotBuilt,
            trials => self.reaction(&trials?, judges, &file.path),
        };
        prover.memory.lock().reactions.insert(key, reaction.clone());
        Ok(reaction)
    }

    fn reaction(&self, trials: &[Trial], judges: &[usize], path: &str) -> Reaction {
        let (mut tests, mut as_a_whole, mut built) = (Vec::new(), false, true);
        for at in judges {
            let (before, now) = (&self.after.trials[*at], &trials[*at]);
            let broken = now.tests(Outcome::Failed).filter(|test| {
                before.outcome(test) == Some(Outcome::Passed) && !self.flaky.contains(&test.name)
            });
            if now.result.passed() {
                continue;
            } else if now.result.exit.is_runaway() {
                as_a_whole = true;
            } else if now.failed_to_build(path) {
                built = false;
            } else {
                tests.extend(broken.map(|test| test.name.clone()));
                as_a_whole |= before.result.passed() && now.tests(Outcome::Failed).next().is_none();
            }
        }
        match () {
            () if as_a_whole => Reaction::Noticed(Vec::new()),
            () if !tests.is_empty() => Reaction::Noticed(tests),
            () if built => Reaction::Unnoticed,
            () => Reaction::NotBuilt,
        }
    }
}

fn not_tried(why: NotTried) -> HunkState {
    HunkState::NotTried { why }
}

fn unnoticed(file: &File, mutant: &Mutant) -> HunkState {
    HunkState::Unnoticed {
        line: mutant.line,
        original: clip(&file.new[mutant.range.clone()], MAX_SHOWN_CHARS),
        mutated: clip(&mutant.text, MAX_SHOWN_CHARS),
    }
}
