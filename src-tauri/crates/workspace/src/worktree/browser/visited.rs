//! The project's pages that an agent has opened, each with a picture for its report.

use std::borrow::Cow;

use convene_browser::{Browser, BrowserError};
use convene_process::is_loopback;
use convene_protocol::CommitId;
use url::Url;

use super::BrowserAction;
use crate::secrets::Redactor;

const MAX_PAGES: usize = 4;

#[derive(Clone, Debug)]
pub struct PageShot {
    pub address: String,
    /// A PNG in base64.
    pub base64: String,
    pub console_errors: u32,
    /// Files have changed since, and the page no longer opens.
    pub is_outdated: bool,
}

#[derive(Default)]
pub struct Visited {
    /// The latest last.
    pages: Vec<VisitedPage>,
    /// The files as they were when a page was last opened.
    pub loaded: Option<CommitId>,
    /// The address of the project's folder.
    pub root: Option<Url>,
}

struct VisitedPage {
    address: String,
    /// As the agent last saw it, since its server may be gone by the time of the report.
    shot: PageShot,
    files: Option<CommitId>,
    /// It was clicked on, typed into or scrolled, so loading it again would show something else.
    was_used: bool,
}

impl Visited {
    /// Takes a picture after an action, and gives it. `None` if the page shows a secret.
    pub async fn note(
        &mut self,
        action: &BrowserAction,
        address: &str,
        browser: &mut Browser,
        redactor: &Redactor,
    ) -> Result<Option<String>, BrowserError> {
        let is_own = Url::parse(address).is_ok_and(|it| it.scheme() == "file" || is_loopback(&it));
        if !(is_own || matches!(action, BrowserAction::Screenshot { .. })) {
            return Ok(None);
        }
        let earlier = self.pages.extract_if(.., |it| it.address == address).next();
        let was_used = match action {
            BrowserAction::Open(_) => false,
            BrowserAction::Look | BrowserAction::Screenshot { target: None } => {
                earlier.is_some_and(|it| it.was_used)
            }
            _ => true,
        };
        let shot = self.shoot(address, browser, redactor).await?;
        if let Some(shot) = shot.clone().filter(|_| is_own) {
            let (address, files) = (address.to_owned(), self.loaded.clone());
            self.pages.push(VisitedPage {
                address,
                shot,
                files,
                was_used,
            });
            self.pages
                .drain(..self.pages.len().saturating_sub(MAX_PAGES));
        }
        Ok(shot.map(|it| it.base64))
    }

    /// Loads each page again, but for one that the agent has used since the files became as they are `now`.
    pub async fn shots(
        &mut self,
        now: CommitId,
        mut browser: Option<&mut Browser>,
        redactor: &Redactor,
    ) -> Vec<PageShot> {
        let (now, mut kept) = (Some(now), Vec::new());
        for mut visit in std::mem::take(&mut self.pages) {
            if let Some(browser) = browser
                .as_mut()
                .filter(|_| !visit.was_used || visit.files != now)
            {
                self.loaded.clone_from(&now);
                let taking = async {
                    browser.open(&visit.address).await?;
                    self.shoot(&visit.address, browser, redactor).await
                };
                match taking.await {
                    Ok(Some(shot)) => {
                        (visit.shot, visit.files, visit.was_used) = (shot, now.clone(), false)
                    }
                    Ok(None) => continue,
                    Err(fault) => tracing::info!(?fault, "a page keeps its earlier picture"),
                }
            }
            visit.shot.is_outdated = visit.files != now;
            kept.push(visit);
        }
        self.pages = kept;
        self.pages.iter().map(|it| it.shot.clone()).collect()
    }

    /// A file of the project goes by its path.
    pub fn name_of<'a>(&self, address: &'a str) -> &'a str {
        let inside = self
            .root
            .as_ref()
            .and_then(|root| address.strip_prefix(root.as_str()));
        inside.filter(|it| !it.is_empty()).unwrap_or(address)
    }

    /// `None` if the page shows a secret, since no placeholder can stand in a picture.
    async fn shoot(
        &self,
        address: &str,
        browser: &mut Browser,
        redactor: &Redactor,
    ) -> Result<Option<PageShot>, BrowserError> {
        let (base64, mut texts) = (browser.screenshot().await?, browser.drawn_text().await?);
        // It has what the browser draws by itself, such as the options of a list.
        texts.push(browser.outline().await?);
        // Markup can part a word, and it can also be all that parts two.
        let has_secret =
            |between| matches!(redactor.redact(None, &texts.join(between)), Cow::Owned(_));
        Ok((!has_secret("\n") && !has_secret("")).then(|| PageShot {
            address: redactor.redact(None, self.name_of(address)).into_owned(),
            base64,
            console_errors: browser.errors(),
            is_outdated: false,
        }))
    }
}
