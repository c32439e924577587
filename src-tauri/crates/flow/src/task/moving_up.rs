//! What is different about a task's next round: a stronger model, more effort, or a fresh session.

use convene_protocol::{Boost, Handle, Notice, TaskId, Verdict};

use super::{Claim, TaskRun};
use crate::{Escalation, Run, TaskEvent, rules::Rules};

impl Run {
    pub(crate) fn escalation(&self, task: &TaskRun) -> Escalation {
        self.escalation_after(&task.spec.agent, task.spec.boost, task.attempt.setbacks())
    }

    /// A risky task is reviewed by the strongest that the reviewer has.
    pub(crate) fn escalation_of_review(&self, reviewer: &Handle, task: &TaskRun) -> Escalation {
        self.escalation_after(reviewer, task.spec.boost.map(|_| Boost::Model), 0)
    }

    /// The first step up is the stronger model, where there is one, and the next is more effort.
    fn escalation_after(
        &self,
        agent: &Handle,
        boost: Option<Boost>,
        setbacks: usize,
    ) -> Escalation {
        let member = self.setup.member(agent);
        let Some(member) = member.filter(|it| !it.outside && !it.scripted) else {
            return Escalation::default();
        };
        let steps = setbacks + usize::from(boost == Some(Boost::Model));
        Escalation {
            stronger_model: member.has_stronger && steps > 0,
            more_effort: steps > usize::from(member.has_stronger) || boost == Some(Boost::Effort),
        }
    }

    /// Whether being unsure would move the task up, which it does once.
    pub(crate) fn can_move_up(&self, task: &TaskRun) -> bool {
        let (spec, attempt) = (&task.spec, &task.attempt);
        let has_moved = attempt
            .reports
            .iter()
            .any(|it| it.verdict == Verdict::MovedUp);
        let next = self.escalation_after(&spec.agent, spec.boost, attempt.setbacks() + 1);
        next != self.escalation(task) && !has_moved
    }
}

impl Rules<'_> {
    /// Judges a claim that leaves its task to go on.
    pub fn send_back(&mut self, claim: Claim, verdict: Verdict) {
        let id = claim.report.task_id.clone();
        self.set_back(id, |rules| rules.judge(claim, verdict));
    }

    /// Has a task whose work is in the result start again from that.
    pub fn restart(&mut self, id: &TaskId) {
        self.set_back(id.clone(), |rules| rules.change(id, TaskEvent::Restarted));
    }

    fn set_back(&mut self, id: TaskId, setback: impl FnOnce(&mut Self)) {
        let standing = |rules: &Self, id: &TaskId| {
            let task = rules.task(id)?;
            Some((rules.escalation(task), task.attempt.setbacks()))
        };
        let before = standing(self, &id);
        setback(self);
        let Some(((old, earlier), (new, setbacks))) = before.zip(standing(self, &id)) else {
            return;
        };
        let task = id.clone();
        // A stronger model does better with the evidence alone than with a weaker one's history.
        if new.stronger_model != old.stronger_model {
            self.change(&id, TaskEvent::Refreshed);
            self.notice(Notice::StrongerModel { task });
        } else if new != old {
            self.notice(Notice::MoreEffort { task });
        } else if setbacks > earlier && earlier > 0 {
            self.change(&id, TaskEvent::Refreshed);
            self.notice(Notice::FreshSession { task });
        }
    }
}
