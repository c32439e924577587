//! What a run begins with, and keeps unless the user mends its set-up or its checks.

use std::{collections::BTreeSet, path::Path};

use convene_protocol::{
    Access, AgentId, AppError, ChatId, Handle, MAX_BOARD_DAYS, Permissions, Result, Role, RunId,
    SessionKey, Speaker, TeamId, TeamSettings,
};
use serde::{Deserialize, Serialize};

use crate::scope::Scope;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Setup {
    pub id: RunId,
    pub chat: ChatId,
    /// `None` in a personal chat, which has one member and no folder.
    pub team: Option<TeamId>,
    pub controller: Handle,
    pub members: Vec<Member>,
    /// A team's `folder` is always set here.
    pub settings: TeamSettings,
    /// The user's other agents, from which the controller can propose a line-up.
    #[serde(default)]
    pub reserves: Vec<Reserve>,
    /// The known failures that the user has excused for the project.
    #[serde(default)]
    pub excused: BTreeSet<String>,
    /// The branch that the folder was on when the work began.
    #[serde(default)]
    pub branch: Option<String>,
    /// The project's, which the user has accepted.
    #[serde(default)]
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reserve {
    pub speaker: Speaker,
    pub role: Role,
}

impl Setup {
    pub fn member(&self, handle: &Handle) -> Option<&Member> {
        self.members.iter().find(|member| member.handle == *handle)
    }

    pub(crate) fn handles(&self) -> Vec<Handle> {
        self.handles_of(|_| true)
    }

    pub(crate) fn handles_of(&self, is_meant: impl Fn(&Member) -> bool) -> Vec<Handle> {
        let members = self.members.iter().filter(|member| is_meant(member));
        members.map(|member| member.handle.clone()).collect()
    }

    pub(crate) fn find(&self, is_meant: impl Fn(&Member) -> bool) -> Option<&Member> {
        self.members.iter().find(|member| is_meant(member))
    }

    /// False for a handle that is nobody's.
    pub(crate) fn is(&self, agent: &Handle, holds: impl Fn(&Member) -> bool) -> bool {
        self.member(agent).is_some_and(holds)
    }

    /// Every member but the controller.
    pub(crate) fn advisers(&self) -> Vec<Handle> {
        self.others(&self.controller)
    }

    pub(crate) fn others(&self, than: &Handle) -> Vec<Handle> {
        self.handles_of(|member| member.handle != *than)
    }

    /// Models write `@Coder` or a member's name where its handle is due.
    pub(crate) fn called(&self, name: &str) -> Option<&Member> {
        let loose = name.trim_start_matches('@').to_lowercase();
        let by = |key: fn(&Member) -> &str| self.find(|it| key(it).to_lowercase() == loose);
        self.member(&name.into())
            .or_else(|| by(|member| member.handle.as_str()))
            .or_else(|| by(|member| &member.name))
    }

    /// People and models write the project's own path before a pattern, where none belongs.
    pub(crate) fn anchor(&self, patterns: &mut [String]) {
        let Some(folder) = &self.settings.folder else {
            return;
        };
        for pattern in patterns {
            if let Ok(inside) = Path::new(pattern.trim()).strip_prefix(folder) {
                *pattern = Some(inside.display().to_string())
                    .filter(|inside| !inside.is_empty())
                    .unwrap_or_else(|| "**".to_owned());
            }
        }
    }

    pub(crate) fn anchor_off_limits(&mut self) {
        let mut off_limits = self.settings.off_limits.clone();
        self.anchor(&mut off_limits);
        self.settings.off_limits = off_limits;
    }

    pub(crate) fn max_parallel(&self) -> usize {
        self.settings.max_parallel.max(1) as usize
    }

    pub(crate) fn reviewer_of(&self, author: &Handle) -> Option<&Member> {
        self.find(|it| it.role == Role::Reviewer && it.handle != *author)
    }

    pub(crate) fn tester(&self) -> Option<&Handle> {
        let tester = self.find(|it| it.role == Role::Tester && it.can_write());
        tester.map(|it| &it.handle)
    }

    /// Those who can own a task that writes: first those whose role that is, and the controller last.
    pub(crate) fn writers(&self) -> Vec<&Member> {
        let mut writers = Vec::from_iter(&self.members);
        writers.retain(|it| it.can_write() && self.may_own_tasks(&it.handle));
        writers.sort_by_key(|it| it.handle == self.controller);
        writers.sort_by_key(|it| (it.role != Role::Implementer, it.role != Role::Fixer));
        writers
    }

    pub(crate) fn is_designer(&self, agent: &Handle) -> bool {
        self.is(agent, |it| it.role == Role::Designer)
    }

    pub(crate) fn in_role(&self, role: Role) -> Option<&Member> {
        self.members.iter().find(|member| member.role == role)
    }

    pub(crate) fn may_own_tasks(&self, agent: &Handle) -> bool {
        !self.is_held_to_small_tasks(agent) || self.settings.controller_works
    }

    /// A controller that works cannot steer meanwhile, and nobody would send its work on to another.
    pub(crate) fn is_held_to_small_tasks(&self, agent: &Handle) -> bool {
        *agent == self.controller && self.members.len() > 1
    }

    /// Those who get neither an image nor a description of it.
    pub fn blind_members(&self) -> Vec<AgentId> {
        let interpreter = self.in_role(Role::Interpreter);
        let is_blind =
            |it: &&Member| !it.sees_images && !interpreter.is_some_and(|it| it.sees_images);
        let blind = self.members.iter().filter(is_blind);
        blind.map(|it| it.id.clone()).collect()
    }

    /// One who can be given a design task.
    pub fn designer(&self) -> Option<&Member> {
        self.find(|it| it.role == Role::Designer && self.may_own_tasks(&it.handle))
    }

    pub fn speaker(&self, handle: &Handle) -> Speaker {
        let member = self.member(handle);
        Speaker {
            id: member.map(|member| member.id.clone()).unwrap_or_default(),
            handle: handle.clone(),
            name: member.map_or_else(|| handle.to_string(), |member| member.name.clone()),
            scripted: member.is_some_and(|member| member.scripted),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Member {
    pub id: AgentId,
    pub handle: Handle,
    pub name: String,
    pub role: Role,
    /// The name of the user's own role, if it has one.
    #[serde(default)]
    pub custom_role: Option<String>,
    pub system: String,
    pub permissions: Permissions,
    /// Its session in this conversation. Those of its tasks are keyed beneath it.
    pub session: SessionKey,
    pub scripted: bool,
    /// A coding agent or a gateway's.
    #[serde(default)]
    pub outside: bool,
    /// It is one of those, and no sandbox of ours would hold it.
    #[serde(default)]
    pub unconfined: bool,
    #[serde(default)]
    pub sees_images: bool,
    /// It has a stronger model for a task to move up to.
    #[serde(default)]
    pub has_stronger: bool,
}

impl Member {
    pub(crate) fn role_name(&self) -> &str {
        self.custom_role.as_deref().unwrap_or(self.role.into())
    }

    pub fn can_write(&self) -> bool {
        self.permissions.write != Access::Deny
    }
}

/// Refuses settings with which no run could work.
pub fn check_settings(settings: &TeamSettings) -> Result<()> {
    Scope::any_case(&settings.off_limits)?;
    Scope::new(&settings.shared_secrets)?;
    if settings.max_parallel == 0 || settings.budget_tokens == Some(0) {
        return Err(AppError::NotPositive.into());
    }
    if !(1..=MAX_BOARD_DAYS).contains(&settings.board_days) {
        let limit = MAX_BOARD_DAYS;
        return Err(AppError::BadBoardDays { limit }.into());
    }
    crate::roundtable::check(&settings.roundtable)
}
