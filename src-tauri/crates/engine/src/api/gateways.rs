//! OpenClaw gateways and their tokens.

use convene_openclaw::{
    Target,
    config::{self, Variables},
};
use convene_process::user_env;
use convene_protocol::{
    Gateway, GatewayError, GatewayId, GatewayOffer, GatewaySettings, Result, TokenSource,
    command::{GatewayDelete, GatewayFind, GatewaySave, GatewayTest, GetGateways},
};

use super::named;
use crate::{
    Engine, blocking,
    keys::{Holder, check_source},
    new_id,
};

impl Engine {
    pub async fn gateways(&self, _: GetGateways) -> Result<Vec<Gateway>> {
        self.store().gateways()
    }

    pub async fn gateway_find(&self, _: GatewayFind) -> Result<Option<GatewaySettings>> {
        let variables = self.openclaw_variables().await;
        blocking(move || config::find(&variables)).await
    }

    pub async fn gateway_save(
        &self,
        GatewaySave {
            id,
            settings,
            token,
        }: GatewaySave,
    ) -> Result<Gateway> {
        let stored = id.as_ref().map(|id| self.stored_gateway(id)).transpose()?;
        let gateway = Gateway {
            id: id.unwrap_or_else(new_id),
            settings: checked(settings)?,
        };
        let stored = stored.as_ref().map(Holder::from);
        let save = || self.store().save_gateway(&gateway);
        let keys = &self.0.keys;
        let saved = keys.save((&gateway).into(), stored, token, save).await;
        self.announce(None);
        saved.map(|()| gateway)
    }

    pub async fn gateway_delete(&self, GatewayDelete { id }: GatewayDelete) -> Result<()> {
        self.0
            .keys
            .forget((&self.stored_gateway(&id)?).into())
            .await?;
        self.store().delete_gateway(&id)?;
        self.announce(None);
        Ok(())
    }

    pub async fn gateway_test(
        &self,
        GatewayTest {
            id,
            settings,
            token,
        }: GatewayTest,
    ) -> Result<GatewayOffer> {
        let stored = id.as_ref().map(|id| self.stored_gateway(id)).transpose()?;
        let gateway = Gateway {
            id: id.unwrap_or_default(),
            settings: checked(settings)?,
        };
        let stored = stored.as_ref().map(Holder::from);
        let key = self.0.keys.to_try((&gateway).into(), stored, token).await?;
        let target = Target::new(&gateway.settings, key, &self.openclaw_variables().await)?;
        self.0.gateways.offer(target).await
    }

    /// An engine that is given no home folder sees nothing of the user's OpenClaw.
    pub(crate) async fn openclaw_variables(&self) -> Variables {
        user_env::load().await;
        match self.user_home() {
            Some(home) => Variables::of_user(home, user_env::vars_os()),
            None => Variables::default(),
        }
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
