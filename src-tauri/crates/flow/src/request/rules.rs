//! Which requests wait for the user, and what their answers allow.

use convene_protocol::{
    Action, AgentId, AppError, Decision, Grant, Handle, Inquiry, MessageBody, PermissionRequest,
    Question, RequestId, Result, TaskId, TurnId,
};

use crate::{Event, Run, message::within_limit, rules::Rules, task::advice};

impl Run {
    pub fn request(&self, id: &RequestId) -> Option<&PermissionRequest> {
        self.requests
            .permissions
            .iter()
            .find(|request| request.id == *id)
    }

    pub(crate) fn is_asking(&self, turn: &TurnId) -> bool {
        self.requests
            .permissions
            .iter()
            .any(|request| request.turn == *turn)
            || self
                .requests
                .inquiries
                .iter()
                .any(|inquiry| inquiry.turn.as_ref() == Some(turn))
    }

    /// The task waits for the user's answer or permission.
    pub(crate) fn task_is_asking(&self, task: &TaskId) -> bool {
        let requests = self
            .requests
            .permissions
            .iter()
            .map(|request| &request.task);
        let mut askers =
            requests.chain(self.requests.inquiries.iter().map(|inquiry| &inquiry.task));
        askers.any(|asker| asker.as_ref() == Some(task))
    }

    /// The members that have put a question on a task's behalf, with no turn in flight for it.
    pub fn members_inquiring(&self) -> impl Iterator<Item = &AgentId> {
        let own = self
            .requests
            .inquiries
            .iter()
            .filter(|inquiry| inquiry.turn.is_none() && self.halt.is_none());
        own.filter_map(|inquiry| Some(&self.setup.member(&inquiry.agent)?.id))
    }

    /// What is halted or stopped asks again when it goes on.
    pub(crate) fn open_requests(&self) -> impl Iterator<Item = &PermissionRequest> {
        self.requests.permissions.iter().filter(|request| {
            self.halt.is_none() && !self.is_stopped(request.task.as_ref())
                || self.due_turns().any(|turn| turn.id == request.turn)
        })
    }

    pub(crate) fn open_inquiries(&self) -> impl Iterator<Item = &Inquiry> {
        self.requests
            .inquiries
            .iter()
            .filter(|inquiry| self.halt.is_none() && !self.is_stopped(inquiry.task.as_ref()))
    }

    /// The user's word on an action that needs it, or `None` until they have given it.
    pub fn permits(&self, agent: &Handle, request: &RequestId, action: &Action) -> Option<bool> {
        let granted = self
            .grant(agent, action)
            .is_some_and(|grant| self.requests.grants.contains(&grant));
        self.requests
            .decisions
            .get(request)
            .copied()
            .or(granted.then_some(true))
    }

    pub fn answers_to(&self, inquiry: &RequestId) -> Option<&[String]> {
        self.requests.answers.get(inquiry).map(Vec::as_slice)
    }

    /// What lets this member take exactly this action without asking. Nothing widens a scope for good.
    pub fn grant(&self, agent: &Handle, action: &Action) -> Option<Grant> {
        if action.is_about_work() {
            return None;
        }
        Some(Grant {
            agent: self.setup.member(agent)?.id.clone(),
            action: action.clone(),
        })
    }
}

impl Rules<'_> {
    pub fn ask(&mut self, turn: TurnId, id: RequestId, action: Action) {
        let Some(open) = self.open_turn(&turn) else {
            return;
        };
        let (agent, task) = (open.turn.agent.clone(), open.turn.purpose.task().cloned());
        if self.request(&id).is_none() && self.permits(&agent, &id, &action).is_none() {
            self.emit(Event::Asked {
                request: PermissionRequest {
                    id,
                    turn,
                    agent,
                    task,
                    action,
                },
            });
        }
    }

    pub fn answer(&mut self, id: &RequestId, decision: Decision) -> Result<()> {
        let request = self.request(id).ok_or(AppError::NotNow)?.clone();
        let allowed = decision != Decision::Deny;
        if request.action.is_about_work() {
            return self.answer_about_work(request, allowed);
        }
        self.emit(Event::Answered {
            request: request.id,
            allowed,
        });
        if let (Decision::ForRun | Decision::ForTeam, Some(grant)) =
            (decision, self.grant(&request.agent, &request.action))
        {
            self.emit(Event::Granted { grant });
            let same = self
                .requests
                .permissions
                .iter()
                .filter(|other| other.agent == request.agent && other.action == request.action);
            for request in same.map(|other| other.id.clone()).collect::<Vec<_>>() {
                self.emit(Event::Answered { request, allowed });
            }
        }
        Ok(())
    }

    /// No task's work can join a result that is settled, so there is nothing left to allow.
    pub fn close_work_requests(&mut self) {
        for PermissionRequest { id, action, .. } in self.requests.permissions.clone() {
            if action.is_about_work() {
                self.emit(Event::Answered {
                    request: id,
                    allowed: false,
                });
            }
        }
    }

    pub fn inquire(&mut self, turn: TurnId, id: RequestId, questions: Vec<Question>) {
        let Some(open) = self.open_turn(&turn) else {
            return;
        };
        let (agent, task) = (open.turn.agent.clone(), open.turn.purpose.task().cloned());
        if self.answers_to(&id).is_none()
            && !self
                .requests
                .inquiries
                .iter()
                .any(|inquiry| inquiry.id == id)
        {
            self.emit(Event::Inquired {
                inquiry: Inquiry {
                    id,
                    turn: Some(turn),
                    agent,
                    task,
                    questions,
                },
            });
        }
    }

    pub fn reply(&mut self, id: &RequestId, answers: Vec<String>) -> Result<()> {
        let inquiry = self
            .requests
            .inquiries
            .iter()
            .find(|inquiry| inquiry.id == *id)
            .ok_or(AppError::NotNow)?
            .clone();
        if answers.len() != inquiry.questions.len() {
            return Err(AppError::AnswerCount {
                count: convene_protocol::count(inquiry.questions.len()),
            }
            .into());
        }
        let answers = answers
            .iter()
            .map(|answer| within_limit(answer).map(str::to_owned))
            .collect::<Result<Vec<_>>>()?;
        self.emit(Event::Replied {
            inquiry: id.clone(),
            answers: answers.clone(),
        });
        let told = advice::from_user(&inquiry.questions, &answers);
        if let (None, Some(task)) = (&inquiry.turn, &inquiry.task) {
            self.advise(task, told.clone());
        }
        self.tell_controller(told);
        self.show(MessageBody::Answers { inquiry, answers });
        Ok(())
    }
}
