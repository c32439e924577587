//! What a run begins with, and keeps unless the user mends its set-up or its checks.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use convene_protocol::{
    Access, AgentId, Attachment, ChangedTest, ChatId, Handle, Permissions, Proposal, Role, RunId,
    SessionKey, Speaker, TeamId, TeamSettings,
};
use serde::{Deserialize, Serialize};

use crate::{
    Span,
    board::Board,
    guide::Citation,
    talk::{Letter, Mail},
};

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
        self.members
            .iter()
            .map(|member| member.handle.clone())
            .collect()
    }

    /// Every member but the controller.
    pub(crate) fn advisers(&self) -> Vec<Handle> {
        self.others(&self.controller)
    }

    pub(crate) fn others(&self, than: &Handle) -> Vec<Handle> {
        self.handles()
            .into_iter()
            .filter(|handle| handle != than)
            .collect()
    }

    /// Models write `@Coder` or a member's name where its handle is due.
    pub(crate) fn called(&self, name: &str) -> Option<&Member> {
        let loose = name.trim_start_matches('@').to_lowercase();
        let by = |key: fn(&Member) -> &str| {
            self.members
                .iter()
                .find(|member| key(member).to_lowercase() == loose)
        };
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

    pub(crate) fn max_parallel(&self) -> usize {
        self.settings.max_parallel.max(1) as usize
    }

    pub(crate) fn reviewer_of(&self, author: &Handle) -> Option<&Member> {
        self.members
            .iter()
            .find(|member| member.role == Role::Reviewer && member.handle != *author)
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

    /// One who can be given a design task.
    pub fn designer(&self) -> Option<&Member> {
        let fits =
            |member: &&Member| member.role == Role::Designer && self.may_own_tasks(&member.handle);
        self.members.iter().find(fits)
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
    pub fn can_write(&self) -> bool {
        self.permissions.write != Access::Deny
    }
}

/// What one run of a conversation hands to the next.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Carry {
    /// What the user has asked since the last plan was carried out.
    pub(crate) goal: String,
    /// The goal of that plan. With one, the next run is a follow-up.
    pub(crate) earlier_goal: Option<String>,
    /// That plan, as the shared context had it.
    pub(crate) earlier_plan: Vec<String>,
    pub(crate) decisions: Vec<String>,
    pub(crate) open_questions: Vec<String>,
    pub(crate) artifacts: Vec<String>,
    /// Beyond the team's own.
    pub(crate) off_limits: Vec<String>,
    pub(crate) inboxes: BTreeMap<Handle, Vec<Note>>,
    pub(crate) unapplied: Option<Span>,
    /// How the user's folder changed each time that a part of that result was applied.
    pub(crate) applied_parts: Vec<Span>,
    /// The changes to existing tests that the unapplied result may hold.
    pub(crate) allowed_tests: Vec<ChangedTest>,
    /// A run that ended incomplete. After a mere question the conversation returns to it.
    pub(crate) unfinished: Option<RunId>,
    pub(crate) board: Board,
    pub(crate) mail: Mail,
    /// The pages that built-in agents have opened. See [`crate::links::page`].
    pub(crate) opened: BTreeSet<String>,
    pub(crate) pictures: Vec<Picture>,
    pub(crate) cited: Option<Citation>,
    /// The latest that a member has said to the team, which "/implement that" may be about.
    pub(crate) last_words: Option<(Handle, String)>,
}

/// An image that the user has attached.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Picture {
    pub image: Attachment,
    /// The interpreter has yet to describe it.
    pub pending: bool,
    pub description: Option<String>,
}

impl Carry {
    /// Forgets the files of boards that have been swept.
    pub fn keep_boards(&mut self, exists: impl Fn(&RunId) -> bool) {
        self.board.retain(|file| exists(&file.run));
    }

    /// For a run in another folder, to which the earlier work does not belong.
    pub fn without_work(self) -> Self {
        Self {
            unapplied: None,
            applied_parts: Vec::new(),
            allowed_tests: Vec::new(),
            unfinished: None,
            artifacts: Vec::new(),
            earlier_goal: None,
            earlier_plan: Vec::new(),
            ..self
        }
    }
}

/// Something that a member has not yet been told.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "from", rename_all = "snake_case")]
pub enum Note {
    User {
        text: String,
    },
    /// From the user, to this member by name.
    Question {
        text: String,
        #[serde(default)]
        thread: Option<u64>,
    },
    /// The user's too, by its place among the conversation's pictures.
    Picture {
        place: usize,
    },
    Letter {
        letter: Letter,
    },
    Member {
        handle: Handle,
        text: String,
    },
    /// It has no author, so that the controller weighs the plan and not the name.
    Proposal {
        proposal: Proposal,
    },
    App {
        text: String,
    },
}
