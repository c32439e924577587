//! The service behind `web_search`, and its key.

use convene_protocol::{
    AppError, Result, SearchSettings,
    command::{GetWebSearch, WebSearchSave, WebSearchTest},
};
use convene_tools::SearchClient;

use crate::{
    Engine,
    keys::{Holder, check_source},
};

const TEST_QUERY: &str = "wikipedia";

impl Engine {
    pub async fn web_search(&self, _: GetWebSearch) -> Result<Option<SearchSettings>> {
        self.store().web_search()
    }

    pub async fn web_search_save(
        &self,
        WebSearchSave { settings, key }: WebSearchSave,
    ) -> Result<()> {
        let settings = settings.map(checked).transpose()?;
        let stored = self.store().web_search()?;
        let same = same_service(stored.as_ref(), settings.as_ref());
        let save = || self.store().save_web_search(settings.as_ref());
        let saved = match &settings {
            Some(settings) => self.0.keys.save(settings.into(), same, key, save).await,
            None => save(),
        };
        self.announce(None);
        saved?;
        match (&stored, same) {
            (Some(replaced), None) => self.0.keys.forget(replaced.into()).await,
            _ => Ok(()),
        }
    }

    pub async fn web_search_test(
        &self,
        WebSearchTest { settings, key }: WebSearchTest,
    ) -> Result<Vec<String>> {
        let settings = checked(settings)?;
        let stored = self.store().web_search()?;
        let same = same_service(stored.as_ref(), Some(&settings));
        let mut search = locate(&settings)?;
        search.key = self.0.keys.to_try((&settings).into(), same, key).await?;
        let hits = search.find(TEST_QUERY).await?;
        Ok(hits.into_iter().map(|hit| hit.title).collect())
    }

    /// The inner error fails only a search, and not the turn.
    pub(crate) async fn search_service(&self) -> Result<Option<Result<SearchClient>>> {
        let Some(settings) = self.store().web_search()? else {
            return Ok(None);
        };
        let key = self.0.keys.get((&settings).into()).await;
        Ok(Some(locate(&settings).and_then(|mut search| {
            search.key = key?;
            Ok(search)
        })))
    }
}

/// One service's key is never sent to another.
fn same_service<'a>(
    stored: Option<&'a SearchSettings>,
    edited: Option<&SearchSettings>,
) -> Option<Holder<'a>> {
    let stored = stored?;
    (stored.service == edited?.service).then(|| stored.into())
}

fn locate(settings: &SearchSettings) -> Result<SearchClient> {
    let address = settings.url.clone();
    Ok(SearchClient::at(settings.service, &address).ok_or(AppError::BadAddress { address })?)
}

fn checked(mut settings: SearchSettings) -> Result<SearchSettings> {
    settings.url = settings.url.trim().to_owned();
    locate(&settings)?;
    check_source(&mut settings.key)?;
    Ok(settings)
}
