//! A data folder that has been in use.

use rusqlite::{Connection, named_params};

use crate::{desk::*, team};

const OPINION: &str = "The handler in `src/app.js` answers **before** it checks the limit.\n\n\
- Move the check up\n- Keep one bucket for each key\n\n\
```js\nif (!bucket.take(key)) return reply(429);\n```\n\n\
That is one file and one test. I have not looked at the legacy export.";

/// The tables that hold a run, with what a copy of it has in their columns.
const COPIES: [&str; 4] = [
    "runs (id, chat) SELECT copy, chat FROM copies, runs WHERE id = :run",
    "events (run, place, event)
     SELECT copy, place, replace(event, run, copy) FROM copies CROSS JOIN events WHERE run = :run",
    "messages (chat, run, speaker, at, body)
     SELECT chat, copy, speaker, at, replace(body, run, copy) FROM copies CROSS JOIN messages WHERE run = :run",
    "steps (session, run, turn, agent, task, input, cached, output, estimated, cost, context, body)
     SELECT replace(session, run, copy), copy, replace(turn, run, copy), agent, task, input, cached, output,
            estimated, cost, context, body
     FROM copies CROSS JOIN steps WHERE run = :run",
];

pub fn name_of(team: usize) -> String {
    format!("Team {team:03}")
}

/// A team for each of `chats`, with at least so many messages. Each really takes a goal to its
/// result, and that run is then stored over and over. The engine has quit when this returns.
pub async fn teams(chats: &[usize]) -> Desk {
    let mut desk = team::desk(|call| match call.kind.as_str() {
        "discuss" => Some(Answer::text(OPINION)),
        // With two tasks, a run ends with a summary.
        "merge" => Some(tasks(&[task("A", &[]), task("B", &[])])),
        _ => None,
    })
    .await;
    let mut runs = Vec::new();
    for number in 0..chats.len() {
        if number > 0 {
            let team = desk.team.clone();
            let draft = TeamDraft {
                name: name_of(number),
                controller_id: team.controller_id,
                member_ids: team.member_ids,
                settings: team.settings,
            };
            desk.team = desk
                .team_create(TeamCreate { draft })
                .await
                .expect("a team");
        }
        let named = desk.edit_team(|draft| draft.name = name_of(number));
        named.await.expect("a name");
        runs.push(desk.work().await.id);
    }
    desk.shutdown().await;

    let mut db = Connection::open(desk.stage.path("data/convene.db")).expect("the database");
    for (run, messages) in runs.iter().zip(chats) {
        repeat(&mut db, run.as_str(), *messages).expect("the run is copied");
    }
    let checkpoint = db.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)");
    checkpoint.expect("the log is written back");
    desk
}

fn repeat(db: &mut Connection, run: &str, messages: usize) -> rusqlite::Result<()> {
    let db = db.transaction()?;
    let count = "SELECT count(*) FROM messages WHERE run = ?";
    let each: usize = db.query_row(count, [run], |row| row.get(0))?;
    let more = messages.div_ceil(each).saturating_sub(1);
    for copy in COPIES.iter().filter(|_| more > 0) {
        let sql = format!(
            "WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < :more),
                  copies (copy) AS (SELECT printf('%s%06x', substr(:run, 1, 6), n) FROM numbers)
             INSERT INTO {copy}"
        );
        db.execute(&sql, named_params! { ":run": run, ":more": more })?;
    }
    db.commit()
}
