//! Where the work of two conversations on one project meets.

use std::collections::BTreeSet;

use crate::{Run, scope::Scope, stage::Stage, task::TaskRun};

/// The files that a run has changed and the user has not taken, and where its plan is still to write.
pub struct Footprint {
    paths: BTreeSet<String>,
    to_come: Option<Scope>,
}

impl Run {
    pub fn footprint(&self) -> Footprint {
        let drafted = self.plan().filter(|_| self.stage == Stage::Approve);
        let is_ahead = |it: &&TaskRun| self.stage == Stage::Execute && !it.state().succeeded();
        let ahead = self.tasks.iter().filter(is_ahead).map(|it| &it.spec);
        let tasks = drafted.into_iter().flat_map(|it| &it.tasks).chain(ahead);
        // A task that may write anywhere says nothing of where it will.
        let is_narrow = |pattern: &&String| pattern.contains(|c| !matches!(c, '*' | '/' | '.'));
        let writes = tasks.flat_map(|task| &task.writes);
        let patterns = Vec::from_iter(writes.filter(is_narrow).cloned());
        let changed = self.unapplied().filter(|_| !self.result.discarded);
        let changed = changed.map(|change| &change.path);
        let named = patterns.iter().filter(|it| !it.contains(['*', '?', '{']));
        Footprint {
            paths: changed.chain(named).cloned().collect(),
            to_come: Scope::new(&patterns).ok(),
        }
    }
}

impl Footprint {
    /// The files that both have changed or are about to, as far as that can be told yet.
    pub fn overlap(&self, other: &Self) -> Vec<String> {
        let all = self.paths.union(&other.paths);
        all.filter(|path| self.touches(path) && other.touches(path))
            .cloned()
            .collect()
    }

    fn touches(&self, path: &str) -> bool {
        self.paths.contains(path) || self.to_come.as_ref().is_some_and(|it| it.covers(path))
    }
}
