//! For each kind of turn: what it is asked, what its reply leads to, and what follows when it fails.

use convene_protocol::{AppError, CheckResult, Error, Handle, Review, Usage};

use crate::{
    Event, Purpose, Run, Turn,
    acceptance::{self, BlindEvent},
    brief::Brief,
    conversation::{Note, attachments},
    discussion,
    event::Halt,
    guide::citation,
    message::inspect,
    plan, proof,
    reply::{self, Found, Next},
    roundtable,
    rules::Rules,
    stage::Stage,
    talk, task,
};

/// The part of a brief that is the purpose's own. There is none if its task or table is gone.
pub fn instruct(brief: &mut Brief, run: &Run, agent: &Handle, purpose: &Purpose) -> Option<()> {
    let task = purpose.subject().and_then(|id| run.task(id));
    let table = run.table.as_ref();
    if matches!(purpose, Purpose::Steer | Purpose::Merge) {
        acceptance::brief::unmet(brief, run);
    }
    match purpose {
        Purpose::Discuss => brief.section("Now", discussion::brief::DISCUSS),
        Purpose::Steer => discussion::brief::steer(brief, run),
        Purpose::Chat => discussion::brief::chat(brief, run),
        Purpose::Plan => brief.section("Now", plan::brief::PLAN),
        Purpose::Merge => plan::brief::merge(brief, run),
        Purpose::Execute(_) | Purpose::Fix(_) => task::brief::work(brief, run, task?),
        Purpose::Review(_) => task::brief::review(brief, run, task?, agent),
        Purpose::Recover(_) => task::brief::recover(brief, run, task?),
        Purpose::Replan => proof::repair::replan(brief, run),
        Purpose::Accept => acceptance::brief::accept(brief, run),
        Purpose::Triage => acceptance::brief::triage(brief, run),
        Purpose::Summary => crate::summary::brief(brief, run),
        Purpose::Roundtable => roundtable::brief::round(brief, table?, agent),
        Purpose::Synthesis => roundtable::brief::synthesis(brief, table?),
        Purpose::Inspect => inspect::inspection(brief, run),
        Purpose::Ask(call) => talk::brief::question(brief, run, call),
        Purpose::Wake => talk::brief::wake(brief, run),
        Purpose::Cite => citation::cite(brief, run),
        Purpose::Describe(_) => brief.section("Now", attachments::DESCRIBE),
        Purpose::Compact => {}
    }
    Some(())
}

impl Rules<'_> {
    /// Starts the turns that put something into words for the others, and says whether those may begin.
    pub fn prepare(&mut self) -> bool {
        self.cite_rules() && self.describe_pictures()
    }

    /// An object that is of no use changes nothing, and the error tells the model why.
    pub fn take_reply(
        &mut self,
        turn: &Turn,
        words: String,
        found: &Found,
        usage: Usage,
        tried: &[CheckResult],
    ) -> Result<(), String> {
        let is_silent = words.is_empty() && turn.repairs == 0;
        let unable = || {
            Some(AppError::NotReviewed {
                cause: reply::unable(found.object().ok()?)?,
            })
        };
        let findings = || {
            let mut findings = reply::findings(found.object()?)?;
            crate::review::mark(&mut findings, tried);
            Ok::<_, String>(findings)
        };
        match &turn.purpose {
            Purpose::Steer => match found {
                Found::Nothing => self.steered(turn, Next::default(), &words),
                _ => self.steered(turn, reply::next(found.object()?)?, &words),
            },
            Purpose::Plan => {
                let proposal = reply::proposal(found.object()?);
                self.post_to_controller(Note::Proposal { proposal });
            }
            Purpose::Merge => {
                let (plan, notes) = self.task_list(found.object()?)?;
                self.planned(turn, plan, notes);
            }
            Purpose::Execute(task) | Purpose::Fix(task) => {
                self.reported(turn, task, found.object()?)?
            }
            Purpose::Review(task) => {
                let reviewer = turn.agent.clone();
                let review = match unable().map(Error::from) {
                    Some(error) => Review::NotReviewed { reviewer, error },
                    None => Review::Done {
                        reviewer,
                        findings: findings()?,
                    },
                };
                self.reviewed(task, review);
            }
            Purpose::Recover(task) => {
                let recovery = self.admit_recovery(task, reply::recovery(found.object()?)?)?;
                self.recover(task, recovery);
            }
            Purpose::Replan => {
                self.begin_repair(self.repair_tasks(self.read_tasks(found.object()?)?.0)?)
            }
            Purpose::Accept => self.tests_written(found.object()?)?,
            Purpose::Triage => self.triaged(found.object()?)?,
            Purpose::Inspect => match unable() {
                Some(error) => self.fail_inspection(Some(&turn.agent), error),
                None => self.inspected(&turn.agent, findings()?),
            },
            Purpose::Chat if matches!(found, Found::Object(_)) => {
                self.draw_boundaries(turn, reply::off_limits(found.object()?))
            }
            Purpose::Wake | Purpose::Compact => {}
            // The rest have only their words.
            _ if is_silent => self.turn_failed(turn, AppError::EmptyAnswer.into()),
            Purpose::Discuss | Purpose::Chat => {}
            Purpose::Roundtable => {
                let changed = found.object().ok().and_then(reply::changed);
                self.give_view(turn, words, changed, usage);
            }
            Purpose::Summary => self.enter(Stage::Finished),
            Purpose::Synthesis => self.sum_up_table(words),
            Purpose::Ask(call) => self.pass_answer(turn, call, words),
            Purpose::Cite => self.cited(&words),
            Purpose::Describe(place) => self.described(*place, Some(words)),
        }
        Ok(())
    }

    pub fn turn_failed(&mut self, turn: &Turn, error: Error) {
        self.note_failure(turn, &error);
        match &turn.purpose {
            Purpose::Roundtable => self.miss_view(turn, error),
            Purpose::Ask(call) => self.leave_unanswered(call, error),
            Purpose::Cite => self.cited(""),
            Purpose::Describe(place) => self.described(*place, None),
            // The rest go on without it.
            Purpose::Discuss | Purpose::Plan | Purpose::Compact | Purpose::Wake => {}
            Purpose::Accept => self.note_blind(BlindEvent::GivenUp),
            Purpose::Steer
            | Purpose::Merge
            | Purpose::Triage
            | Purpose::Synthesis
            | Purpose::Inspect => self.halt(Halt::Failed { error }),
            Purpose::Execute(task) | Purpose::Fix(task) => self.break_task(task, error),
            Purpose::Review(task) => {
                let reviewer = turn.agent.clone();
                self.reviewed(task, Review::NotReviewed { reviewer, error });
            }
            Purpose::Recover(task) => self.end_as_reported(task),
            Purpose::Replan => self.enter(Stage::Summary),
            // The verdicts stand without it.
            Purpose::Summary => self.enter(Stage::Finished),
            Purpose::Chat => self.emit(Event::ReplyFailed {
                agent: turn.agent.clone(),
                error,
            }),
        }
    }
}
