//! What an agent is asked to do, and what it has for that.

use std::sync::{Arc, OnceLock};

use convene_protocol::{
    Attachment, Effort, Handle, Permissions, Provider, Result, Secret, SessionKey, TurnId,
};
use convene_workspace::Worktree;
use serde_json::{Map, Value};

/// One brief, and all that the agent does until it answers.
#[derive(Clone)]
pub struct Turn {
    pub id: TurnId,
    pub session: SessionKey,
    pub agent: Handle,
    pub system: String,
    pub brief: String,
    /// In order of preference. An outside agent has none: it calls its own.
    pub models: Vec<Endpoint>,
    /// What the session may do, the same for all its turns. A denied tool is not offered.
    pub permissions: Permissions,
    /// It works on an approved task that changes files. Anywhere else, a further tool that could change
    /// something waits for the user.
    pub writing_task: bool,
    /// Where its file tools and commands work. A personal chat has no such place, and no such tools.
    pub worktree: Option<Worktree>,
    /// Takes the place of a copy that is shared with other turns, from this turn's first command on.
    pub throwaway: OnceLock<Worktree>,
    /// Loopback and private hosts that `fetch_url` may reach.
    pub allowed_hosts: Vec<String>,
    /// Every provider's key, to be kept out of what is stored and sent.
    pub secrets: Vec<Secret>,
    /// Its session has background commands and the browser, where it has commands.
    pub servers: bool,
    /// Its session has the tools to ask and write to teammates.
    pub teammates: bool,
    /// Its session has the board's tools.
    pub board: bool,
    /// Set for a repair turn: no tool runs, and the reply is held to this JSON schema where the
    /// provider can do that.
    pub schema: Option<Value>,
    /// They go with the brief.
    pub images: Vec<Attachment>,
    /// Its model is also shown those that tools give.
    pub sees_images: bool,
    /// Holds all the images of the session.
    pub image_store: Option<Arc<dyn ImageStore>>,
    /// The turn only shortens its session's history. Its brief is not used, and its reply is empty.
    pub compact: bool,
    /// Takes the place of the session's history before this turn. An outside agent keeps its own.
    pub recap: Option<String>,
}

impl Turn {
    /// Whether it only asks for the last reply again, in a usable form.
    pub fn is_repair(&self) -> bool {
        self.schema.is_some()
    }
}

/// A model, and how to reach it.
#[derive(Clone, Debug)]
pub struct Endpoint {
    pub provider: Provider,
    pub key: Option<Secret>,
    pub model: String,
    pub tuning: Tuning,
}

/// How one model is called. What is not set is left to the provider.
#[derive(Clone, Debug, Default)]
pub struct Tuning {
    pub temperature: Option<f64>,
    /// In order of preference. If the model refuses them all, it is called with none.
    pub efforts: Vec<Effort>,
    /// Merged into each request, over all else.
    pub options: Map<String, Value>,
}

/// A place that keeps images.
pub trait ImageStore: Send + Sync {
    fn load(&self, image: &Attachment) -> Result<Image>;

    /// `None` for what is too large, or no image that models take.
    fn save(&self, name: &str, base64: &str) -> Result<Option<Attachment>>;
}

pub struct Image {
    pub media_type: &'static str,
    pub base64: String,
}
