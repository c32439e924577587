//! Where the work of two conversations on one project meets.

use std::collections::BTreeSet;

use crate::{Run, event::Stage, scope::Scope};

/// The files that a run has changed and the user has not taken, and where its plan is still to write.
pub struct Footprint {
    paths: BTreeSet<String>,
    to_come: Option<Scope>,
}

impl Run {
    pub fn footprint(&self) -> Footprint {
        let drafted = self
            .planning
            .draft
            .iter()
            .filter(|_| self.stage == Stage::Approve);
        let under_way = self
            .tasks
            .iter()
            .filter(|it| self.stage == Stage::Execute && !it.state().succeeded());
        let tasks = drafted
            .flat_map(|it| &it.plan.tasks)
            .chain(under_way.map(|it| &it.spec));
        // A task that may write anywhere says nothing of where it will.
        let is_narrow = |pattern: &&String| pattern.contains(|c| !matches!(c, '*' | '/' | '.'));
        let patterns = Vec::from_iter(
            tasks
                .flat_map(|task| &task.writes)
                .filter(is_narrow)
                .cloned(),
        );
        let changed = self
            .unapplied()
            .filter(|_| !self.result.discarded)
            .map(|change| &change.path);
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
