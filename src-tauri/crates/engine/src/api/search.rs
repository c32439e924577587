//! The service behind `web_search`, and its key.

use convene_protocol::{
    Result, SearchSettings,
    command::{GetWebSearch, WebSearchSave, WebSearchTest},
};

use crate::{
    Engine,
    keys::{KeyOwner, check_source},
    runners::built_in::search_client,
};

const TEST_QUERY: &str = "wikipedia";

impl Engine {
    pub async fn web_search(&self, _: GetWebSearch) -> Result<Option<SearchSettings>> {
        self.store().web_search()
    }

    pub async fn web_search_save(&self, request: WebSearchSave) -> Result<()> {
        let (settings, key) = (request.settings.map(checked).transpose()?, request.key);
        let stored = self.store().web_search()?;
        let same = same_service(stored.as_ref(), settings.as_ref());
        let save = || self.store().save_web_search(settings.as_ref());
        let saved = match &settings {
            Some(settings) => self.keys.save(settings.into(), same, key, save).await,
            None => save(),
        };
        self.data.announce(None);
        saved?;
        match (&stored, same) {
            (Some(replaced), None) => self.keys.forget(replaced.into()).await,
            _ => Ok(()),
        }
    }

    pub async fn web_search_test(&self, request: WebSearchTest) -> Result<Vec<String>> {
        let (settings, key) = (checked(request.settings)?, request.key);
        let stored = self.store().web_search()?;
        let same = same_service(stored.as_ref(), Some(&settings));
        let mut search = search_client(&settings)?;
        search.key = self.keys.to_try((&settings).into(), same, key).await?;
        let hits = search.find(TEST_QUERY).await?;
        Ok(hits.into_iter().map(|hit| hit.title).collect())
    }
}

/// One service's key is never sent to another.
fn same_service<'a>(
    stored: Option<&'a SearchSettings>,
    edited: Option<&SearchSettings>,
) -> Option<KeyOwner<'a>> {
    let stored = stored?;
    (stored.service == edited?.service).then(|| stored.into())
}

fn checked(mut settings: SearchSettings) -> Result<SearchSettings> {
    settings.url = settings.url.trim().to_owned();
    search_client(&settings)?;
    check_source(&mut settings.key)?;
    Ok(settings)
}
