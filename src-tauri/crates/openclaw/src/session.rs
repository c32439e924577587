//! The gateway's session for one of ours: its key, its folder and what it may do.

use std::time::Duration;

use convene_agent::Turn;
use convene_protocol::{GatewayError, SessionKey, text::clip};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use crate::{
    error::{ClientError, ClientResult},
    handshake::Peer,
    link::Link,
    sha256, text,
};

/// How long a restarted gateway gets to take up a run that it still has down as running.
pub const RESUMING: Duration = Duration::from_secs(90);
pub const PAUSE: Duration = Duration::from_millis(300);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GatewaySession {
    pub agent: String,
    pub key: String,
    /// The gateway's own. It changes when the session's history is lost.
    pub id: String,
    pub folder: Option<String>,
    pub writes: bool,
}

impl GatewaySession {
    /// A session in `folder`, or with none in the agent's own workspace.
    pub fn new(peer: &Peer, agent: &str, turn: &Turn, folder: Option<&str>, writes: bool) -> Self {
        // A session's folder cannot be unset, so one without a folder is another session.
        let owner = format!("{} {}", peer.device.id(), folder.is_some());
        Self {
            agent: agent.to_owned(),
            key: key(agent, &turn.session, &owner),
            id: String::new(),
            folder: folder.map(str::to_owned),
            writes,
        }
    }

    /// Makes it, or moves it. With a folder, `link` needs the admin scope.
    pub async fn open(mut self, link: &Link, peer: &Peer, turn: &Turn) -> ClientResult<Self> {
        self.clear(link).await?;
        let mut params = json!({
            "key": self.key,
            "agentId": self.agent,
            "displayName": format!("Convene: {}", clip(turn.agent.as_str(), 100)),
            // Without a mode, commands run unasked and files are written anywhere.
            "permissionMode": if self.writes { "guarded" } else { "read-only" },
        });
        if let Some(folder) = &self.folder {
            params["cwd"] = json!(folder);
        }
        let created = match link.call("sessions.create", params).await {
            Err(ClientError::Refused(refusal)) if refusal.is_about_the_agent() => {
                let (gateway, agent) = (peer.target.name.clone(), self.agent);
                return Err(GatewayError::UnknownAgent { gateway, agent }.into());
            }
            Err(ClientError::Refused(refusal)) if refusal.is_about_a_folder() => {
                return Err(peer.target.no_folder(&refusal).into());
            }
            created => created?,
        };
        self.id = text(&created["sessionId"]).to_owned();
        Ok(self)
    }

    /// Stops what an earlier turn has left running, which would go on in the new folder.
    async fn clear(&self, link: &Link) -> ClientResult<()> {
        let deadline = Instant::now() + RESUMING;
        loop {
            let activity = match self.activity(link).await {
                // Making the session will say what is wrong.
                Err(ClientError::Refused(_)) => Activity::Idle,
                activity => activity?,
            };
            if activity == Activity::Idle || Instant::now() > deadline {
                return Ok(());
            }
            link.call("chat.abort", json!({ "sessionKey": self.key }))
                .await?;
            sleep(PAUSE).await;
        }
    }

    pub async fn activity(&self, link: &Link) -> ClientResult<Activity> {
        let params = json!({ "sessionKey": self.key, "limit": 1, "maxChars": 1 });
        let history = link.call("chat.history", params).await?;
        Ok(Activity::of(&history["sessionInfo"]))
    }
}

#[derive(PartialEq)]
pub enum Activity {
    Idle,
    Running,
    /// A restart cut its run short, and the gateway will most likely go on with it.
    Suspended,
}

impl Activity {
    fn of(info: &Value) -> Self {
        match (info["hasActiveRun"] == true, text(&info["status"])) {
            (true, _) => Self::Running,
            (false, "running") => Self::Suspended,
            (false, _) => Self::Idle,
        }
    }
}

/// A gateway lower-cases keys and gives some of their parts a meaning, so ours is told by its hash.
fn key(agent: &str, ours: &SessionKey, owner: &str) -> String {
    let hash = &sha256(format!("{owner} {ours}").as_bytes())[..24];
    match ours.as_str().split_once(":team:") {
        Some((_, rest)) => {
            let team = rest.split(':').next().unwrap_or_default();
            let team = team.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
            format!("agent:{agent}:team:{}:convene-{hash}", team.to_lowercase())
        }
        None => format!("agent:{agent}:convene-{hash}"),
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::key;

    #[test]
    fn sessions_stay_apart_when_their_keys_are_lower_cased() {
        let ours = [
            "agent:1:team:t7",
            "agent:2:team:t7",
            "agent:1:team:t7:conversation:2",
            "agent:1:team:t7:run:r:task:a",
            "agent:1:team:t7:run:r:task:A",
            "agent:1:team:t7:run:r:review:a",
            "agent:1:team:t7:run:r:task:任务",
            "agent:1:team:t7:run:r:task:测试",
        ];
        let keys = BTreeSet::from(ours.map(|ours| key("main", &ours.into(), "device")));
        assert_eq!(keys.len(), ours.len());
        for key in keys {
            assert!(key.starts_with("agent:main:team:t7:"), "{key}");
            assert!(key.is_ascii() && key == key.to_lowercase(), "{key}");
        }
    }

    #[test]
    fn a_personal_chat_is_not_the_users_main_session() {
        let key = key("main", &"agent:main:main".into(), "device");
        assert!(key.starts_with("agent:main:convene-"), "{key}");
    }
}
