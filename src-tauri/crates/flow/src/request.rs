//! What agents ask the user: permissions, and questions.

mod rules;

use std::collections::BTreeMap;

use convene_protocol::{Grant, Inquiry, PermissionRequest, RequestId, TaskId, TurnId};

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Requests {
    /// Those that wait for the user.
    pub permissions: Vec<PermissionRequest>,
    pub decisions: BTreeMap<RequestId, bool>,
    /// The team's, and those for this run.
    pub grants: Vec<Grant>,
    /// Those that wait for the user.
    pub inquiries: Vec<Inquiry>,
    pub answers: BTreeMap<RequestId, Vec<String>>,
}

impl Requests {
    pub fn drop_of_turn(&mut self, turn: &TurnId) {
        self.permissions.retain(|it| it.turn != *turn);
        self.inquiries.retain(|it| it.turn.as_ref() != Some(turn));
    }

    pub fn drop_of_task(&mut self, task: &TaskId) {
        self.permissions.retain(|it| it.task.as_ref() != Some(task));
        self.inquiries.retain(|it| it.task.as_ref() != Some(task));
    }
}
