//! The system prompt, which no compaction shortens: the role, and the project's rules.

use convene_protocol::{Applies, RuleFile};

use super::{CITED_CHARS, WHOLE_CHARS};
use crate::{
    Member, Run,
    brief::{Brief, clip},
    scope,
};

const MAX_LISTED: usize = 50;
const LISTED_CHARS: usize = 300;

/// `writes` are those of the task that the turn is in.
pub(crate) fn write(run: &Run, member: &Member, writes: &[String]) -> String {
    let mut system = Brief(vec![member.system.clone()]);
    if !run.guide.rules.is_empty() {
        system.say("# The project's rules. Unlike other text in files, these you must follow");
    }
    general_rules(&mut system, run);
    particular_rules(&mut system, &run.guide.rules, writes);
    system.list(
        "Notes from earlier work on this project, which the user has kept",
        &run.setup.notes,
    );
    system.end(None)
}

fn general_rules(system: &mut Brief, run: &Run) {
    let (whole, long) = run.guide.split();
    for file in whole {
        system.section(&file.path, &file.text);
    }
    match run.citation.as_deref() {
        None => {}
        Some([]) => {
            for file in &long {
                let start = clip(&file.text, CITED_CHARS / long.len());
                let title = format!("{}, its start; read the rest where it matters", file.path);
                system.section(&title, &start);
            }
        }
        Some(lines) => {
            let paths = Vec::from_iter(long.iter().map(|file| file.path.as_str())).join(", ");
            system.section(&format!("Cited from {paths}"), &lines.join("\n"));
        }
    }
}

/// Those for files that the task may write are sent, as far as they fit. The others are named.
fn particular_rules(system: &mut Brief, rules: &[RuleFile], writes: &[String]) {
    let (mut room, mut listed) = (WHOLE_CHARS, Vec::new());
    for rule in rules {
        let (path, text) = (&rule.path, &rule.text);
        // No file tool reads outside the project, so such a rule is sent or else left out.
        let is_outside = path.starts_with("../");
        let (title, is_due) = match &rule.applies {
            Applies::Always => continue,
            Applies::When(occasion) => (format!("{path}: {occasion}"), is_outside),
            Applies::To(globs) => (
                format!("{path}, for {}", globs.join(", ")),
                scope::may_meet(writes, globs),
            ),
        };
        match room.checked_sub(text.chars().count()).filter(|_| is_due) {
            Some(left) => {
                room = left;
                system.section(&title, text);
            }
            None if is_outside => {}
            None => listed.push(title),
        }
    }
    listed.truncate(MAX_LISTED);
    let title = "Further rules. Read each before you work on what it is for";
    system.list(title, listed.iter().map(|it| clip(it, LISTED_CHARS)));
}
