//! Agents' histories, and what they cost.

use convene_protocol::{
    AgentId, ChatId, ContextFill, Result, RunId, SessionKey, StoredStep, TaskId, TurnId, Usage,
};
use rusqlite::{Row, params};

use crate::{Json, Store, id, json};

/// Whose history a step is in, and whose account it goes on.
#[derive(Clone, Copy)]
pub struct Account<'a> {
    pub session: &'a SessionKey,
    pub run: &'a RunId,
    pub agent: &'a AgentId,
    pub task: Option<&'a TaskId>,
}

/// No call uses or costs more. A server that says so cannot make a sum overflow.
const MAX_AMOUNT: u64 = u32::MAX as u64;
const SUMS: &str = "sum(input), sum(cached), sum(output), max(estimated), sum(cost), max(cost IS NULL AND input + output > 0), sum(discount)";

impl Store {
    /// Oldest first.
    pub fn steps(&self, session: &SessionKey) -> Result<Vec<StoredStep>> {
        let sql = "SELECT input, cached, output, estimated, cost, false, discount, turn, coalesce(context, 'null'), body
                   FROM steps WHERE session = ? ORDER BY seq";
        self.all(sql, [session.as_str()], |row| {
            Ok(StoredStep {
                usage: usage(row)?,
                turn: id(row, 7)?,
                context: json(row, 8)?,
                body: json(row, 9)?,
            })
        })
    }

    /// The one in which a turn has stored its steps.
    pub fn session_of(&self, run: &RunId, turn: &TurnId) -> Result<Option<SessionKey>> {
        let sql = "SELECT session FROM steps WHERE run = ? AND turn = ? LIMIT 1";
        self.text(sql, [run.as_str(), turn.as_str()])
    }

    pub fn add_step(&self, account: Account, step: &StoredStep) -> Result<()> {
        let sql = "INSERT INTO steps VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
        let usage = step.usage;
        let values = params![
            account.session.as_str(),
            account.run.as_str(),
            step.turn.as_str(),
            account.agent.as_str(),
            account.task.map(TaskId::as_str),
            usage.input.min(MAX_AMOUNT),
            usage.cached.min(MAX_AMOUNT),
            usage.output.min(MAX_AMOUNT),
            usage.estimated,
            usage.cost.map(|cost| cost.min(MAX_AMOUNT)),
            step.context.as_ref().map(Json),
            Json(&step.body),
            usage.discount.min(MAX_AMOUNT),
        ];
        self.write(|db| db.prepare_cached(sql)?.execute(values).map(drop))
    }

    /// The usage of a run, or of one of its turns. `None` if no step is stored.
    pub fn usage(&self, run: &RunId, turn: Option<&TurnId>) -> Result<Option<Usage>> {
        let sums = |of| format!("SELECT {SUMS} FROM steps WHERE {of} HAVING count(*) > 0");
        let run = run.as_str();
        match turn {
            Some(turn) => self.first(&sums("run = ? AND turn = ?"), [run, turn.as_str()], usage),
            None => self.first(&sums("run = ?"), [run], usage),
        }
    }

    /// The usage of all a conversation's runs, and of one that it has taken the place of.
    pub fn usage_of_chat(&self, chat: &ChatId) -> Result<Usage> {
        let sql = format!(
            "SELECT {SUMS} FROM steps WHERE run IN (SELECT id FROM runs WHERE chat = ?) HAVING count(*) > 0"
        );
        let before = "SELECT spent_before FROM chats WHERE id = ? AND spent_before IS NOT NULL";
        let mut spent: Usage = self.value(before, [chat.as_str()])?.unwrap_or_default();
        if let Some(own) = self.first(&sql, [chat.as_str()], usage)? {
            spent += own;
        }
        Ok(spent)
    }

    /// A run's usage, for each agent in each task and outside tasks.
    pub fn spending(&self, run: &RunId) -> Result<Vec<(AgentId, Option<TaskId>, Usage)>> {
        let sql =
            format!("SELECT {SUMS}, agent, task FROM steps WHERE run = ? GROUP BY agent, task");
        self.all(&sql, [run.as_str()], |row| {
            let task = row.get::<_, Option<String>>(8)?.map(TaskId::from);
            Ok((id(row, 7)?, task, usage(row)?))
        })
    }

    /// How full the context was at the agent's latest model call in this chat.
    pub fn context_fill(&self, agent: &AgentId, chat: &ChatId) -> Result<Option<ContextFill>> {
        let sql = "SELECT context FROM steps JOIN runs ON runs.id = run
                   WHERE agent = ? AND context IS NOT NULL AND chat = ? ORDER BY steps.seq DESC LIMIT 1";
        self.value(sql, [agent.as_str(), chat.as_str()])
    }
}

fn usage(row: &Row) -> rusqlite::Result<Usage> {
    Ok(Usage {
        input: row.get(0)?,
        cached: row.get(1)?,
        output: row.get(2)?,
        estimated: row.get(3)?,
        cost: row.get(4)?,
        unpriced: row.get(5)?,
        discount: row.get(6)?,
    })
}
