//! What is particular to Codex.

use std::{
    io,
    path::{Path, PathBuf},
    time::Duration,
};

use agent_client_protocol::{
    UntypedMessage,
    v1::schema::{AuthenticateRequest, Meta, SessionId, SessionUpdate, ToolCallUpdate},
};
use convene_protocol::{AcpError, Handle};
use convene_runtime::json::merge;
use convene_workspace::{Program, user_env};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    Setting,
    aside::{Aside, Retry, provider_message},
    launch::{assign, assigned},
};

const CONFIG: &str = "CODEX_CONFIG";
/// In the adapter's order.
const KEYS: [&str; 2] = ["CODEX_API_KEY", "OPENAI_API_KEY"];
const OPENAI: &str = "https://api.openai.com/v1";

/// A key that the program inherits, with which to sign it in if nothing else has.
#[derive(Clone)]
pub struct Key {
    secret: String,
    /// Its `config.toml`, which may name another address for OpenAI.
    config: Option<PathBuf>,
}

impl Key {
    pub fn of(program: &Program, setting: &Setting) -> Option<Self> {
        let is_inherited = |name: &&str| program.inherited.iter().any(|it| it.trim() == *name);
        let values = KEYS
            .into_iter()
            .filter(is_inherited)
            .filter_map(user_env::var);
        let secret = values
            .map(|it| it.trim().to_owned())
            .find(|it| !it.is_empty())?;
        let home = assigned(program, "CODEX_HOME").map(PathBuf::from);
        let home = home.or_else(|| Some(setting.user_home.as_ref()?.join(".codex")));
        let config = home.map(|home| home.join("config.toml"));
        Some(Self { secret, config })
    }

    /// As a gateway's header, which lasts as long as the process. The method `api-key` would store
    /// the key, and sign the user's own Codex in with it.
    pub async fn sign_in(&self, program: &str) -> Result<AuthenticateRequest, AcpError> {
        let address = match &self.config {
            Some(file) => base_url(file)
                .await
                .map_err(|error| AcpError::CannotStart {
                    program: program.to_owned(),
                    cause: format!("{}: {error}", file.display()),
                })?,
            None => None,
        };
        let gateway = json!({
            "providerName": "OpenAI",
            "baseUrl": address.as_deref().unwrap_or(OPENAI),
            "headers": { "Authorization": format!("Bearer {}", self.secret) },
        });
        let meta = Meta::from_iter([("gateway".to_owned(), gateway)]);
        Ok(AuthenticateRequest::new("gateway").meta(meta))
    }
}

async fn base_url(file: &Path) -> io::Result<Option<String>> {
    #[derive(Deserialize)]
    struct Config {
        openai_base_url: Option<String>,
    }
    let text = match tokio::fs::read_to_string(file).await {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        other => other?,
    };
    let config: Config = toml::from_str(&text).map_err(|it| io::Error::other(it.message()))?;
    Ok(config.openai_base_url.filter(|it| !it.is_empty()))
}

/// Adds to the user's `CODEX_CONFIG`. One that is no JSON object is left for Codex to complain of.
pub fn configure(program: &mut Program, may_search: bool) {
    let given = assigned(program, CONFIG);
    let Ok(mut config @ Value::Object(_)) = serde_json::from_str(given.as_deref().unwrap_or("{}"))
    else {
        return;
    };
    if !program.inherited.is_empty() {
        // A snapshot is a file that holds every variable, keys too.
        merge(
            &mut config,
            json!({ "features": { "shell_snapshot": false } }),
        );
    }
    if !may_search {
        // The provider runs a search, so nobody is asked.
        config["web_search"] = "disabled".into();
    }
    assign(program, CONFIG, config.to_string());
}

/// Codex would have a model think of a title, in a session that gets none of our configuration and
/// whose tokens it does not report.
pub fn set_title(session: &SessionId, agent: &Handle) -> UntypedMessage {
    UntypedMessage {
        method: "session/set_title".to_owned(),
        params: json!({ "sessionId": session, "title": format!("Convene: {agent}") }),
    }
}

pub fn aside(update: &SessionUpdate) -> Option<Aside> {
    let SessionUpdate::SessionInfoUpdate(info) = update else {
        return None;
    };
    let codex = info.meta.as_ref()?.get("codex")?;
    if codex["threadStatus"]["type"] == "systemError" {
        return Some(Aside::Failure);
    }
    let error = &codex["error"];
    let cause = (error["additionalDetails"].as_str()).or(error["message"].as_str())?;
    (error["willRetry"] == true).then(|| {
        Aside::Retry(Retry {
            cause: provider_message(cause),
            wait: Duration::ZERO,
            refuses_key: false,
        })
    })
}

/// The name of the MCP tool that is called, in Claude Code's form. Codex gives it a command's kind.
pub fn mcp_tool(call: &ToolCallUpdate) -> Option<String> {
    let input = call.fields.raw_input.as_ref()?;
    let (server, tool) = (input["server"].as_str()?, input["tool"].as_str()?);
    let is_mcp = call.meta.as_ref()?.get("is_mcp_tool_call")? == true;
    is_mcp.then(|| format!("mcp__{server}__{tool}"))
}
