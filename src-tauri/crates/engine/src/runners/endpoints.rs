//! The models that an agent can call now. They are looked up at each turn, so that mending a key
//! or a model mends a run that is under way.

use convene_agent::Endpoint;
use convene_flow::Escalation;
use convene_protocol::{
    Agent, AgentId, AppError, GatewayError, ModelRef, Provider, ProviderKind, Result,
    RunnerSettings,
};
use url::Host;

use super::Runners;
use crate::tuning;

impl Runners {
    /// An agent's models in order of preference, and never none. A model without its key gives way to the others.
    pub async fn endpoints(
        &self,
        agent: &Agent,
        local_only: bool,
        escalation: Escalation,
    ) -> Result<Vec<Endpoint>> {
        let (mut endpoints, mut first_error) = (Vec::new(), None);
        let mut models = self.models(agent, local_only)?;
        let tuned = &agent.settings.tuning;
        // The usual models stay behind it, so that one that is gone or fails costs nothing.
        if let Some(stronger) = tuned
            .stronger
            .as_ref()
            .filter(|_| escalation.stronger_model)
            && let Some(provider) = self.data.store.provider(&stronger.provider)?
            && (!local_only || is_local(&provider, &stronger.model))
        {
            models.retain(|(_, model)| model != stronger);
            models.insert(0, (provider, stronger.clone()));
        }
        for (provider, model) in models {
            match self.keys.get((&provider).into()).await {
                Ok(key) => endpoints.push(Endpoint {
                    provider,
                    key,
                    tuning: tuning::for_model(tuned, &model, escalation)?,
                    model: model.model,
                }),
                Err(error) => first_error = first_error.or(Some(error)),
            }
        }
        match first_error {
            Some(error) if endpoints.is_empty() => Err(error),
            _ => Ok(endpoints),
        }
    }

    /// Asks the providers about the first model of each of these agents. What fails here fails that
    /// agent's turn too, and is reported there.
    pub async fn learn_about_models(&self, agents: Vec<AgentId>, local_only: bool) {
        let learn = |id: AgentId| async move {
            let agent = self.data.agent(&id)?;
            let endpoints = self
                .endpoints(&agent, local_only, Escalation::default())
                .await?;
            self.built_in.learn_about(&endpoints[0]).await
        };
        let learnt = futures::future::join_all(agents.into_iter().map(learn)).await;
        for error in learnt.into_iter().filter_map(Result::err) {
            tracing::debug!(?error, "a provider was not asked about a model");
        }
    }

    /// Refuses an agent that is sure to fail, without starting or calling anything.
    pub fn check_runner(&self, agent: &Agent, local_only: bool) -> Result<()> {
        let name = agent.settings.name.clone();
        match &agent.settings.runner {
            RunnerSettings::BuiltIn => self.models(agent, local_only).map(drop),
            _ if local_only => Err(AppError::OutsideNotLocal { agent: name }.into()),
            RunnerSettings::Openclaw(on) if self.data.store.gateway(&on.gateway)?.is_none() => {
                Err(GatewayError::Gone { agent: name }.into())
            }
            RunnerSettings::Acp(_) | RunnerSettings::Openclaw(_) => Ok(()),
        }
    }

    /// Never none.
    fn models(&self, agent: &Agent, local_only: bool) -> Result<Vec<(Provider, ModelRef)>> {
        let name = agent.settings.name.clone();
        if agent.settings.models.is_empty() {
            return Err(AppError::NoModel { agent: name }.into());
        }
        let mut models = Vec::new();
        for wanted in &agent.settings.models {
            let provider = self.data.store.provider(&wanted.provider)?;
            models.extend(provider.map(|provider| (provider, wanted.clone())));
        }
        let Some((first, _)) = models.first() else {
            return Err(AppError::ProviderGone { agent: name }.into());
        };
        let provider = first.settings.name.clone();
        models.retain(|(provider, model)| !local_only || is_local(provider, &model.model));
        if models.is_empty() {
            let agent = name;
            return Err(AppError::NotLocal { agent, provider }.into());
        }
        Ok(models)
    }
}

fn is_local(provider: &Provider, model: &str) -> bool {
    let settings = &provider.settings;
    let url = convene_builtin::base_url(settings.kind, &settings.base_url);
    let on_loopback = match url.as_ref().and_then(|url| url.host()) {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    };
    // A local Ollama passes calls for models with these tags on to its makers' servers.
    let relayed = model.ends_with(":cloud") || model.ends_with("-cloud");
    settings.kind == ProviderKind::Sample || on_loopback && !relayed
}
