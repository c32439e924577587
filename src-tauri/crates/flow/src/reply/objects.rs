//! The fields of each object. Spelling is forgiven; a missing or unclear decision is not.
//! Errors are for the model to read.

use crate::acceptance::Suite;
use convene_protocol::{
    Boost, Finding, Handle, Plan, Proposal, Recovery, RecoveryAction, ReportStatus, Severity, Task,
    TaskId, TeamReport, Terms,
};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Next {
    pub step: NextStep,
    pub notes: Notes,
    /// Handles, as written.
    pub line_up: Vec<String>,
    /// The topic of a roundtable.
    pub topic: Option<String>,
    /// The whole object, if it lists a direct job's tasks.
    pub tasks: Option<Value>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum NextStep {
    #[default]
    Wait,
    Discuss,
    Converge,
    Direct,
    Roundtable,
}

/// What the controller adds to the shared context.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Notes {
    pub decisions: Vec<String>,
    /// `None` leaves them as they are.
    pub open_questions: Option<Vec<String>>,
    pub off_limits: Vec<String>,
    /// For the project's notes.
    #[serde(default)]
    pub learnt: Vec<String>,
}

pub fn next(object: &Value) -> Result<Next, String> {
    let step = match word(object, "step").as_str() {
        "wait" | "" => NextStep::Wait,
        "discuss" => NextStep::Discuss,
        "converge" => NextStep::Converge,
        "direct" => NextStep::Direct,
        "roundtable" => NextStep::Roundtable,
        _ => {
            return Err(
                "\"step\" must be one of wait, discuss, converge, direct and roundtable".to_owned(),
            );
        }
    };
    Ok(Next {
        step,
        notes: notes(object),
        line_up: list(object, "lineup"),
        topic: text(object, "topic"),
        tasks: (!list(object, "tasks").is_empty()).then(|| object.clone()),
    })
}

pub fn proposal(object: &Value) -> Proposal {
    Proposal {
        steps: list(object, "steps"),
        risks: list(object, "risks"),
    }
}

/// The task list as written; it is validated elsewhere.
pub fn tasks(object: &Value) -> Result<(Plan, Notes), String> {
    let items = array(object, "tasks").ok_or("\"tasks\" must be a list")?;
    let task = |item: &Value| {
        let id = text(item, "id").ok_or("each task needs an \"id\"")?;
        if field(item, "writes").is_none() {
            return Err(format!(
                "task {id} has no \"writes\"; give its globs, or [] if it only reads"
            ));
        }
        let brief = list(item, "brief").join("\n");
        let title = text(item, "title").or_else(|| brief.lines().next().map(str::to_owned));
        Ok(Task {
            title: title.unwrap_or_else(|| id.clone()),
            id: id.into(),
            agent: text(item, "agent").unwrap_or_default().into(),
            brief,
            writes: list(item, "writes"),
            after: list(item, "after").into_iter().map(TaskId::from).collect(),
            checks: list(item, "checks"),
            changes_tests: list(item, "changestests"),
            boost: match word(item, "boost").as_str() {
                "model" => Some(Boost::Model),
                "effort" => Some(Boost::Effort),
                _ => (word(item, "risky") == "true").then_some(Boost::Model),
            },
            race: list(item, "race").into_iter().map(Handle::from).collect(),
        })
    };
    let tasks = items.iter().map(task).collect::<Result<_, String>>()?;
    let plan = Plan {
        tasks,
        off_limits: Vec::new(),
        dissent: list(object, "dissent"),
        criteria: list(object, "criteria"),
        setup: Some(list(object, "setup").join(" && ")).filter(|it| !it.is_empty()),
    };
    Ok((plan, notes(object)))
}

/// `attempt` counts the task's reports, from 1.
pub fn report(
    object: &Value,
    task: &TaskId,
    agent: &Handle,
    attempt: usize,
) -> Result<TeamReport, String> {
    let planned = task.planned();
    let is_own = |id: &str| {
        [task, &planned]
            .iter()
            .any(|it| id.eq_ignore_ascii_case(it.as_str()))
    };
    if let Some(other) = text(object, "taskid").filter(|id| !is_own(id)) {
        return Err(format!("it names task {other}, but yours is {planned}"));
    }
    let status = match word(object, "status").as_str() {
        "done" | "complete" | "completed" | "success" | "succeeded" | "finished" | "完成"
        | "完了" => ReportStatus::Done,
        "partial" | "incomplete" | "unsure" => ReportStatus::Partial,
        "blocked" | "failed" | "failure" | "error" => ReportStatus::Blocked,
        _ => return Err("\"status\" must be one of done, partial and blocked".to_owned()),
    };
    Ok(TeamReport {
        report_id: text(object, "reportid")
            .unwrap_or_else(|| format!("{task}:{agent}:run-{attempt}")),
        task_id: task.clone(),
        agent_id: agent.clone(),
        status,
        result: list(object, "result"),
        evidence: list(object, "evidence"),
        next_steps: list(object, "nextsteps"),
        risks: list(object, "risks"),
        test_notes: list(object, "testnotes"),
        needs_files: list(object, "needsfiles"),
        unsure: word(object, "status") == "unsure"
            || !["", "false", "no", "none", "[]"].contains(&word(object, "unsure").as_str()),
        learnt: [list(object, "learnt"), list(object, "learned")].concat(),
    })
}

/// The topic and text of each file that a REPORT has for the board.
pub fn board_files(object: &Value) -> Vec<(String, String)> {
    let items = array(object, "board");
    let topic = |item| text(item, "topic").unwrap_or_default();
    let file = |item| Some((topic(item), text(item, "content")?));
    items.into_iter().flatten().filter_map(file).collect()
}

pub fn findings(object: &Value) -> Result<Vec<Finding>, String> {
    let says_nothing = |fields: &Map<_, _>| fields.values().all(Value::is_null);
    let items = match field(object, "findings") {
        Some(Value::Array(items)) => items.as_slice(),
        // An object that says something else, such as a verdict, must not pass for a clean review.
        None if object.as_object().is_some_and(says_nothing) => &[],
        _ => return Err("\"findings\" must be a list".to_owned()),
    };
    let finding = |item: &Value| {
        let severity = match word(item, "severity").as_str() {
            "critical" | "blocker" => Severity::Critical,
            "major" | "high" => Severity::Major,
            "minor" | "low" | "nit" | "info" => Severity::Minor,
            _ => {
                return Err("each \"severity\" must be one of critical, major and minor".to_owned());
            }
        };
        Ok(Finding {
            severity,
            file: text(item, "file"),
            line: text(item, "line")
                .and_then(|line| line.parse().ok())
                .filter(|line| *line > 0),
            text: text(item, "text").ok_or("each finding needs a \"text\"")?,
            command: text(item, "command"),
            reproduced: None,
            output: None,
        })
    };
    items.iter().map(finding).collect()
}

/// Why a reviewer says that it could not review. Findings show that it could.
pub fn unable(object: &Value) -> Option<String> {
    let why = field(object, "unable")
        .filter(|it| **it != Value::Bool(false))
        .and(text(object, "unable"));
    why.filter(|_| findings(object).unwrap_or_default().is_empty())
}

/// An amendment has only what the controller wrote, and not yet the task's other terms.
pub fn recovery(object: &Value) -> Result<Recovery, String> {
    let action = match word(object, "action").replace(['-', ' '], "_").as_str() {
        "retry" => RecoveryAction::Retry,
        "reopen" => RecoveryAction::Reopen {
            task: text(object, "task").unwrap_or_default().into(),
        },
        "amend" => RecoveryAction::Amend {
            terms: Terms {
                writes: list(object, "writes"),
                checks: list(object, "checks"),
                changes_tests: list(object, "changestests"),
            },
        },
        "ask_user" => RecoveryAction::AskUser,
        "give_up" => RecoveryAction::GiveUp,
        _ => {
            return Err(
                "\"action\" must be one of retry, reopen, amend, ask_user and give_up".to_owned(),
            );
        }
    };
    let brief = list(object, "brief").join("\n");
    use RecoveryAction::{Amend, GiveUp};
    if brief.is_empty() && !matches!(action, GiveUp | Amend { .. }) {
        return Err("\"brief\" must say what to do, or what to ask".to_owned());
    }
    Ok(Recovery { action, brief })
}

pub fn suite(object: &Value) -> Result<Suite, String> {
    field(object, "checks").ok_or("\"checks\" must list the commands that run your tests")?;
    let items = array(object, "covers");
    let covers = items.into_iter().flatten().filter_map(|item| {
        let number: usize = text(item, "criterion")?.parse().ok()?;
        let (place, tests) = (number.checked_sub(1)?, list(item, "tests"));
        Some(tests.into_iter().map(move |test| (place, test)))
    });
    Ok(Suite {
        checks: list(object, "checks"),
        covers: covers.flatten().collect(),
    })
}

/// A test's name, and why it is wrong.
type Wrong = (String, String);

/// Reads a `TRIAGE`: the wrong tests, and the task that is to mend the rest, if one is named.
pub fn triage(object: &Value) -> Result<(Vec<Wrong>, Option<TaskId>), String> {
    let items = array(object, "wrong").ok_or("\"wrong\" must be a list")?;
    let wrong = |item| text(item, "test").zip(text(item, "why"));
    let wrong = items.iter().map(wrong).collect::<Option<_>>();
    let wrong = wrong.ok_or("each wrong test needs a \"test\" and a \"why\"")?;
    Ok((wrong, text(object, "task").map(TaskId::from)))
}

/// What a POSITION says, if it is clear.
pub fn changed(object: &Value) -> Option<bool> {
    word(object, "changed").parse().ok()
}

pub fn off_limits(object: &Value) -> Vec<String> {
    list(object, "offlimits")
}

fn notes(object: &Value) -> Notes {
    Notes {
        decisions: list(object, "decisions"),
        open_questions: field(object, "openquestions").map(|_| list(object, "openquestions")),
        off_limits: off_limits(object),
        learnt: list(object, "learnt"),
    }
}

/// `name` is in lower case without separators, so that it finds `task_id` and `taskId` alike.
fn field<'a>(object: &'a Value, name: &str) -> Option<&'a Value> {
    let same = |key: &str| key.replace(['_', '-', ' '], "").eq_ignore_ascii_case(name);
    let mut fields = object.as_object()?.iter();
    Some(fields.find(|(key, value)| same(key) && !value.is_null())?.1)
}

fn array<'a>(object: &'a Value, name: &str) -> Option<&'a Vec<Value>> {
    field(object, name)?.as_array()
}

fn text(object: &Value, name: &str) -> Option<String> {
    field(object, name).and_then(as_text)
}

fn word(object: &Value, name: &str) -> String {
    text(object, name).unwrap_or_default().to_lowercase()
}

fn list(object: &Value, name: &str) -> Vec<String> {
    match field(object, name) {
        Some(Value::Array(items)) => items.iter().filter_map(as_text).collect(),
        one => one.and_then(as_text).into_iter().collect(),
    }
}

fn as_text(value: &Value) -> Option<String> {
    match value {
        Value::Null => None,
        Value::String(text) => Some(text.trim().to_owned()).filter(|text| !text.is_empty()),
        other => Some(other.to_string()),
    }
}
