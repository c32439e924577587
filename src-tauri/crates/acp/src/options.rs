//! The models and modes that a session offers, and choosing among them.

use std::path::Path;

use agent_client_protocol::{
    UntypedMessage,
    v1::schema::{
        LoadSessionResponse, NewSessionRequest, SessionConfigId, SessionConfigKind,
        SessionConfigOption, SessionConfigOptionCategory as Category, SessionConfigSelectOptions,
        SessionConfigValueId, SessionId, SetSessionConfigOptionRequest, SetSessionModeRequest,
    },
};
use convene_protocol::{AcpAgent, AcpChoice, AcpError, AcpOffer, Permissions, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{opencode, preset::Kind, process::Process};

pub struct Options {
    model: Menu,
    mode: Menu,
}

#[derive(Default)]
struct Menu {
    request: Request,
    current: String,
    choices: Vec<AcpChoice>,
}

/// How a choice is made. Modes and models that are offered in the older way have requests of their own.
#[derive(Default)]
enum Request {
    Option(SessionConfigId),
    #[default]
    Mode,
    Model,
}

pub async fn offer(process: &Process, folder: &Path) -> Result<AcpOffer> {
    let session = process.open(NewSessionRequest::new(folder)).await?;
    let Options { model, mut mode } = Options::read(&session);
    if process.is(Kind::OpenCode) {
        mode.check_rules()?;
        mode.choices.retain(|it| !opencode::is_our_mode(&it.value));
    }
    let info = process.greeting.agent_info.clone();
    let (name, version) = info
        .map(|it| (it.title.unwrap_or(it.name), it.version))
        .unzip();
    Ok(AcpOffer {
        name: name.unwrap_or_else(|| process.name.clone()),
        version: version.unwrap_or_default(),
        models: model.choices,
        modes: mode.choices,
    })
}

impl Options {
    /// Reads the options in the answer that opened a session.
    pub fn read(opened: &Value) -> Self {
        let known = LoadSessionResponse::deserialize(opened).unwrap_or_default();
        let options = known.config_options.unwrap_or_default();
        let older_modes = known.modes.map(|modes| Menu {
            request: Request::Mode,
            current: modes.current_mode_id.to_string(),
            choices: (modes.available_modes.iter())
                .map(|mode| choice(&mode.id, &mode.name))
                .collect(),
        });
        let older_models = Menu::of_older_models(&opened["models"]);
        Self {
            model: (Menu::of(&options, &Category::Model).or(older_models)).unwrap_or_default(),
            mode: (Menu::of(&options, &Category::Mode).or(older_modes)).unwrap_or_default(),
        }
    }

    pub async fn choose(
        &self,
        process: &Process,
        session: &SessionId,
        agent: &AcpAgent,
        permissions: &Permissions,
    ) -> Result<(), AcpError> {
        let program = process.name.clone();
        let asking = if process.is(Kind::OpenCode) {
            self.mode.check_rules()?;
            Some(opencode::mode_for(permissions))
        } else {
            // A release that lacks it gets no work until the user has chosen a mode.
            process.preset.and_then(|preset| preset.asking_mode)
        };
        // A mode can bring a model of its own, so the model comes second.
        let mut changed = false;
        if let Some(mode) = agent.mode.as_deref().or(asking) {
            if !self.mode.has(mode) {
                let mode = mode.to_owned();
                return Err(AcpError::UnknownMode { program, mode });
            }
            changed = mode != self.mode.current;
            if changed {
                self.mode.set(process, session, mode).await?;
            }
        }
        match agent.model.clone() {
            Some(model) if !self.model.has(&model) => {
                Err(AcpError::UnknownModel { program, model })
            }
            Some(model) if changed || model != self.model.current => {
                self.model.set(process, session, &model).await
            }
            _ => Ok(()),
        }
    }
}

impl Menu {
    fn of(options: &[SessionConfigOption], category: &Category) -> Option<Self> {
        let option = (options.iter()).find(|it| it.category.as_ref() == Some(category))?;
        let SessionConfigKind::Select(select) = &option.kind else {
            return None;
        };
        let values = match &select.options {
            SessionConfigSelectOptions::Ungrouped(values) => values.iter().collect(),
            SessionConfigSelectOptions::Grouped(groups) => {
                groups.iter().flat_map(|group| &group.options).collect()
            }
            _ => Vec::new(),
        };
        Some(Self {
            request: Request::Option(option.id.clone()),
            current: select.current_value.to_string(),
            choices: (values.iter().map(|it| choice(&it.value, &it.name))).collect(),
        })
    }

    fn of_older_models(models: &Value) -> Option<Self> {
        let choices = models["availableModels"]
            .as_array()?
            .iter()
            .filter_map(|model| {
                let id = model["modelId"].as_str()?;
                Some(choice(&id, model["name"].as_str().unwrap_or(id)))
            });
        Some(Self {
            request: Request::Model,
            current: models["currentModelId"]
                .as_str()
                .unwrap_or_default()
                .to_owned(),
            choices: choices.collect(),
        })
    }

    fn has(&self, value: &str) -> bool {
        self.choices.iter().any(|choice| choice.value == value)
    }

    /// OpenCode offers our modes only if it has read our rules.
    fn check_rules(&self) -> Result<(), AcpError> {
        let mut modes = self.choices.iter();
        match modes.any(|it| opencode::is_our_mode(&it.value)) {
            true => Ok(()),
            false => Err(AcpError::OpencodeUnruled),
        }
    }

    async fn set(&self, process: &Process, session: &SessionId, to: &str) -> Result<(), AcpError> {
        let (session, to) = (session.clone(), to.to_owned());
        match &self.request {
            Request::Option(option) => {
                let value = SessionConfigValueId::new(to);
                let request = SetSessionConfigOptionRequest::new(session, option.clone(), value);
                process.request(request).await.map(drop)
            }
            Request::Mode => {
                let request = SetSessionModeRequest::new(session, to);
                process.request(request).await.map(drop)
            }
            Request::Model => {
                let method = "session/set_model".to_owned();
                let params = json!({ "sessionId": session, "modelId": to });
                process
                    .request(UntypedMessage { method, params })
                    .await
                    .map(drop)
            }
        }
    }
}

fn choice(value: &impl ToString, name: &str) -> AcpChoice {
    AcpChoice {
        value: value.to_string(),
        name: name.to_owned(),
    }
}
