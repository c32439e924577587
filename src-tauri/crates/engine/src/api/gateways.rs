//! OpenClaw gateways and their tokens.

use convene_openclaw::{Target, config};
use convene_protocol::{
    Gateway, GatewayError, GatewayId, GatewayOffer, GatewaySettings, Result, TokenSource,
    command::{GatewayDelete, GatewayFind, GatewaySave, GatewayTest, GetGateways},
};

use super::named;
use crate::{
    Engine, blocking,
    keys::{KeyOwner, check_source},
    new_id,
};

impl Engine {
    pub async fn gateways(&self, _: GetGateways) -> Result<Vec<Gateway>> {
        self.store().gateways()
    }

    pub async fn gateway_find(&self, _: GatewayFind) -> Result<Option<GatewaySettings>> {
        let variables = self.runners.openclaw_variables().await;
        blocking(move || config::find(&variables)).await
    }

    pub async fn gateway_save(&self, request: GatewaySave) -> Result<Gateway> {
        let stored = request.id.as_ref().map(|id| self.stored_gateway(id));
        let stored = stored.transpose()?;
        let gateway = Gateway {
            id: request.id.unwrap_or_else(new_id),
            settings: checked(request.settings)?,
        };
        let stored = stored.as_ref().map(KeyOwner::from);
        let save = || self.store().save_gateway(&gateway);
        let (keys, typed) = (&self.keys, request.token);
        let saved = keys.save((&gateway).into(), stored, typed, save).await;
        self.data.announce(None);
        saved.map(|()| gateway)
    }

    pub async fn gateway_delete(&self, GatewayDelete { id }: GatewayDelete) -> Result<()> {
        let gateway = self.stored_gateway(&id)?;
        self.keys.forget((&gateway).into()).await?;
        self.store().delete_gateway(&id)?;
        self.data.announce(None);
        Ok(())
    }

    pub async fn gateway_test(&self, request: GatewayTest) -> Result<GatewayOffer> {
        let stored = request.id.as_ref().map(|id| self.stored_gateway(id));
        let stored = stored.transpose()?;
        let gateway = Gateway {
            id: request.id.unwrap_or_default(),
            settings: checked(request.settings)?,
        };
        let stored = stored.as_ref().map(KeyOwner::from);
        let key = self.keys.to_try((&gateway).into(), stored, request.token);
        let variables = self.runners.openclaw_variables().await;
        let target = Target::new(&gateway.settings, key.await?, &variables)?;
        self.runners.gateways.offer(target).await
    }

    fn stored_gateway(&self, id: &GatewayId) -> Result<Gateway> {
        Ok(self.store().gateway(id)?.ok_or(GatewayError::NotFound)?)
    }
}

fn checked(mut settings: GatewaySettings) -> Result<GatewaySettings> {
    settings.name = named(&settings.name)?;
    if let TokenSource::Key { key } = &mut settings.token {
        check_source(key)?;
    }
    Target::tidy(settings)
}
