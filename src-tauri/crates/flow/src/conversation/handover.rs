//! How a conversation passes from one run to the next, and comes back to an earlier one.

use convene_protocol::{AppError, Phase, Result, ResultState, RunId, RunView, Timestamp};
use serde::{Deserialize, Serialize};

use super::Note;
use crate::{
    Conversation, Input, Run, Setup, Span, add_new, event::Course, roundtable::brief::broken_off,
    stage::Stage, task::TaskRun,
};

/// The conversation, on its way back to an earlier run. It is stored.
#[derive(Serialize, Deserialize)]
pub struct Handback {
    at: Timestamp,
    conversation: Conversation,
}

impl Run {
    /// The conversation as this run leaves it.
    pub fn conversation(&self) -> Conversation {
        let mut left = self.conversation.clone();
        self.discussion.clone().release(&self.setup, &mut left);
        left.board.hand_on(|_| false);
        if let Some(table) = self.table.as_ref().filter(|it| it.synthesis.is_none()) {
            let text = broken_off(table);
            left.post([self.setup.controller.clone()], &Note::App { text });
        }
        let of_team = &self.setup.settings.off_limits;
        left.off_limits.retain(|pattern| !of_team.contains(pattern));
        if !self.tasks.is_empty() {
            let asked_since = self.discussion.asked_since.clone();
            left.earlier_goal = Some(std::mem::replace(&mut left.goal, asked_since));
            let is_unfinished = self.halt.is_some() || !self.is_done();
            left.unfinished = is_unfinished.then(|| self.setup.id.clone());
            left.earlier_plan = self.plan_lines();
            left.read.clear();
            left.unmet = self.unmet_criteria();
            if left.past.add(&self.conversation.goal, &left.earlier_plan) {
                self.have_members_forget(&mut left);
            }
            // A task that only looks leaves the earlier work as it was.
            if self.tasks.iter().any(TaskRun::writes) {
                left.is_incomplete = is_unfinished || !self.is_at_rest();
                left.revision_fails = false;
            }
            let mut of_tasks = self.all_checks();
            of_tasks.retain(|it| !self.setup.settings.checks.contains(it));
            add_new(&mut left.checks, of_tasks);
        }
        if self.course == Course::Revision {
            left.revision_fails = !(self.is_at_rest() && self.result_passes());
        }
        left.documents = self.documents(false);
        left.unfinished.take_if(|_| self.is_settled());
        (left.unapplied, left.applied_parts) = self.still_to_apply();
        let own = self.result().cloned().zip(self.proof().cloned());
        let proven = own.or(left.proven);
        left.proven = proven.filter(|(span, _)| left.unapplied.as_ref() == Some(span));
        if left.unapplied.is_none() {
            left.allowed_tests.clear();
            left.checks.clear();
            left.unmet.clear();
            (left.is_incomplete, left.revision_fails) = (false, false);
        }
        left
    }

    /// An outside agent keeps its own history. The recap also stands for the talk that a member has yet to be told.
    fn have_members_forget(&self, left: &mut Conversation) {
        for member in self.setup.members.iter().filter(|it| !it.outside) {
            left.past.to_forget.insert(member.handle.clone());
            let inbox = left.inboxes.get_mut(&member.handle);
            if let Some(inbox) = inbox.filter(|_| member.handle != self.setup.controller) {
                inbox.retain(|note| !matches!(note, Note::User { .. } | Note::Member { .. }));
            }
        }
    }

    /// The conversation for the next run. Work belongs to the branch on which it was made.
    pub fn hand_on(&self, next: &mut Setup) -> Conversation {
        if self.still_to_apply().0.is_some() {
            next.branch.clone_from(&self.setup.branch);
        }
        self.conversation()
    }

    pub fn hand_back(&self, at: Timestamp) -> Handback {
        let conversation = self.conversation();
        Handback { at, conversation }
    }

    /// The conversation has come back to this run, as a later one left it. The run logs that with its next event.
    pub fn rejoin(&mut self, Handback { at, conversation }: Handback) {
        self.history.updated_at = at;
        self.catch_up(conversation.clone());
        self.rejoined = Some(Box::new(conversation));
    }

    pub(crate) fn catch_up(&mut self, later: Conversation) {
        self.discussion.asked_since.clone_from(&later.goal);
        self.conversation.catch_up(later);
        self.conversation
            .add_off_limits(&self.setup.settings.off_limits);
    }

    /// The incomplete run to return to, now that this one has only answered. What the user can do
    /// about that run's tasks must not be lost to a question.
    pub fn returns_to(&self) -> Option<&RunId> {
        let answered = self.stage == Stage::Resting { suggested: false }
            && self.is_at_rest()
            && self.discussion.failed_replies.is_empty()
            && self.table.is_none()
            && self.discussion.line_up.is_none();
        let unfinished = self.conversation.unfinished.as_ref();
        unfinished.filter(|_| answered && self.halt.is_none() && !self.is_settled())
    }

    /// Whether it has a plan under way, or a result that is still to be applied.
    pub fn holds_work(&self) -> bool {
        self.takes_messages() || self.still_to_apply().0.is_some()
    }

    /// Whether a later run would take its whole result over, which it does until some is applied.
    pub fn hands_on_result(&self) -> bool {
        self.result.applies_made == 0
    }

    /// What the next snapshot gets on top of the user's folder, and the parts of it to leave out.
    pub(crate) fn still_to_apply(&self) -> (Option<Span>, Vec<Span>) {
        match &self.result.span {
            Some(_) if self.result.discarded || self.unapplied().next().is_none() => {
                Default::default()
            }
            Some(result) => {
                let parts = self.result.applies.iter().map(|apply| apply.folder.clone());
                (Some(result.clone()), parts.collect())
            }
            None => (
                self.conversation.unapplied.clone(),
                self.applied_parts().to_vec(),
            ),
        }
    }

    /// The applied parts of the earlier result that [`crate::Job::Snapshot`] names, as changes to the user's folder.
    pub fn applied_parts(&self) -> &[Span] {
        &self.conversation.applied_parts
    }

    /// Whether a message is added to this run. If not, it begins the next with [`Self::hand_on`].
    pub fn takes_messages(&self) -> bool {
        let between_plans = matches!(self.phase(), Phase::Discuss | Phase::Review);
        let is_halted = self.halt.is_some() && self.resumes_at().is_none();
        !(between_plans && (is_halted || self.is_at_rest()))
    }

    /// Takes out of its view what the user can no longer do, once a later run has followed it.
    pub fn as_superseded(&self, mut view: RunView) -> RunView {
        (view.can_converge, view.can_adopt, view.line_up) = (false, false, None);
        view.retriable.clear();
        (view.can_plan_repair, view.can_update) = (false, false);
        (view.tasks.iter_mut())
            .for_each(|task| (task.can_be_taken, task.can_pick) = (false, false));
        if view.result == ResultState::Ready && self.hands_on_result() {
            (view.result, view.status.unapplied) = (ResultState::None, false);
        }
        view
    }

    /// A run that a later one has followed stays as it is. Asking for what changes nothing is no error.
    pub fn refuse_as_superseded(&self, input: Input, now: Timestamp) -> Result<()> {
        match self.clone().handle(input, now)?.events.is_empty() {
            true => Ok(()),
            false => Err(AppError::Superseded.into()),
        }
    }
}
