//! What the user approves, as plain text: a plan, its checks before any work, and amendments.

use convene_protocol::{Plan, RunView, Task, Terms};

use super::{Plain, block, say};

impl Plain {
    /// All that approval agrees to.
    pub fn plan(self, plan: &Plan, view: &RunView) -> String {
        let mut off_limits = [view.off_limits.as_slice(), &plan.off_limits].concat();
        off_limits.sort();
        off_limits.dedup();
        let dissent = plan.dissent.iter();
        let items = (plan.tasks.iter().map(|task| self.task(task, view)))
            .chain(
                plan.setup
                    .iter()
                    .map(|command| say!(self, "plan_setup", command = command)),
            )
            .chain(self.criteria(plan, view))
            .chain(self.commands("team_check", &view.team_checks))
            .chain(self.listed("off_limits", &off_limits))
            .chain(dissent.map(|text| say!(self, "dissent", text = text)));
        block(say!(self, "plan"), items)
    }

    fn criteria(self, plan: &Plan, view: &RunView) -> Option<String> {
        let how = match &view.tester {
            Some(tester) => self.0.format("proof.tested_by", &[("name", tester)]),
            None => self.0.text("proof.no_tester"),
        };
        let lines = plan
            .criteria
            .iter()
            .map(|it| super::continued(&format!("- {it}")))
            .chain([how]);
        (!plan.criteria.is_empty()).then(|| block(self.0.text("proof.criteria"), lines))
    }

    fn task(self, task: &Task, view: &RunView) -> String {
        let after: Vec<_> = task.after.iter().map(ToString::to_string).collect();
        let mut details = vec![task.brief.clone()];
        details.extend(self.terms(&task.terms()));
        if !task.writes.is_empty() && task.checks.is_empty() {
            details.push(match view.team_checks.is_empty() {
                true => say!(self, "nothing_checks"),
                false => say!(self, "no_own_check"),
            });
        }
        details.extend(self.listed("after", &after));
        details.extend(self.listed(
            "race",
            &Vec::from_iter(task.race.iter().map(ToString::to_string)),
        ));
        details.extend((!task.race.is_empty()).then(|| self.0.race_cost(task.race.len())));
        details.retain(|detail| !detail.is_empty());
        let heading = format!("{}  {} ({})", task.id, task.title, task.agent);
        block(heading, details)
    }

    pub fn terms(self, terms: &Terms) -> Vec<String> {
        let writes = self.listed("writes", &terms.writes);
        let mut lines = vec![writes.unwrap_or_else(|| say!(self, "read_only"))];
        lines.extend(self.listed("changes_tests", &terms.changes_tests));
        lines.extend(self.commands("check", &terms.checks));
        lines
    }

    /// How each check of the team's and the plan's does on the untouched project.
    pub fn baseline(self, plan: &Plan, view: &RunView) -> Option<String> {
        let mut commands = Vec::new();
        let own = plan.tasks.iter().flat_map(|task| &task.checks);
        for command in view.team_checks.iter().chain(own) {
            if !commands.contains(&command) {
                commands.push(command);
            }
        }
        let result = |command: &String| view.baseline.iter().find(|it| it.command == *command);
        let line = |command: &&String| match result(command) {
            None => format!(
                "? {} ({})",
                super::continued(command),
                say!(self, "not_run_yet")
            ),
            Some(result) if result.passed() => {
                self.check_line(result, Some(say!(self, "passes_already")))
            }
            Some(result) if view.team_checks.contains(command) => {
                self.noted_check(result, Some(say!(self, "fails_already")))
            }
            // It is meant to fail until its task is done.
            Some(result) => self.check_line(result, Some(say!(self, "fails_before_work"))),
        };
        let checks = block(say!(self, "baseline"), commands.iter().map(line));
        let mut parts = vec![checks];
        let mut teams = view.team_checks.iter().filter_map(result);
        if teams.any(|result| !result.passed()) {
            parts.push(say!(self, "baseline_failed"));
        }
        parts.extend(self.known_failures(&view.known_failures));
        (!commands.is_empty()).then(|| parts.join("\n"))
    }

    fn listed(self, key: &str, items: &[String]) -> Option<String> {
        (!items.is_empty()).then(|| say!(self, key, items = items.join(", ")))
    }

    fn commands(self, key: &str, commands: &[String]) -> Vec<String> {
        let line = |command| say!(self, key, command = command);
        commands.iter().map(line).collect()
    }
}
