//! What `/review` is asked to read, and the commands with which a reviewer shows its findings.

use convene_protocol::{CheckResult, CommitId, Exit, Finding, FolderError, ReviewSubject};
use serde::{Deserialize, Serialize};

use crate::reply::{self, Marker};

/// The most commands that are run for one review.
const MAX_COMMANDS: usize = 5;
/// A shell's answers for a program that it cannot start.
const NOT_STARTED: [i32; 2] = [126, 127];
const AGAINST: [&str; 7] = ["against", "vs", "versus", "since", "to", "with", "from"];
const COMPARING: [&str; 7] = ["对比", "比较", "相对", "相比", "比較", "差分", "に対"];
/// After a name, these begin what to look for.
const FOCUS: [&str; 7] = ["for", "focus", "focusing", "and", "with", "please", "-"];
const BRANCH: [&str; 2] = ["分支", "ブランチ"];

/// The changes that a reviewer is sent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReviewDiff {
    pub subject: ReviewSubject,
    /// What its copy of the project holds.
    pub at: CommitId,
    pub patch: String,
    /// The patch is not all that it must read.
    pub needs_reading: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    /// The unapplied result, or else the uncommitted changes.
    Pending,
    /// The same where there are any, and otherwise whatever the reviewer opens.
    Described,
    Result,
    Uncommitted,
    /// With no `head` it is the user's folder, and with no `base` the default branch.
    Branch {
        head: Option<String>,
        base: Option<String>,
    },
    PullNumber(u64),
    PullAddress(String),
    Paths(Vec<String>),
}

/// Reads the words after `/review`. A name that is meant for a branch and is none is refused.
pub fn target(
    text: &str,
    is_branch: impl Fn(&str) -> bool,
    is_path: impl Fn(&str) -> bool,
) -> Result<Target, FolderError> {
    let is_name = |word: &str| is_branch(word) || is_path(word);
    let mut words = Vec::new();
    for word in text.split_whitespace() {
        let word = word.trim_matches(['`', '"', '\'', ',', '?', '(', ')', '@']);
        let stem = word.strip_suffix('.').filter(|it| !it.is_empty());
        let word = stem.unwrap_or(word);
        match is_name(word) {
            true => words.push(word),
            // Chinese and Japanese put no space around a name.
            false => words.extend(
                word.split(|c: char| !c.is_ascii())
                    .filter(|it| !it.is_empty()),
            ),
        }
    }
    let is = |at: usize, among: &[&str]| {
        words
            .get(at)
            .is_some_and(|it| among.contains(&it.to_lowercase().as_str()))
    };
    let says = |among: &[&str]| {
        (0..words.len()).any(|at| is(at, among))
            || among.iter().any(|it| !it.is_ascii() && text.contains(it))
    };
    let is_revision = |word: &str| {
        let stem = word.split(['~', '^']).next().unwrap_or(word);
        stem == "HEAD"
            || is_branch(stem)
            || (stem.len() >= 7 && stem.bytes().all(|it| it.is_ascii_hexdigit()))
    };
    let unknown = |word: &str| FolderError::UnknownRevision {
        name: word.to_owned(),
    };
    let revision = |word| {
        is_revision(word)
            .then_some(word)
            .ok_or_else(|| unknown(word))
    };

    let branch = |head: Option<&str>, base: Option<&str>| Target::Branch {
        head: head.map(str::to_owned),
        base: base.map(str::to_owned),
    };
    for (at, word) in words.iter().enumerate() {
        let is_named = at > 0 && is(at - 1, &["pr", "mr", "pull", "request"]);
        let number = word
            .strip_prefix(['#', '!'])
            .filter(|_| is_named || at == 0 || words.len() <= 2)
            .or(is_named.then_some(word));
        let pulls = ["/pull/", "/pulls/", "/merge_requests/"];
        if word.contains("://") && pulls.iter().any(|it| word.contains(it)) {
            return Ok(Target::PullAddress((*word).to_owned()));
        } else if let Some(number) = number.and_then(|it| it.parse().ok()) {
            return Ok(Target::PullNumber(number));
        } else if let Some((base, head)) = word.split_once("...").or(word.split_once(".."))
            && !(base.is_empty() || head.is_empty() || head.starts_with('/'))
        {
            return Ok(branch(Some(revision(head)?), Some(revision(base)?)));
        }
    }

    let of_branch = says(&BRANCH)
        || (1..words.len()).any(|at| is(at, &["branch"]) && is(at - 1, &["this", "my", "current"]));
    let revisions = Vec::from_iter(words.iter().copied().filter(|it| is_revision(it)));
    for at in (0..words.len()).filter(|at| is(*at, &AGAINST)) {
        let Some(next) = (at + 1..words.len()).find(|it| !is(*it, &["the", "branch"])) else {
            continue;
        };
        let is_plain = is(at, &AGAINST[..4]);
        let ends = next + 1 == words.len() || is(next + 1, &["branch"]);
        let head = words[..at].iter().copied().rfind(|it| is_revision(it));
        if is_revision(words[next]) && (is_plain || ends)
            || is_plain && (of_branch || ends && (at == 0 || head.is_some()))
        {
            return Ok(branch(head, Some(revision(words[next])?)));
        }
    }
    let is_alone = words.len() == 1
        && text.split_whitespace().count() == 1
        && (text.is_ascii()
            || is_name(words[0]) && text.contains(words[0]) && text.len() <= words[0].len() + 2);
    let names_file = |it: &&&str| is_path(it) && (is_alone || it.contains(['/', '.']));
    let paths = Vec::from_iter(words.iter().filter(names_file).map(|it| it.to_string()));
    let ends_name = |rest: &str| rest.starts_with([',', '，', '、']) || is(1, &FOCUS);
    Ok(match revisions[..] {
        _ if text.trim().is_empty() => Target::Pending,
        _ if says(&["commit"]) && says(&["last", "latest"]) => branch(Some("HEAD"), Some("HEAD~1")),
        [base, ..] if text.strip_prefix(base).is_some_and(ends_name) => branch(None, Some(base)),
        [base] if is_alone || says(&COMPARING) => branch(None, Some(base)),
        [head, base] if says(&COMPARING) => branch(Some(head), Some(base)),
        [head] if says(&["branch"]) || says(&BRANCH) => branch(Some(head), None),
        _ if of_branch || words.len() <= 2 && says(&["branch"]) => branch(None, None),
        _ if says(&["uncommitted", "未提交", "未コミット"]) => Target::Uncommitted,
        _ if says(&["unapplied"]) || words.len() <= 3 && says(&["result", "结果", "結果"]) => {
            Target::Result
        }
        _ if !paths.is_empty() => Target::Paths(paths),
        _ if is_alone && !says(&["this", "it", "changes"]) => return Err(unknown(words[0])),
        _ => Target::Described,
    })
}

/// Those of a reviewer's reply that the app is to run.
pub fn commands(reply: &str, is_repair: bool) -> Vec<String> {
    let found = reply::read(reply, Some(Marker::Review), is_repair).found;
    let findings = found.object().ok().and_then(|it| reply::findings(it).ok());
    let mut commands = Vec::new();
    let named = findings.into_iter().flatten().filter_map(|it| it.command);
    crate::add_new(&mut commands, named);
    commands.truncate(MAX_COMMANDS);
    commands
}

/// A command that could not start, ran away or was kept from something shows nothing either way.
pub(crate) fn mark(findings: &mut [Finding], tried: &[CheckResult]) {
    for finding in findings {
        let is_its = |it: &&CheckResult| finding.command.as_ref() == Some(&it.command);
        if let Some(result) = tried.iter().find(is_its) {
            finding.output = Some(result.output.clone());
            finding.reproduced = match result.exit {
                Exit::Code { code }
                    if !NOT_STARTED.contains(&code) && result.unreached.is_empty() =>
                {
                    Some(code != 0)
                }
                _ => None,
            };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Target, FolderError> {
        let is_branch = |it: &str| ["main", "origin/main", "limit", "限流"].contains(&it);
        target(text, is_branch, |it| {
            ["src", "src/a.rs", "test"].contains(&it)
        })
    }

    #[test]
    fn a_request_names_its_target_as_people_write_it() {
        let branch = |head: Option<&str>, base: Option<&str>| Target::Branch {
            head: head.map(Into::into),
            base: base.map(Into::into),
        };
        let on_main = branch(None, Some("main"));
        let address = "https://example.com/a/b/pull/7/files";
        let cases = [
            ("", Target::Pending),
            ("main", on_main.clone()),
            ("this branch against main", on_main.clone()),
            ("my changes compared to the `main` branch.", on_main.clone()),
            ("把这个分支和main对比", on_main.clone()),
            ("main for security", on_main.clone()),
            ("main, above all the tests", on_main.clone()),
            ("mainとの差分", on_main),
            ("the last commit", branch(Some("HEAD"), Some("HEAD~1"))),
            ("#12 for races and leaks", Target::PullNumber(12)),
            ("限流", branch(None, Some("限流"))),
            ("HEAD~2", branch(None, Some("HEAD~2"))),
            ("this branch", branch(None, None)),
            ("the limit branch", branch(Some("limit"), None)),
            (
                "limit against origin/main",
                branch(Some("limit"), Some("origin/main")),
            ),
            ("main...limit", branch(Some("limit"), Some("main"))),
            ("#12", Target::PullNumber(12)),
            ("pull request 12 for races", Target::PullNumber(12)),
            (address, Target::PullAddress(address.into())),
            ("the team's result", Target::Result),
            ("my uncommitted changes", Target::Uncommitted),
            ("src", Target::Paths(vec!["src".into()])),
            (
                "src/a.rs and its test",
                Target::Paths(vec!["src/a.rs".into()]),
            ),
            ("the main function", Target::Described),
            ("the parser against the spec", Target::Described),
            ("the else branch in the parser", Target::Described),
            ("看看main函数", Target::Described),
        ];
        for (text, expected) in cases {
            assert_eq!(read(text), Ok(expected), "{text}");
        }
        for text in [
            "mian",
            "this branch against mian please",
            "against mian",
            "mian..limit",
        ] {
            assert_eq!(
                read(text),
                Err(FolderError::UnknownRevision {
                    name: "mian".into()
                }),
                "{text}"
            );
        }
    }
}
