//! One team's trouble is no other team's.

use crate::desk::*;

fn spoil_logs(desk: &Desk, runs: &str) {
    let db = rusqlite::Connection::open(desk.stage.path("data/convene.db")).expect("the database");
    let sql = format!(
        "UPDATE events SET event = json_set(event, '$.event.type', 'unheard_of') WHERE place = 0 AND run IN ({runs})"
    );
    assert_ne!(db.execute(&sql, []).expect("an update"), 0);
}

async fn second_team(desk: &Desk) -> TeamId {
    let (id, language) = (desk.id(), Language::En);
    let copy = desk.team_duplicate(TeamDuplicate { id, language }).await;
    copy.expect("a copy").id
}

async fn ask(desk: &Desk, id: &TeamId) -> RunId {
    let (id, message) = (id.clone(), "@coder hello".into());
    let sent = soon("the message", desk.team_send(TeamSend { id, message })).await;
    desk.wait(&sent.expect("it is sent")).await.id
}

async fn errors(desk: &Desk) -> Vec<TeamId> {
    let teams = desk.workspace(GetWorkspace {}).await.expect("cards").teams;
    let has_failed = |card: &TeamCard| {
        let need = card.status.clone().and_then(|it| it.need);
        matches!(need, Some(Need::Retry { .. }))
    };
    (teams.into_iter().filter(has_failed).map(|it| it.team.id)).collect()
}

#[tokio::test]
async fn a_log_that_cannot_be_read_spoils_only_its_own_card() {
    let mut desk = Desk::new(|_| None).await;
    let other = second_team(&desk).await;
    desk.plan(GOAL).await;
    let run = ask(&desk, &other).await;
    spoil_logs(&desk, &format!("'{run}'"));
    desk.reopen().await;

    assert_eq!(errors(&desk).await, [other]);
    assert_eq!(desk.needs(GetNeeds {}).await.unwrap().len(), 1);
    assert_eq!(desk.listed(false).await.len(), 2);
}

#[tokio::test]
async fn the_workspace_of_many_teams_reads_no_log_twice() {
    let mut desk = Desk::new(|_| None).await;
    desk.set(|team| team.folder = None).await;
    for _ in 0..135 {
        ask(&desk, &second_team(&desk).await).await;
    }
    assert_eq!(errors(&desk).await, []);
    // A run that was folded again would now fail.
    spoil_logs(&desk, "SELECT id FROM runs");
    assert_eq!(errors(&desk).await, []);
}
