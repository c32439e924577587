//! Keeps keys out of a run's log: a check can print one, and a user can paste one.

use std::path::Path;

use convene_flow::{Input, Output};
use convene_process::user_env;
use convene_protocol::{
    CheckResult, Error, FolderError, HunkState, KeySource, Proof, Result, RunnerSettings, Secret,
    TeamCall, TestSummary, Verification,
};
use convene_workspace::Redactor;

use super::Keys;
use crate::keys::KeyOwner;

pub(crate) struct Secrets(pub Vec<Secret>);

impl Keys {
    /// Blocks until the login shell has answered, if a key may be among its variables.
    pub(crate) fn secrets(&self) -> Result<Secrets> {
        let mut keys = self.of_each_owner(|owner| self.at_hand(owner))?;
        for agent in self.data.store.agents()? {
            if let RunnerSettings::Acp(acp) = agent.settings.runner {
                let granted = acp.variables.iter().filter_map(|name| user_env::var(name));
                // The path of a file of credentials is no secret, and may stand in any output.
                let granted = granted.filter(|value| !Path::new(value).is_absolute());
                keys.extend(granted.map(|value| Secret::new(&value)));
            }
        }
        Ok(Secrets(keys))
    }

    /// The variables that hold keys, which no child process inherits unasked.
    pub(crate) fn key_variables(&self) -> Result<Vec<String>> {
        self.of_each_owner(|owner| match owner.source {
            KeySource::Environment { variable } => Some(variable.clone()),
            _ => None,
        })
    }

    fn of_each_owner<T>(&self, pick: impl FnMut(KeyOwner) -> Option<T>) -> Result<Vec<T>> {
        let store = &self.data.store;
        let (providers, gateways, servers) =
            (store.providers()?, store.gateways()?, store.servers()?);
        let search = store.web_search()?;
        let key_owners = providers.iter().map(KeyOwner::from);
        let key_owners = key_owners
            .chain(gateways.iter().map(KeyOwner::from))
            .chain(servers.iter().map(KeyOwner::from))
            .chain(search.iter().map(KeyOwner::from));
        Ok(key_owners.filter_map(pick).collect())
    }
}

impl Secrets {
    pub fn redact(&self, text: &mut String) {
        for key in &self.0 {
            *text = key.redact(text);
        }
    }
}

impl Keys {
    /// What a model says and what its tools return is redacted by its runner.
    pub(crate) fn redact_input(&self, input: &mut Input) -> Result<()> {
        let mut texts: Vec<&mut String> = match input {
            Input::Say(said) => vec![&mut said.text],
            Input::Guide { guide } => guide.rules.iter_mut().map(|file| &mut file.text).collect(),
            // An outside agent's calls do not pass through the session's record.
            Input::Call {
                what:
                    TeamCall::Ask { question: text, .. }
                    | TeamCall::Send { content: text, .. }
                    | TeamCall::BoardWrite { content: text, .. },
                ..
            } => vec![text],
            Input::AnswerQuestions { answers, .. } => answers.iter_mut().collect(),
            Input::Finished { output, .. } => match output {
                Output::Baseline {
                    results,
                    known_failures,
                } => outputs(results).chain(known_failures).collect(),
                Output::Proved { results, proof } => {
                    outputs(results).chain(quoted(proof)).collect()
                }
                Output::Turn(turn) => {
                    let candidate = turn.candidate.iter_mut();
                    candidate
                        .flat_map(|it| [&mut it.patch, &mut it.patch_since_review])
                        .chain(turn.reply.as_mut().err().and_then(printed))
                        .chain(outputs(&mut turn.tried))
                        .collect()
                }
                Output::Failed(error) => printed(error).into_iter().collect(),
                Output::ToReview(diff) => vec![&mut diff.patch],
                Output::Crossed(grid) => grid
                    .iter_mut()
                    .flatten()
                    .flat_map(|it| &mut it.failed)
                    .collect(),
                Output::Tried(trial) => outputs(&mut trial.results)
                    .chain(trial.tests.iter_mut().map(|it| &mut it.name))
                    .collect(),
                Output::Merged(_) | Output::Unmatched(_) | Output::TimerFired => Vec::new(),
            },
            _ => Vec::new(),
        };
        texts.retain(|text| !text.is_empty());
        if !texts.is_empty() {
            let secrets = self.secrets()?;
            texts.into_iter().for_each(|text| secrets.redact(text));
        }
        Ok(())
    }

    pub(crate) fn redact_verification(&self, found: &mut Verification) -> Result<()> {
        let secrets = self.secrets()?;
        let texts = outputs(&mut found.checks).chain(quoted(&mut found.proof));
        texts.for_each(|text| secrets.redact(text));
        Ok(())
    }
}

/// Takes the project's secrets out of the code that a proof quotes. Tests' names stay, since they are compared.
pub(crate) fn redact_proof(redactor: &Redactor, proof: &mut Proof) {
    for text in quoted_code(proof) {
        *text = redactor.redact(None, text).into_owned();
    }
}

/// A test's name can hold a value that it was given.
fn outputs(results: &mut [CheckResult]) -> impl Iterator<Item = &mut String> {
    results.iter_mut().flat_map(|result| {
        let failed = match &mut result.tests {
            TestSummary::Counted { failed, .. } => failed.as_mut_slice(),
            _ => &mut [],
        };
        failed.iter_mut().chain([&mut result.output])
    })
}

fn quoted_code(proof: &mut Proof) -> impl Iterator<Item = &mut String> {
    let changed = proof.changed_tests.iter_mut();
    let mutants = proof.hunks.iter_mut().flat_map(|it| match &mut it.state {
        HunkState::Unnoticed {
            original, mutated, ..
        } => vec![original, mutated],
        _ => Vec::new(),
    });
    changed
        .flat_map(|it| [&mut it.old, &mut it.new])
        .chain(mutants)
}

/// The names of a proof's tests, and what its checks printed.
fn quoted(proof: &mut Proof) -> impl Iterator<Item = &mut String> {
    let changed = proof.changed_tests.iter_mut().flat_map(|it| &mut it.tests);
    let lists = [
        &mut proof.proving_tests,
        &mut proof.failing_tests,
        &mut proof.flaky,
    ];
    let known = proof.known_failures.iter_mut().map(|it| &mut it.test);
    let names = lists.into_iter().flatten().chain(known);
    names
        .chain(changed)
        .chain(outputs(&mut proof.without_change))
}

fn printed(error: &mut Error) -> Option<&mut String> {
    match error {
        Error::Folder(FolderError::SetupFailed { output, .. }) => Some(output),
        _ => None,
    }
}
