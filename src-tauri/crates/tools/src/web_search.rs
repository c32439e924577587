//! `web_search`: results from the service that the user has picked.

mod service;

use convene_protocol::Error;

use crate::prelude::*;

pub use self::service::{Hit, SearchClient};

const NO_SERVICE: &str = "No search service is set. The user can pick one in Settings. Use another \
                          search tool if you have one, or fetch pages that you know.";

pub struct WebSearch {
    /// The service, if one is set, or why it cannot be used.
    pub service: Option<Result<SearchClient>>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    query: String,
}

#[async_trait]
impl Tool for WebSearch {
    type Input = Input;

    const SUBJECT: &'static [&'static str] = &["query"];

    fn name(&self) -> &str {
        "web_search"
    }

    fn description(&self) -> &str {
        "Search the web."
    }

    fn access(&self, turn: &Turn) -> Access {
        turn.permissions.web
    }

    fn action(&self, input: &Input) -> Option<Action> {
        // Without a service, nothing is sent.
        let url = self.service.as_ref()?.as_ref().ok()?.shown(&input.query);
        Some(Action::Fetch { url })
    }

    async fn run(&self, input: Input, _: &mut Context<'_, '_>) -> Result<Output> {
        let hits = match &self.service {
            None => return Ok(Output::failure(NO_SERVICE)),
            Some(Err(error)) => Err(error.clone()),
            Some(Ok(service)) => service.find(&input.query).await.map_err(Error::from),
        };
        let entry = |hit: &Hit| format!("{}\n{}\n{}", hit.title, hit.url, hit.excerpt);
        Ok(match hits {
            Ok(hits) if hits.is_empty() => Output::text("Nothing was found."),
            Ok(hits) => Output::text(Vec::from_iter(hits.iter().map(entry)).join("\n\n")),
            Err(error) => Output::failure(convene_i18n::in_english(error)),
        })
    }
}
