//! A program's session, and what our record says of it.

use std::{path::PathBuf, sync::Arc};

use agent_client_protocol::v1::schema::SessionId;
use convene_protocol::{Reach, TurnId};
use serde::{Deserialize, Serialize};

use crate::server::Route;

/// A session that a process has open.
pub struct AcpSession {
    pub id: SessionId,
    pub folder: PathBuf,
    pub route: Option<Arc<Route>>,
    /// Names this opening. If the record names another, the session has gone on elsewhere since.
    pub opening: String,
    /// A fingerprint of what it was opened with.
    pub settings: String,
}

/// What the record holds of the program's side.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Mark {
    /// The name that the program gives itself.
    pub program: String,
    pub session: String,
    pub folder: PathBuf,
    pub opening: String,
    /// A fingerprint of the role that it was given, once it has shown that it has our first prompt.
    pub role: Option<String>,
    /// What the session has cost so far, in millionths of a dollar, and the tokens in its context.
    pub cost: u64,
    pub context: u64,
    /// Bytes of the unanswered text that it is known to have.
    pub told: usize,
    /// Its latest prompt has had no answer that it is sure to have kept.
    pub is_unanswered: bool,
    /// It is sure to have kept the latest answer that it gave in this session.
    pub has_answered: bool,
    /// What a call of its was kept from, about which it has yet to hear the user's answer.
    pub missed: Vec<Reach>,
    /// How many calls of this turn have been settled.
    pub turn: TurnId,
    pub settled: u64,
}
