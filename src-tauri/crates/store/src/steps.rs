//! Agents' histories, and what they cost.

use convene_protocol::{Result, RunId, SessionKey, TurnId, Usage};
use rusqlite::{Row, params};
use serde_json::Value;

use crate::{Store, id, json, to_json};

#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub turn: TurnId,
    pub usage: Usage,
    pub body: Value,
}

/// No call uses more. A server that says so cannot make a sum overflow.
const MAX_TOKENS: u64 = u32::MAX as u64;

impl Store {
    /// Oldest first.
    pub fn steps(&self, session: &SessionKey) -> Result<Vec<Step>> {
        let sql = "SELECT input, cached, output, estimated, turn, body FROM steps WHERE session = ? ORDER BY seq";
        self.all(sql, [session.as_str()], |row| {
            Ok(Step {
                usage: usage(row)?,
                turn: id(row, 4)?,
                body: json(row, 5)?,
            })
        })
    }

    pub fn add_step(&self, session: &SessionKey, run: &RunId, step: &Step) -> Result<()> {
        let Usage {
            input,
            cached,
            output,
            estimated,
        } = step.usage;
        let [input, cached, output] = [input, cached, output].map(|tokens| tokens.min(MAX_TOKENS));
        self.write(|db| {
            let mut insert =
                db.prepare_cached("INSERT INTO steps VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)")?;
            let (session, run, turn) = (session.as_str(), run.as_str(), step.turn.as_str());
            insert
                .execute(params![
                    session,
                    run,
                    turn,
                    input,
                    cached,
                    output,
                    estimated,
                    to_json(&step.body)?
                ])
                .map(drop)
        })
    }

    /// Of a run, or of one of its turns. `None` if no step is stored.
    pub fn usage(&self, run: &RunId, turn: Option<&TurnId>) -> Result<Option<Usage>> {
        let sql = "SELECT sum(input), sum(cached), sum(output), max(estimated) FROM steps
                   WHERE run = ?1 AND (?2 IS NULL OR turn = ?2) HAVING count(*) > 0";
        self.first(sql, params![run.as_str(), turn.map(TurnId::as_str)], usage)
    }
}

fn usage(row: &Row) -> rusqlite::Result<Usage> {
    Ok(Usage {
        input: row.get(0)?,
        cached: row.get(1)?,
        output: row.get(2)?,
        estimated: row.get(3)?,
    })
}
