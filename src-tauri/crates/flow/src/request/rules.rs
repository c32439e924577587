//! Which requests wait for the user, and what their answers allow.

use convene_protocol::{
    Action, AgentId, AppError, Decision, Grant, Handle, Inquiry, MessageBody, PermissionRequest,
    Question, RequestId, Result, TaskId, TurnId,
};

use crate::{Event, Run, message::within_limit, rules::Rules, task::advice};

impl Run {
    pub fn request(&self, id: &RequestId) -> Option<&PermissionRequest> {
        self.requests.permissions.iter().find(|it| it.id == *id)
    }

    fn inquiry(&self, id: &RequestId) -> Option<&Inquiry> {
        self.requests.inquiries.iter().find(|it| it.id == *id)
    }

    pub(crate) fn is_asking(&self, turn: &TurnId) -> bool {
        let mut inquiries = self.requests.inquiries.iter();
        self.requests.permissions.iter().any(|it| it.turn == *turn)
            || inquiries.any(|it| it.turn.as_ref() == Some(turn))
    }

    /// The task waits for the user's answer or permission.
    pub(crate) fn task_is_asking(&self, task: &TaskId) -> bool {
        let requests = self.requests.permissions.iter().map(|it| &it.task);
        let mut askers = requests.chain(self.requests.inquiries.iter().map(|it| &it.task));
        askers.any(|asker| asker.as_ref() == Some(task))
    }

    /// The members that have put a question on a task's behalf, with no turn in flight for it.
    pub fn members_inquiring(&self) -> impl Iterator<Item = &AgentId> {
        let inquiries = self.requests.inquiries.iter();
        let own = inquiries.filter(|inquiry| inquiry.turn.is_none() && self.halt.is_none());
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
        let inquiries = self.requests.inquiries.iter();
        inquiries.filter(|inquiry| self.halt.is_none() && !self.is_stopped(inquiry.task.as_ref()))
    }

    /// The user's word on an action that needs it, or `None` until they have given it.
    pub fn permits(&self, agent: &Handle, request: &RequestId, action: &Action) -> Option<bool> {
        let grant = self.grant(agent, action);
        let granted = grant.is_some_and(|grant| self.requests.grants.contains(&grant));
        let decision = self.requests.decisions.get(request).copied();
        decision.or(granted.then_some(true))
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
            let request = PermissionRequest {
                id,
                turn,
                agent,
                task,
                action,
            };
            self.emit(Event::Asked { request });
        }
    }

    pub fn answer(&mut self, id: &RequestId, decision: Decision) -> Result<()> {
        let request = self.request(id).ok_or(AppError::NotNow)?.clone();
        let allowed = decision != Decision::Deny;
        if request.action.is_about_work() {
            return self.answer_about_work(request, allowed);
        }
        self.answer_all(|it| it.id == *id, allowed);
        if let (Decision::ForRun | Decision::ForTeam, Some(grant)) =
            (decision, self.grant(&request.agent, &request.action))
        {
            self.emit(Event::Granted { grant });
            self.answer_all(
                |it| it.agent == request.agent && it.action == request.action,
                allowed,
            );
        }
        Ok(())
    }

    /// Closes the requests about tasks' work, since none of that can join a result that is settled.
    pub fn close_work_requests(&mut self) {
        self.answer_all(|it| it.action.is_about_work(), false);
    }

    pub fn answer_all(&mut self, is_meant: impl Fn(&PermissionRequest) -> bool, allowed: bool) {
        let meant = self.requests.permissions.iter().filter(|it| is_meant(it));
        for request in Vec::from_iter(meant.map(|it| it.id.clone())) {
            self.emit(Event::Answered { request, allowed });
        }
    }

    pub fn inquire(&mut self, turn: TurnId, id: RequestId, questions: Vec<Question>) {
        let Some(open) = self.open_turn(&turn) else {
            return;
        };
        let (agent, task) = (open.turn.agent.clone(), open.turn.purpose.task().cloned());
        if self.answers_to(&id).is_none() && self.inquiry(&id).is_none() {
            let inquiry = Inquiry {
                id,
                turn: Some(turn),
                agent,
                task,
                questions,
            };
            self.emit(Event::Inquired { inquiry });
        }
    }

    pub fn reply(&mut self, id: &RequestId, answers: Vec<String>) -> Result<()> {
        let inquiry = self.inquiry(id).ok_or(AppError::NotNow)?.clone();
        if answers.len() != inquiry.questions.len() {
            let count = convene_protocol::count(inquiry.questions.len());
            return Err(AppError::AnswerCount { count }.into());
        }
        let answers = answers.iter().map(|it| within_limit(it).map(str::to_owned));
        let answers = answers.collect::<Result<Vec<_>>>()?;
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
