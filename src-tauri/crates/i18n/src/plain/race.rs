//! A race as plain text.

use convene_protocol::{Race, RaceEntry};

use super::{Plain, block, continued, say};

impl Plain {
    pub fn race(self, race: &Race) -> String {
        let entry = |entry: &RaceEntry| {
            let cells = race
                .entries
                .iter()
                .zip(&entry.tests)
                .filter_map(|(of, cell)| {
                    let cell = cell.as_ref()?;
                    let heading = say!(
                        self,
                        "race_cell",
                        agent = of.agent,
                        text = self.0.cross_result(cell)
                    );
                    Some(block(heading, cell.failed.iter().map(continued)))
                });
            block(
                say!(
                    self,
                    "race_entry",
                    agent = entry.agent,
                    state = self.state(entry.state),
                    lines = entry.lines
                ),
                cells,
            )
        };
        let outcome = self
            .0
            .race_outcome(race.winner.as_ref().map(|it| (it.agent.as_str(), it.by)));
        block(
            format!("{}  {outcome}", race.task),
            race.entries.iter().map(entry),
        )
    }
}
