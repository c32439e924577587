//! What could run a first team's agents: something found on this computer, or set up already.

use convene_protocol::{
    AcpAgent, AgentSettings, CodingAgent, Error, Find, GatewayAgent, GatewayId, GatewaySettings,
    KeySource, ModelRef, ProviderId, ProviderSettings, Result, RunnerSettings,
    command::{CodingAgentTest, GatewaySave, GatewayTest, ProviderModels, ProviderSave},
};
use leptos::prelude::*;

use crate::{app::App, bridge::call, components::Choice};

#[derive(Clone, PartialEq)]
pub enum Source {
    Provider(ProviderSettings),
    Program(CodingAgent),
    Gateway(GatewaySettings),
    /// An outside agent that the user has made, by its name.
    Like(String, RunnerSettings),
}

/// What a source has answered.
#[derive(Clone, Default, PartialEq)]
pub struct Offer {
    /// Its models, or a gateway's agents.
    pub choices: Vec<Choice>,
    /// The value of the one to begin with.
    pub suggested: Option<String>,
    /// Why its agents could not write.
    pub read_only: Option<Error>,
}

/// What is set up and then what was found, each with where it comes from.
pub fn sources(app: App, finds: &[Find]) -> Vec<(Source, String)> {
    let mut sources = Vec::new();
    for provider in app.providers.get() {
        let address = provider.settings.base_url.clone();
        sources.push((Source::Provider(provider.settings), address));
    }
    for gateway in app.gateways.get() {
        let address = gateway.settings.url.clone();
        sources.push((Source::Gateway(gateway.settings), address));
    }
    for card in app.agents() {
        let AgentSettings { name, runner, .. } = card.agent.settings;
        if let Some(program) = app.runner_name(&runner) {
            sources.push((Source::Like(name, runner), program));
        }
    }
    for (found, origin) in finds.iter().filter_map(of_find) {
        if sources.iter().all(|(known, _)| *known != found) {
            sources.push((found, origin));
        }
    }
    sources
}

fn of_find(find: &Find) -> Option<(Source, String)> {
    Some(match find.clone() {
        Find::Key { provider } => {
            let KeySource::Environment { variable } = &provider.key else {
                return None;
            };
            let origin = t!("start.key", variable = variable);
            (Source::Provider(provider), origin)
        }
        Find::Server { provider, models } => (
            Source::Provider(provider),
            t!("start.server", count = models.len()),
        ),
        Find::CodingAgent { agent } => (Source::Program(agent), t!("start.program")),
        Find::Gateway { gateway } => (Source::Gateway(gateway), t!("start.gateway")),
        Find::Unreadable { .. } => return None,
    })
}

impl Source {
    pub fn name(&self) -> String {
        match self {
            Self::Provider(ProviderSettings { name, .. })
            | Self::Program(CodingAgent { name, .. })
            | Self::Gateway(GatewaySettings { name, .. })
            | Self::Like(name, _) => name.clone(),
        }
    }

    /// Whether it cannot run an agent until one of its choices is named.
    pub fn needs_a_choice(&self) -> bool {
        matches!(self, Self::Provider(_) | Self::Gateway(_))
    }

    /// The first contact with it, and so only once the user has picked it.
    pub async fn ask(self, app: App) -> Result<Offer> {
        let mut offer = Offer::default();
        match self {
            Self::Provider(settings) => {
                let id = saved_provider(app, &settings);
                let list = call(ProviderModels {
                    id,
                    settings,
                    key: None,
                })
                .await?;
                let choices = list.models.into_iter().map(|name| (name.clone(), name));
                offer.choices.extend(choices);
                offer.suggested = list.suggested;
            }
            Self::Program(CodingAgent { agent, .. }) => {
                let models = call(CodingAgentTest { agent }).await?.models;
                offer
                    .choices
                    .push((String::new(), t!("agents.its_default")));
                offer
                    .choices
                    .extend(models.into_iter().map(|it| (it.value, it.name)));
            }
            Self::Gateway(settings) => {
                let id = saved_gateway(app, &settings);
                let answer = call(GatewayTest {
                    id,
                    settings,
                    token: None,
                })
                .await?;
                offer
                    .choices
                    .extend(answer.agents.into_iter().map(|it| (it.id, it.name)));
                offer.read_only = answer.read_only;
            }
            Self::Like(..) => {}
        }
        if let [(only, _)] = offer.choices.as_slice() {
            offer.suggested = Some(only.clone());
        }
        Ok(offer)
    }

    /// Saves it, unless it is saved, and has it run `agent` with this choice.
    pub async fn connect(
        self,
        app: App,
        choice: String,
        mut agent: AgentSettings,
    ) -> Result<AgentSettings> {
        match self {
            Self::Provider(settings) => {
                let provider = match saved_provider(app, &settings) {
                    Some(id) => id,
                    None => {
                        app.change(ProviderSave {
                            id: None,
                            settings,
                            key: None,
                        })
                        .await?
                        .id
                    }
                };
                agent.models = vec![ModelRef {
                    provider,
                    model: choice,
                }];
            }
            Self::Program(program) => {
                let model = Some(choice).filter(|model| !model.is_empty());
                agent.runner = RunnerSettings::Acp(AcpAgent {
                    model,
                    ..program.agent
                });
            }
            Self::Gateway(settings) => {
                let gateway = match saved_gateway(app, &settings) {
                    Some(id) => id,
                    None => {
                        app.change(GatewaySave {
                            id: None,
                            settings,
                            token: None,
                        })
                        .await?
                        .id
                    }
                };
                agent.runner = RunnerSettings::Openclaw(GatewayAgent {
                    gateway,
                    agent: choice,
                    unconfined_commands: false,
                });
            }
            Self::Like(_, runner) => agent.runner = runner,
        }
        Ok(agent)
    }
}

fn saved_provider(app: App, settings: &ProviderSettings) -> Option<ProviderId> {
    let mut saved = app.providers.get_untracked().into_iter();
    Some(saved.find(|it| it.settings == *settings)?.id)
}

fn saved_gateway(app: App, settings: &GatewaySettings) -> Option<GatewayId> {
    let mut saved = app.gateways.get_untracked().into_iter();
    Some(saved.find(|it| it.settings == *settings)?.id)
}
