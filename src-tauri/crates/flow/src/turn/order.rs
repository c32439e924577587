//! What a turn is given and what it may do.

use convene_protocol::{Access, AppError, CommitId, Handle, Result, SessionKey, TurnId};

use crate::{
    Escalation, Limit, Member, Purpose, Run, TurnOrder, WriteGuard, guide::system, reply::Marker,
    task::TaskRun,
};

/// How long a teammate may be silent before the one who asked goes on without its answer.
const ANSWER_SILENCE: Limit = Limit::Silence { seconds: 60 };
impl Run {
    pub fn order(&self, id: &TurnId) -> Result<TurnOrder> {
        let open = self.open_turn(id).ok_or(AppError::NotNow)?;
        let turn = &open.turn;
        let gone = || AppError::AgentNotFound {
            agent: turn.agent.to_string(),
        };
        let member = self.setup.member(&turn.agent).ok_or_else(gone)?;
        let task = turn.purpose.task().and_then(|task| self.task(task));
        let writing = task.filter(|task| task.writes() && turn.purpose.own_task().is_some());

        let is_blind = turn.purpose == Purpose::Accept;
        let mut permissions = member.permissions;
        if writing.is_none() && !is_blind {
            permissions.write = Access::Deny;
        }
        if task.is_none() && !is_blind && !self.tries_commands(member, &turn.purpose) {
            permissions.commands = Access::Deny;
        }
        // Elsewhere an agent asks in its reply, which holds up nobody.
        if turn.purpose.own_task().is_none() {
            permissions.questions = Access::Deny;
        }
        if self.setup.settings.local_only {
            permissions.web = Access::Deny;
        }
        let in_team = self.setup.team.is_some()
            && (self.in_team_session(&turn.agent, &turn.purpose) || !turn.purpose.is_isolated());
        let handles = self.setup.members.iter().map(|it| it.handle.as_str());
        let marker = turn.purpose.marker().filter(|_| turn.repairs > 0);
        Ok(TurnOrder {
            turn: turn.clone(),
            speaker: self.setup.speaker(&turn.agent),
            session: self.session_of(member, &turn.purpose),
            system: system::write(self, member, task.map_or(&[], |it| &it.spec.writes)),
            sees_images: member.sees_images,
            permissions,
            at: self.start_of(&turn.purpose, task).cloned(),
            guard: match is_blind {
                true => WriteGuard::new(&["**".to_owned()], &[], &self.conversation.off_limits)?,
                false => self.guard(writing)?.restoring(self.off_limits_changes()),
            },
            capture: writing
                .and_then(|task| task.attempt.work.as_ref())
                .map(|work| work.base.clone())
                .or(self.result.start.clone().filter(|_| is_blind)),
            reviewed: writing.and_then(|task| task.attempt.reviewed.clone()),
            tries_findings: turn.purpose.marker() == Some(Marker::Review)
                && member.permissions.commands == Access::Allow,
            wants_patch: is_blind || self.setup.reviewer_of(&turn.agent).is_some(),
            servers: !self.in_team_session(&turn.agent, &turn.purpose),
            teammates: in_team && self.setup.members.len() > 1,
            board: in_team,
            images: self.images_for(open, member),
            escalation: match (task, &turn.purpose) {
                (Some(task), Purpose::Review(_)) => self.escalation_of_review(&turn.agent, task),
                (Some(task), _) => self.escalation(task),
                (None, _) => Escalation::default(),
            },
            limit: match (&turn.purpose, &self.table) {
                (Purpose::Ask(_), _) => Some(ANSWER_SILENCE),
                (Purpose::Roundtable, Some(table)) => Some(Limit::Time {
                    seconds: table.settings.round_seconds,
                }),
                _ => None,
            },
            schema: marker.map(|marker| marker.schema(&handles.collect::<Vec<_>>())),
        })
    }

    /// What a turn's copy of the project holds when it begins.
    fn start_of<'a>(
        &'a self,
        purpose: &Purpose,
        task: Option<&'a TaskRun>,
    ) -> Option<&'a CommitId> {
        match (purpose, self.under_review(), &self.blind.work, task) {
            (Purpose::Inspect, Some(diff), ..) => Some(&diff.at),
            (Purpose::Accept, _, Some((commit, _)), _) => Some(commit),
            (Purpose::Accept, ..) => self.result.start.as_ref(),
            (.., Some(task)) => Some(&task.attempt.work.as_ref()?.head),
            _ => Some(&self.result()?.head),
        }
    }

    /// Whether a turn outside any task may run commands, in a copy that is thrown away. An outside
    /// agent's would run in the copy that it keeps, without the project's dependencies.
    pub(crate) fn tries_commands(&self, member: &Member, purpose: &Purpose) -> bool {
        self.setup.team.is_some()
            && !member.outside
            && member.permissions.commands != Access::Deny
            && self.in_team_session(&member.handle, purpose)
    }

    /// What a task's turn may write, which with no task is nothing.
    pub(crate) fn guard(&self, task: Option<&TaskRun>) -> Result<WriteGuard> {
        let (writes, allowed) = task.map_or((&[][..], &[][..]), |task| {
            (&task.spec.writes, &task.allowed)
        });
        let off_limits = &self.conversation.off_limits;
        Ok(WriteGuard::new(writes, allowed, off_limits)?)
    }

    /// Whether the turn is in the session that its agent has for the whole conversation.
    pub(crate) fn in_team_session(&self, agent: &Handle, purpose: &Purpose) -> bool {
        match (purpose, &self.table, self.setup.member(agent)) {
            (Purpose::Roundtable, Some(table), Some(member)) => table.keeps_session(&member.id),
            _ => purpose.takes_inbox() || *purpose == Purpose::Compact,
        }
    }

    pub(crate) fn session_of(&self, member: &Member, purpose: &Purpose) -> SessionKey {
        let own = match purpose {
            _ if self.in_team_session(&member.handle, purpose) => return member.session.clone(),
            Purpose::Ask(call) => {
                let asked = self.talk.consultation(call);
                return asked.map(|it| it.session.clone()).unwrap_or_default();
            }
            Purpose::Execute(task) | Purpose::Fix(task) => {
                let attempt = self.task(task).map(|it| &it.attempt);
                let task = attempt.and_then(|it| it.entry.as_ref()).unwrap_or(task);
                match attempt.map_or(0, |it| it.session) {
                    0 => format!("task:{task}"),
                    earlier => format!("task:{task}:{}", earlier + 1),
                }
            }
            Purpose::Review(task) => format!("review:{task}"),
            Purpose::Describe(place) => format!("describe:{place}"),
            other => <&str>::from(other.kind()).to_owned(),
        };
        format!("{}:run:{}:{own}", member.session, self.setup.id).into()
    }
}
