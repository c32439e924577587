//! The models and modes that a session offers, and choosing among them.

use std::path::Path;

use agent_client_protocol::v1::schema::{
    NewSessionRequest, SessionConfigId, SessionConfigKind, SessionConfigOption,
    SessionConfigOptionCategory as Category, SessionConfigSelectOptions, SessionConfigValueId,
    SessionId, SessionModeState, SetSessionConfigOptionRequest, SetSessionModeRequest,
};
use convene_protocol::{AcpAgent, AcpChoice, AcpError, AcpOffer, Permissions, Result};

use crate::{opencode, process::Process};

pub struct Options {
    model: Menu,
    mode: Menu,
}

#[derive(Default)]
struct Menu {
    /// `None` for modes that are offered in the older way, which has a request of its own.
    option: Option<SessionConfigId>,
    current: String,
    choices: Vec<AcpChoice>,
}

pub async fn offer(process: &Process, folder: &Path) -> Result<AcpOffer> {
    let session = process.request(NewSessionRequest::new(folder)).await?;
    let Options { model, mut mode } = Options::new(session.config_options, session.modes);
    if process.is_opencode() {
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
    pub fn new(options: Option<Vec<SessionConfigOption>>, modes: Option<SessionModeState>) -> Self {
        let options = options.unwrap_or_default();
        let older = modes.map(|modes| Menu {
            option: None,
            current: modes.current_mode_id.to_string(),
            choices: (modes.available_modes.iter())
                .map(|mode| choice(&mode.id, &mode.name))
                .collect(),
        });
        Self {
            model: Menu::of(&options, &Category::Model).unwrap_or_default(),
            mode: (Menu::of(&options, &Category::Mode).or(older)).unwrap_or_default(),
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
        let asking = if process.is_opencode() {
            self.mode.check_rules()?;
            Some(opencode::mode_for(permissions))
        } else {
            let known = process.preset.and_then(|preset| preset.asking_mode);
            known.filter(|mode| self.mode.has(mode))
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
            option: Some(option.id.clone()),
            current: select.current_value.to_string(),
            choices: (values.iter().map(|it| choice(&it.value, &it.name))).collect(),
        })
    }

    fn has(&self, value: &str) -> bool {
        self.choices.iter().any(|choice| choice.value == value)
    }

    /// OpenCode offers our modes only if it has read our rules.
    fn check_rules(&self) -> Result<(), AcpError> {
        match self
            .choices
            .iter()
            .any(|it| opencode::is_our_mode(&it.value))
        {
            true => Ok(()),
            false => Err(AcpError::OpencodeUnruled),
        }
    }

    async fn set(&self, process: &Process, session: &SessionId, to: &str) -> Result<(), AcpError> {
        let (session, to) = (session.clone(), to.to_owned());
        match self.option.clone() {
            Some(option) => {
                let value = SessionConfigValueId::new(to);
                let request = SetSessionConfigOptionRequest::new(session, option, value);
                process.request(request).await.map(drop)
            }
            None => (process
                .request(SetSessionModeRequest::new(session, to))
                .await)
                .map(drop),
        }
    }
}

fn choice(value: &impl ToString, name: &str) -> AcpChoice {
    AcpChoice {
        value: value.to_string(),
        name: name.to_owned(),
    }
}
