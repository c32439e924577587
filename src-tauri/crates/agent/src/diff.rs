//! An edit as a watcher sees it.

use std::time::Duration;

use convene_protocol::text::clip;
use similar::TextDiff;

const MAX_CHARS: usize = 6_000;
const CONTEXT_LINES: usize = 3;
/// After this, a coarser diff has to do.
const PATIENCE: Duration = Duration::from_millis(50);

/// The changed lines, for [`convene_protocol::ToolUse::diff`]. A line that holds only an ellipsis stands for what is
/// left out.
pub fn diff(old: &str, new: &str) -> String {
    let (old, new) = (Vec::from_iter(old.lines()), Vec::from_iter(new.lines()));
    let diff = TextDiff::configure()
        .timeout(PATIENCE)
        .diff_slices(&old, &new);
    let hunks = diff.grouped_ops(CONTEXT_LINES).into_iter().map(|hunk| {
        let changes = hunk.iter().flat_map(|op| diff.iter_changes(op));
        Vec::from_iter(changes.map(|it| format!("{}{}", it.tag(), it.value()))).join("\n")
    });
    clip(&Vec::from_iter(hunks).join("\n …\n"), MAX_CHARS)
}
