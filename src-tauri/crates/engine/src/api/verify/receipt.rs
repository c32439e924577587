//! What a proof was asked and what it found, as a file from which anyone can repeat it.

use convene_protocol::{
    CheckResult, Exit, FileError, ProofVerdict, Result, TestSummary, Verification, count,
    text::clip,
};
use convene_workspace::Project;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Verify;
use crate::internal;

const VERSION: u64 = 1;
/// These keep a receipt within the size that is read back.
const MAX_NAMES: usize = 200;
const MAX_NAME_CHARS: usize = 250;

/// The record of a proof. Its JSON is a public format, with no output, in which a check may have printed anything.
#[derive(Serialize, Deserialize)]
pub(super) struct Receipt {
    version: u64,
    #[serde(flatten)]
    pub inputs: Inputs,
    #[serde(flatten)]
    results: Results,
}

/// All that a proof's results depend on, but for the machine.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Inputs {
    /// In the user's repository. `None` where that had no commit yet.
    pub base_commit: Option<String>,
    pub base_tree: String,
    pub head_tree: String,
    pub setup: Option<String>,
    pub checks: Vec<String>,
    pub changes_tests: Vec<String>,
    pub excused: Vec<String>,
}

/// Hunks are left out: which of them get a mutant in time depends on the machine.
#[derive(Serialize, Deserialize)]
struct Results {
    verdict: ProofVerdict,
    /// On the old code with the change's tests.
    before: Vec<Check>,
    after: Vec<Check>,
    proving_tests: Names,
    failing_tests: Names,
    known_failures: Names,
    changed_tests: Names,
}

#[derive(Serialize, Deserialize)]
struct Check {
    command: String,
    exit: Exit,
    tests: Option<Counts>,
}

#[derive(Serialize, Deserialize)]
struct Counts {
    passed: u32,
    failed: u32,
    skipped: u32,
}

#[derive(Serialize, Deserialize)]
struct Names {
    count: u32,
    /// The first, in their order as text.
    names: Vec<String>,
}

/// One of a receipt's results that a replay does not bear out.
#[derive(Clone, Debug, Serialize)]
pub struct Difference {
    pub field: String,
    pub recorded: Value,
    pub found: Value,
}

impl Receipt {
    pub fn of(mut inputs: Inputs, found: &Verification) -> Self {
        let proof = &found.proof;
        let known = || proof.known_failures.iter().map(|it| it.test.clone());
        inputs.excused.retain(|test| known().any(|it| it == *test));
        let changed = proof
            .changed_tests
            .iter()
            .flat_map(|it| match it.tests[..] {
                [] => std::slice::from_ref(&it.path),
                _ => &it.tests[..],
            });
        Self {
            version: VERSION,
            inputs,
            results: Results {
                verdict: found.verdict(),
                before: proof.without_change.iter().map(Check::of).collect(),
                after: found.checks.iter().map(Check::of).collect(),
                proving_tests: Names::of(proof.proving_tests.clone()),
                failing_tests: Names::of(proof.failing_tests.clone()),
                known_failures: Names::of(known().collect()),
                changed_tests: Names::of(changed.cloned().collect()),
            },
        }
    }

    pub fn to_json(&self) -> Result<String> {
        serde_json::to_string_pretty(self).map_err(internal)
    }

    pub fn differences(&self, found: &Self) -> Result<Vec<Difference>> {
        let recorded = serde_json::to_value(&self.results).map_err(internal)?;
        let found = serde_json::to_value(&found.results).map_err(internal)?;
        let fields = recorded.as_object().into_iter().flatten();
        let differing = fields.filter(|(field, recorded)| found[field] != **recorded);
        let difference = |(field, recorded): (&String, &Value)| Difference {
            field: field.clone(),
            recorded: recorded.clone(),
            found: found[field].clone(),
        };
        Ok(differing.map(difference).collect())
    }

    pub fn parse(path: String, text: &str) -> Result<Self, FileError> {
        let bad = |cause: String| FileError::BadReceipt {
            path: path.clone(),
            cause,
        };
        let value: Value = serde_json::from_str(text).map_err(|it| bad(it.to_string()))?;
        if value["version"].as_u64() > Some(VERSION) {
            return Err(FileError::NewerReceipt { path });
        }
        let receipt = Self::deserialize(value).map_err(|it| bad(it.to_string()))?;
        let inputs = &receipt.inputs;
        let is_hash = |text: &String| {
            matches!(text.len(), 40 | 64) && text.bytes().all(|it| it.is_ascii_hexdigit())
        };
        let is_command = |text: &String| !text.trim().is_empty();
        let fields = [
            ("version", receipt.version == VERSION),
            ("base_commit", inputs.base_commit.iter().all(is_hash)),
            ("base_tree", is_hash(&inputs.base_tree)),
            ("head_tree", is_hash(&inputs.head_tree)),
            ("setup", inputs.setup.iter().all(is_command)),
            ("checks", inputs.checks.iter().all(is_command)),
        ];
        match fields.into_iter().find(|(_, is_good)| !is_good) {
            Some((key, _)) => Err(FileError::BadReceiptField {
                path,
                key: key.to_owned(),
            }),
            None => Ok(receipt),
        }
    }
}

impl Inputs {
    pub(super) fn other_base(&self, path: &str) -> FileError {
        FileError::ReceiptBase {
            path: path.to_owned(),
            commit: self.base_commit.as_ref().unwrap_or(&self.base_tree).clone(),
        }
    }

    pub(super) fn require_trees(&self, path: &str, base: &str, head: &str) -> Result<()> {
        if self.head_tree != head {
            let (path, recorded, found) = (path.into(), self.head_tree.clone(), head.into());
            return Err(FileError::ReceiptHead {
                path,
                recorded,
                found,
            }
            .into());
        }
        match self.base_tree == base {
            true => Ok(()),
            false => Err(self.other_base(path).into()),
        }
    }

    /// The command that wrote a receipt also replays it, but an option cannot alter a replay.
    pub(super) async fn require_options(
        &self,
        path: &str,
        asked: &Verify,
        project: &Project,
    ) -> Result<()> {
        let fits = |asked: &[String], recorded| asked.is_empty() || asked == recorded;
        let (settings, base) = (&asked.settings, &asked.base);
        let has_base = base == "HEAD" || project.revision_id(base).await? == self.base_commit;
        let option = if !has_base {
            "--base"
        } else if !fits(&settings.checks, &self.checks[..]) {
            "--check"
        } else if !fits(settings.setup.as_slice(), self.setup.as_slice()) {
            "--setup"
        } else if !fits(&asked.changes_tests, &self.changes_tests[..]) {
            "--changes-tests"
        } else {
            return Ok(());
        };
        let (path, option) = (path.to_owned(), option.to_owned());
        Err(FileError::ReceiptOption { path, option }.into())
    }
}

impl Check {
    fn of(result: &CheckResult) -> Self {
        let tests = match &result.tests {
            TestSummary::Counted {
                passed,
                failed,
                skipped,
                ..
            } => Some(Counts {
                passed: *passed,
                failed: count(failed.len()),
                skipped: *skipped,
            }),
            _ => None,
        };
        Self {
            command: result.command.clone(),
            exit: result.exit,
            tests,
        }
    }
}

impl Names {
    fn of(mut names: Vec<String>) -> Self {
        names.sort();
        let first = names.iter().take(MAX_NAMES);
        Self {
            count: count(names.len()),
            names: first.map(|name| clip(name, MAX_NAME_CHARS)).collect(),
        }
    }
}
