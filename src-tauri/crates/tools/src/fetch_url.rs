//! `fetch_url`: a public web page or document, as text.

mod download;
mod page;
mod public;

use std::sync::Arc;

use crate::prelude::*;

pub use self::download::{Resolver, SystemResolver, fetchable_host};

pub struct FetchUrl {
    pub resolver: Arc<dyn Resolver>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    url: String,
}

#[async_trait]
impl Tool for FetchUrl {
    type Input = Input;

    const SUBJECT: &'static [&'static str] = &["url"];

    fn name(&self) -> &str {
        "fetch_url"
    }

    fn description(&self) -> &str {
        "Get a web page or PDF as text."
    }

    fn access(&self, turn: &Turn) -> Access {
        turn.permissions.web
    }

    fn action(&self, input: &Input) -> Option<Action> {
        let url = input.url.clone();
        Some(Action::Fetch { url })
    }

    async fn run(&self, input: Input, context: &mut Context<'_, '_>) -> Result<Output> {
        let allowed = &context.turn.allowed_hosts;
        let page = download::fetch(&input.url, allowed, &*self.resolver).await;
        Ok(page.into())
    }
}
