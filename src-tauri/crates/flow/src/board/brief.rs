//! The board in words: in a brief, and in its index.

use convene_protocol::{BOARD_INDEX, BoardFile};

use crate::{
    Run,
    brief::{Brief, progress},
};

/// How many of the latest files a brief lists.
const LISTED: usize = 20;

pub(crate) const WRITE: &str = "Put what is too long for the report on the board with board_write, one topic and \
about 100 lines to a file, and name the files in the report.";

/// An OpenClaw agent has none of our tools.
pub(crate) const WITHOUT_TOOL: &str =
    r#"If you have no such tool, add to the report: "board": [{"topic": "", "content": ""}]"#;

pub(crate) fn contents(brief: &mut Brief, run: &Run) {
    let mut lines: Vec<_> = handed_on(run).collect();
    if lines.len() > LISTED {
        let earlier = format!("{BOARD_INDEX} lists the earlier ones");
        lines.splice(..lines.len() - LISTED, [earlier]);
    }
    brief.list("On the board, for board_read", lines);
}

pub(crate) fn index(run: &Run) -> String {
    let mut index = Brief(vec![format!("# Board of run {}", run.setup.id)]);
    index.section("Goal", &run.conversation.goal);
    index.section("Phase", run.phase().into());
    progress(&mut index, run);
    index.list("Decisions", &run.conversation.decisions);
    index.list("Open questions", &run.conversation.open_questions);
    index.list("Files", handed_on(run));
    index.end(None) + "\n"
}

fn handed_on(run: &Run) -> impl Iterator<Item = String> {
    let line = |file: &BoardFile| match (&file.owner, &file.task) {
        (Some(owner), Some(task)) => format!("{} (@{owner}, {task})", file.name),
        (Some(owner), None) => format!("{} (@{owner})", file.name),
        (None, _) => file.name.clone(),
    };
    run.board_files().filter(|file| file.frozen).map(line)
}
