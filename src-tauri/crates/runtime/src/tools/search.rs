//! `web_search`, as the model reads it.

use convene_i18n::Words;
use convene_protocol::{Error, Language, Result};

use crate::{Hit, Search, step::Outcome};

const NO_SERVICE: &str = "No search service is set. The user can pick one in Settings. Use another \
                          search tool if you have one, or fetch pages that you know.";

pub async fn search(service: Option<&Result<Search>>, query: &str) -> Outcome {
    let hits = match service {
        None => return Outcome::failed(NO_SERVICE),
        Some(Err(error)) => Err(error.clone()),
        Some(Ok(service)) => service.find(query).await.map_err(Error::from),
    };
    let entry = |hit: &Hit| format!("{}\n{}\n{}", hit.title, hit.url, hit.excerpt);
    match hits {
        Ok(hits) if hits.is_empty() => Outcome::done("Nothing was found."),
        Ok(hits) => Outcome::done(Vec::from_iter(hits.iter().map(entry)).join("\n\n")),
        Err(error) => Outcome::failed(Words::of(Language::En).error(&error)),
    }
}
