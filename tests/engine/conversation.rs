//! Who hears what, and how one run leads to the next.

use crate::desk::*;

#[tokio::test]
async fn first_opinions_are_blind_and_a_member_that_fails_is_left_behind() {
    let mut desk = Desk::new(|call| match (call.kind.as_str(), call.model.as_str()) {
        (_, "architect") => Some(Answer::status(404, "No such model")),
        ("discuss", name) => Some(Answer::text(format!("Opinion of {name}"))),
        _ => None,
    })
    .await;
    desk.hire("Architect", Role::Architect).await;
    desk.hire("Tester", Role::Tester).await;
    desk.set(|team| team.max_parallel = 1).await;
    ends(&desk.work().await, Outcome::Done);
    assert!(!desk.briefs("discuss").concat().contains("Opinion of"));
    assert_eq!(desk.briefs("steer")[0].matches("Opinion of").count(), 2);
    let architect = desk.bound().await.members.remove(2).agent.unwrap();
    assert!(matches!(architect.status, AgentStatus::Failed { .. }));
}

#[tokio::test]
async fn three_reports_that_come_while_the_controller_talks_reach_it_once_each() {
    let (working, talking) = (Gate::default(), Gate::default());
    let (held, chat) = (
        working.clone(),
        Answer::text("Nearly there.").after(&talking),
    );
    let plan = ["A", "B", "C"].map(|id| task(id, &[]));
    let desk = Desk::planning(&plan, move |call| match call.kind.as_str() {
        "execute" if call.step == 1 => Some(usual(call).after(&held)),
        "chat" => Some(chat.clone()),
        _ => None,
    })
    .await;
    let run = desk.start().await;
    soon("three tasks at once", working.reached_by(3)).await;
    assert_eq!(desk.send("How is it going?").await.unwrap(), run);
    soon("the controller", talking.reached()).await;
    working.open();
    desk.until(&run, |view| view.status.tasks_succeeded == 3)
        .await;
    talking.open();
    ends(&desk.wait(&run).await, Outcome::Done);
    let session = desk.calls("summary")[0].body.to_string();
    for words in [
        "Wrote A.txt",
        "Wrote B.txt",
        "Wrote C.txt",
        "How is it going?",
    ] {
        assert_eq!(session.matches(words).count(), 1, "{words}");
    }
}

#[tokio::test]
async fn a_message_reaches_the_working_agent_that_it_names_at_its_next_step() {
    let gate = Gate::default();
    let held = gate.clone();
    let desk = Desk::new(move |call| works_on(call, "A").then(|| usual(call).after(&held))).await;
    let run = desk.start().await;
    soon("the task", gate.reached()).await;
    desk.send("@coder keep it short").await.unwrap();
    gate.open();
    ends(&desk.wait(&run).await, Outcome::Done);
    assert_eq!(
        desk.calls("execute")[1]
            .messages
            .concat()
            .matches("keep it short")
            .count(),
        1
    );
    assert!(desk.calls("chat").is_empty());
}

#[tokio::test]
async fn agreeing_for_ever_meets_a_limit() {
    let desk = Desk::new(|call| {
        Some(match call.kind.as_str() {
            "steer" => steer("Agreed, please confirm.", "discuss"),
            _ => Answer::text("Agreed, please confirm."),
        })
    })
    .await;
    ends(&desk.ask(GOAL).await, Outcome::Waiting);
    assert!(
        desk.has_noticed(Notice::DiscussionLimit { rounds: 3 })
            .await
    );
    assert_eq!(desk.model.calls().len(), 6);
}

#[tokio::test]
async fn approving_twice_is_one_run() {
    let desk = Desk::new(|_| None).await;
    let draft = desk.plan(GOAL).await;
    let (run, _) = tokio::join!(desk.approve(draft.clone()), desk.approve(draft.clone()));
    ends(&desk.wait(&run).await, Outcome::Done);
    ends(&desk.wait(&desk.approve(draft).await).await, Outcome::Done);
    assert_eq!(desk.briefs("execute").len(), 1);
}

const QUESTION: &str = "What does it do?";
const MORE: &str = "Now extend it";

/// A.txt is written and not applied. The follow-up adds a line to it, and writes B.txt.
async fn with_a_result() -> (Desk, RunView) {
    let desk = Desk::new(|call| match call.kind.as_str() {
        "steer" if call.brief.contains(QUESTION) && !call.brief.contains(MORE) => {
            Some(Answer::text("It says right."))
        }
        "merge" if call.brief.contains(MORE) => Some(tasks(&[scoped("B", &["*.txt"], &[])])),
        _ => works_on(call, "B").then(|| run_command(call, "echo more >> A.txt; touch B.txt")),
    })
    .await;
    let view = desk.work().await;
    (desk, view)
}

#[tokio::test]
async fn a_question_gets_an_answer_and_changes_nothing() {
    let (desk, before) = with_a_result().await;
    let calls = desk.model.calls().len();
    let after = desk.ask(QUESTION).await;
    ends(&after, Outcome::Answered);
    assert_eq!(desk.model.calls().len(), calls + 1);
    assert_eq!(
        (&after.changes, after.result),
        (&before.changes, ResultState::Ready)
    );
    let TeamContext {
        status, updated_at, ..
    } = after.context.clone();
    assert_eq!(
        after.context,
        TeamContext {
            status,
            updated_at,
            ..before.context
        }
    );
    desk.apply(&after.id).await.unwrap();
    assert_eq!(desk.read("A.txt").unwrap(), "right\n");
}

#[tokio::test]
async fn an_apply_can_still_be_undone_after_questions() {
    let (desk, view) = with_a_result().await;
    desk.apply(&view.id).await.unwrap();
    desk.ask(QUESTION).await;
    let RunView {
        id: run, can_undo, ..
    } = desk.ask(QUESTION).await;
    assert!(can_undo);
    desk.undo(&run).await.unwrap();
    let run = desk.latest().await.unwrap();
    assert_eq!(run, view.id);
    let view = desk.view(&run).await;
    assert_eq!(
        (desk.read("A.txt"), view.result, view.can_undo),
        (None, ResultState::Ready, false)
    );
    desk.apply(&run).await.unwrap();
    assert_eq!(desk.read("A.txt").unwrap(), "right\n");
}

#[tokio::test]
async fn a_follow_up_builds_on_the_unapplied_result_with_one_diff() {
    let (mut desk, first) = with_a_result().await;
    desk.reopen().await;
    desk.sh("echo mine > notes");
    let view = desk.wait(&desk.approve(desk.plan(MORE).await).await).await;
    assert_eq!(
        (paths(&view.changes), &*view.context.goal),
        (vec!["A.txt", "B.txt"], MORE)
    );
    assert_eq!(desk.briefs("discuss").len(), 1);
    let remedy = RunEditContext {
        run: first.id,
        edit: goal("Another"),
    };
    refused(desk.run_edit_context(remedy).await, AppError::Superseded);
    desk.apply(&view.id).await.unwrap();
    assert_eq!(desk.sh("cat A.txt notes"), "right\nmore\nmine\n");
}

#[tokio::test]
async fn the_earlier_result_can_be_applied_or_discarded_while_a_follow_up_is_discussed() {
    for (apply, text) in [(true, "right\nmore\n"), (false, "more\n")] {
        let (desk, _) = with_a_result().await;
        let run = desk.ask(MORE).await.id;
        match apply {
            true => desk.apply(&run).await.unwrap(),
            false => desk
                .run_discard(RunDiscard { run: run.clone() })
                .await
                .unwrap(),
        }
        let view = desk
            .wait(&desk.approve(desk.converge(&run).await).await)
            .await;
        assert_eq!(
            (paths(&view.changes), view.result),
            (vec!["A.txt", "B.txt"], ResultState::Ready)
        );
        desk.apply(&run).await.unwrap();
        assert_eq!(desk.read("A.txt").unwrap(), text);
    }
}

#[tokio::test]
async fn an_edit_that_clashes_with_the_unapplied_result_is_shown_and_never_overwritten() {
    let (desk, _) = with_a_result().await;
    desk.sh("echo mine > A.txt");
    let run = desk.ask(QUESTION).await.id;
    assert!(
        desk.has_noticed(Notice::ResultConflicts {
            paths: strings(&["A.txt"])
        })
        .await
    );
    refused(
        desk.apply(&run).await,
        FolderError::Unresolved {
            paths: strings(&["A.txt"]),
        },
    );
    assert_eq!(desk.read("A.txt").unwrap(), "mine\n");
}

fn goal(text: &str) -> ContextEdit {
    ContextEdit {
        goal: text.into(),
        decisions: strings(&["Use tabs"]),
        open_questions: vec![],
        off_limits: vec![],
    }
}

#[tokio::test]
async fn the_users_edit_of_the_context_is_in_later_briefs() {
    let desk = Desk::new(|_| None).await;
    let run = desk.ask(GOAL).await.id;
    desk.run_edit_context(RunEditContext {
        run: run.clone(),
        edit: goal("A better goal"),
    })
    .await
    .unwrap();
    desk.wait(&desk.approve(desk.converge(&run).await).await)
        .await;
    has(&desk.briefs("execute")[0], "A better goal");
    has(&desk.briefs("execute")[0], "Use tabs");
}

#[tokio::test]
async fn a_new_conversation_has_fresh_sessions_and_context() {
    let (desk, _) = with_a_result().await;
    let before = desk.bound().await;
    let lead = &before.members[0];
    assert_eq!(
        lead.session.as_str(),
        format!("agent:{}:team:{}", lead.id, desk.id())
    );
    let after = desk.new_chat(None).await;
    assert!(
        after.members[0]
            .session
            .as_str()
            .starts_with(&format!("{}:", lead.session))
    );
    assert_eq!(
        desk.team_context(GetTeamContext { id: desk.id() })
            .await
            .unwrap(),
        TeamContext::default()
    );
    assert_eq!(
        desk.team_reports(TeamReports { id: desk.id() })
            .await
            .unwrap(),
        []
    );
    assert_eq!(desk.ask("Something else").await.changes, []);
    assert!(!desk.calls("steer")[1].body.to_string().contains(GOAL));
    assert!(!desk.history(&before.chat).await.is_empty());
}

#[tokio::test]
async fn a_team_of_one_works_in_a_scratch_folder_that_outlasts_it() {
    let mut desk = Desk::new(|_| None).await;
    let coder = desk.member("coder").await.id;
    desk.edit_team(|team| {
        (team.controller_id, team.member_ids, team.settings.folder) =
            (coder.clone(), vec![coder], None)
    })
    .await
    .unwrap();
    let view = desk.work().await;
    ends(&view, Outcome::Done);
    desk.apply(&view.id).await.unwrap();
    let scratch = desk.bound().await.project.folder;
    desk.team_delete(TeamDelete { id: desk.id() })
        .await
        .unwrap();
    assert_eq!(
        (&*desk.sh(&format!("ls '{scratch}'")), desk.read("A.txt")),
        ("A.txt\n", None)
    );
}

#[tokio::test]
async fn a_personal_chat_is_apart_from_the_team_and_a_key_sends_once() {
    let mut desk = Desk::new(|_| None).await;
    desk.ask(GOAL).await;
    let agent = desk.member("coder").await.id;
    let say = |message: &str, key: &str| AgentRun {
        agent: agent.clone(),
        message: message.into(),
        key: key.into(),
    };
    let (first, twin) = tokio::join!(
        desk.agent_run(say("Hi there", "1")),
        desk.agent_run(say("Hi there", "1"))
    );
    assert_eq!(first, twin);
    ends(&desk.wait(&first.unwrap()).await, Outcome::Answered);
    desk.reopen().await;
    assert_eq!(desk.agent_run(say("Hi there", "1")).await, twin);
    desk.wait(&desk.agent_run(say("Bye", "2")).await.unwrap())
        .await;
    assert_eq!(desk.history(&ChatId::personal(&agent)).await.len(), 4);
    let session = desk.calls("chat")[1].body.to_string();
    assert!(session.contains("Hi there") && !session.contains(GOAL));
}
