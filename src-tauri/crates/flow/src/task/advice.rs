//! What a task's agent is told when the task goes on for a reason other than a fault in its report.

use convene_protocol::{Question, TaskId};

use crate::brief::bullets;

pub(crate) fn from_controller(brief: &str) -> String {
    format!("The controller has read your report, and says: {brief}")
}

pub(crate) fn fault_found(by: &TaskId, brief: &str) -> String {
    format!(
        "Your work is in the project, but task {by} has found a fault in it. The controller says: {brief}"
    )
}

pub(crate) fn fault_mended(task: &TaskId, brief: &str) -> String {
    format!(
        "Task {task} was reopened and told: {brief}\nYour copy now has its result. Go on with your own task."
    )
}

pub(crate) fn from_user(questions: &[Question], answers: &[String]) -> String {
    let pair = |(question, answer): (&Question, &String)| match answer.as_str() {
        "" => format!("{}\n  No answer: use your own judgement.", question.text),
        answer => format!("{}\n  Answer: {answer}", question.text),
    };
    format!(
        "The user was asked:\n{}",
        bullets(questions.iter().zip(answers).map(pair))
    )
}

pub(crate) fn conflicts(paths: &[String]) -> String {
    format!(
        "Another task changed the same lines. Your copy now has both changes, with conflict markers in these files \
         (where none can be shown, it has the other task's version). Resolve them so that both survive:\n{}",
        bullets(paths)
    )
}

pub(crate) const AMENDED: &str =
    "The user has changed what you may write, or your checks. They are as this brief has them.";

pub(crate) fn files_refused(paths: &[String]) -> String {
    format!("The user does not let you change:\n{}", bullets(paths))
}
