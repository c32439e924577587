//! An agent's browser, which runs in the sandbox of its commands, and the pages that it has opened.

use std::{borrow::Cow, ffi::OsStr, path::Path};

use convene_browser::{Browser, Fault};
use convene_process::{Launch, Located, Proxy, is_loopback};
use convene_protocol::{CommitId, FolderError, Reach, Sandbox};
use url::Url;

use super::{Worktree, background::Table, launch::Prepared};
use crate::{blocking::blocking, error::Result, secrets::Redactor};

/// The latest are kept as evidence.
const MAX_PAGES: usize = 4;
const SHOWS_SECRET: &str =
    "No screenshot was taken, because the page shows a secret. Read its text instead.";

pub enum BrowserAction {
    /// An address, or a file's path in the project.
    Open(String),
    Look,
    Click(String),
    Fill {
        target: String,
        text: String,
    },
    Press {
        target: Option<String>,
        key: String,
    },
    Screenshot {
        target: Option<String>,
    },
}

/// A page after an action, without secrets.
#[derive(Debug, Default)]
pub struct Page {
    /// Why the action failed.
    pub refusal: Option<String>,
    pub address: String,
    pub outline: String,
    /// What the console has shown since the last action.
    pub messages: Vec<String>,
    /// A PNG in base64.
    pub screenshot: Option<String>,
    /// What the sandbox kept it from, if it did not open.
    pub unreached: Vec<Reach>,
}

/// A picture of one of the project's pages.
#[derive(Clone, Debug)]
pub struct PageShot {
    pub address: String,
    /// A PNG in base64.
    pub base64: String,
    pub console_errors: u32,
}

#[derive(Default)]
pub(super) struct Browsing {
    browser: Option<Started>,
    /// The project's own, the latest last.
    pages: Vec<Opened>,
    /// The files as they were when a page was last opened.
    loaded: Option<CommitId>,
    /// The address of the project's folder.
    root: String,
}

struct Started {
    browser: Browser,
    /// Its own, and that of its sandbox, which sees the local ports that are tried.
    proxies: Vec<Proxy>,
}

struct Opened {
    address: String,
    /// The agent's latest, with the files as they were when the page was loaded.
    shot: Option<(CommitId, PageShot)>,
}

impl Browsing {
    pub fn close(&mut self) {
        self.browser = None;
    }

    fn note(&mut self, address: String, shot: Option<(CommitId, PageShot)>) {
        let is_own = Url::parse(&address).is_ok_and(|it| it.scheme() == "file" || is_loopback(&it));
        if is_own {
            let earlier = self.pages.extract_if(.., |it| it.address == address).next();
            let shot = shot.or(earlier.and_then(|it| it.shot));
            self.pages.push(Opened { address, shot });
            self.pages
                .drain(..self.pages.len().saturating_sub(MAX_PAGES));
        }
    }
}

impl Worktree {
    /// The browser starts with the first action. `width` is that of its window from now on.
    pub async fn browse(&self, action: BrowserAction, width: Option<u32>) -> Result<Page> {
        let (shared, turn) = (self.processes()?, self.turn().await?);
        self.set_up(&turn, None).await?;
        let mut table = shared.lock().await;
        let Prepared {
            launch,
            spec,
            redactor,
            ..
        } = self.prepare_to_last(&mut table, "browser").await?;
        let root = spec.seen_at().to_owned();
        let acting = async {
            let Started { browser, proxies } = match &mut table.browsing.browser {
                Some(started) => started,
                none => none.insert(start(launch, spec.sandbox).await?),
            };
            if let Some(width) = width {
                browser.resize(width).await?;
            }
            for proxy in &*proxies {
                proxy.take_unreached().await;
            }
            let mut page = Page::default();
            let acted = match &action {
                BrowserAction::Open(given) => {
                    browser.open(address_of(given, &root)?.as_str()).await
                }
                BrowserAction::Look | BrowserAction::Screenshot { .. } => browser.settle().await,
                BrowserAction::Click(target) => browser.click(target).await,
                BrowserAction::Fill { target, text } => browser.fill(target, text).await,
                BrowserAction::Press { target, key } => browser.press(target.as_deref(), key).await,
            };
            match acted {
                Err(Fault::Refused(refusal)) => page.refusal = Some(refusal),
                other => other?,
            }
            if let BrowserAction::Screenshot { target } = &action {
                page.screenshot = Some(screenshot(browser, target.as_deref(), &redactor).await?);
            }
            (page.address, page.outline) = (browser.address().await?, browser.outline().await?);
            page.messages = browser.take_messages();
            // Only the page's own host is worth a question, and not all that it or the browser calls.
            let address = Url::parse(&page.address).ok();
            let host =
                address.and_then(|it| Reach::of_host(it.host_str()?, it.port_or_known_default()?));
            for proxy in proxies {
                page.unreached.extend(
                    proxy
                        .take_unreached()
                        .await
                        .into_iter()
                        .filter(|it| Some(it) == host.as_ref()),
                );
            }
            Ok((page, browser.errors()))
        };
        let (mut page, console_errors) = match acting.await {
            Ok(page) => page,
            Err(fault) => (
                Page {
                    refusal: Some(table.refusal(fault)),
                    ..Page::default()
                },
                0,
            ),
        };
        self.note_missed("browser", &page.unreached);
        let address = page.address.clone();
        table.browsing.root = Url::from_directory_path(&root)
            .map(String::from)
            .unwrap_or_default();
        page.address = short(&address, &table.browsing.root).to_owned();
        page = blocking(move |_| Ok::<_, FolderError>(page.without_secrets(&redactor))).await?;
        if page.refusal.is_none() {
            if matches!(action, BrowserAction::Open(_)) {
                table.browsing.loaded = Some(self.files_now().await?);
            }
            let shot = page.screenshot.clone().map(|base64| PageShot {
                address: page.address.clone(),
                base64,
                console_errors,
            });
            let shot = table.browsing.loaded.clone().zip(shot);
            table.browsing.note(address, shot);
        }
        Ok(page)
    }

    /// A picture of each of the project's pages that was opened, as the files are now: the agent's own
    /// if they have not changed since, and otherwise a new one. A page that no longer opens has none.
    pub async fn page_shots(&self) -> Result<Vec<PageShot>> {
        let Ok(shared) = self.processes() else {
            return Ok(Vec::new());
        };
        let mut table = shared.lock().await;
        let Browsing {
            browser,
            pages,
            loaded,
            root,
        } = &mut table.browsing;
        if pages.is_empty() {
            return Ok(Vec::new());
        }
        let (now, slot) = (self.files_now().await?, self.0.clone());
        let redactor = blocking(move |_| slot.redactor()).await?;
        let mut shots = Vec::new();
        for Opened { address, shot } in pages {
            shot.take_if(|it| it.0 != now);
            if let (None, Some(Started { browser, .. })) = (&shot, &mut *browser) {
                let taking = async {
                    browser.open(address).await?;
                    screenshot(browser, None, &redactor).await
                };
                let taken = taking
                    .await
                    .inspect_err(|fault| tracing::info!(?fault, "a page has no screenshot"));
                let (address, console_errors) = (
                    redactor.redact(None, short(address, root)).into_owned(),
                    browser.errors(),
                );
                *shot = taken.ok().map(|base64| {
                    (
                        now.clone(),
                        PageShot {
                            address,
                            base64,
                            console_errors,
                        },
                    )
                });
                *loaded = Some(now.clone());
            }
            shots.extend(shot.iter().map(|it| it.1.clone()));
        }
        Ok(shots)
    }

    /// The same files always give the same id.
    async fn files_now(&self) -> Result<CommitId> {
        self.hold(|held| held.repo()?.commit(&held.files(&held.tracked()?)?, &[]))
            .await
    }
}

impl Table {
    fn refusal(&mut self, fault: Fault) -> String {
        match fault {
            Fault::Refused(refusal) => refusal,
            Fault::Broken(refusal) => {
                self.browsing.close();
                refusal
            }
        }
    }
}

impl Page {
    fn without_secrets(mut self, redactor: &Redactor) -> Self {
        let texts = [&mut self.address, &mut self.outline].into_iter();
        for text in texts.chain(&mut self.messages).chain(&mut self.refusal) {
            *text = redactor.redact(None, text).into_owned();
        }
        self
    }
}

async fn start(launch: Launch, sandbox: Sandbox) -> Result<Started, Fault> {
    let (file, arguments) =
        convene_browser::command(&convene_browser::find().await?, sandbox != Sandbox::None);
    let Launch {
        mut isolation,
        folder,
        variables,
        watchdog,
        ..
    } = launch;
    let users_proxy = ["https_proxy", "HTTPS_PROXY"]
        .iter()
        .find_map(|it| variables.get(OsStr::new(it))?.to_str());
    let users_proxy = users_proxy.filter(|it| !it.is_empty()).map(str::to_owned);
    let proxies = Vec::from_iter(
        isolation
            .proxy
            .iter()
            .flat_map(|it| [it.aside(), it.clone()]),
    );
    isolation.proxy = proxies.first().cloned();
    let located = Located {
        file,
        arguments,
        folder,
        variables,
        isolation,
        watchdog,
    };
    let started = located.start(()).await;
    let started =
        started.map_err(|error| Fault::Broken(format!("The browser did not start: {error}.")))?;
    let ours = started
        .0
        .proxy_port
        .map(|port| format!("http://127.0.0.1:{port}"));
    let browser = Browser::connect(started, ours.or(users_proxy).as_deref()).await?;
    Ok(Started { browser, proxies })
}

/// No placeholder can stand in a picture.
async fn screenshot(
    browser: &mut Browser,
    target: Option<&str>,
    redactor: &Redactor,
) -> Result<String, Fault> {
    match redactor.redact(None, &browser.outline().await?) {
        Cow::Borrowed(_) => browser.screenshot(target).await,
        Cow::Owned(_) => Err(Fault::Refused(SHOWS_SECRET.into())),
    }
}

fn address_of(given: &str, root: &Path) -> Result<Url, Fault> {
    let on_the_web = Url::parse(&format!("http://{given}"))
        .ok()
        .filter(|it| it.port().is_some() || given == "localhost");
    let file = || Url::from_directory_path(root).ok()?.join(given).ok();
    let address = match given.contains("://") {
        true => Url::parse(given).ok(),
        false => on_the_web.or_else(file),
    };
    let address = address.filter(|it| matches!(it.scheme(), "http" | "https" | "file"));
    address.ok_or_else(|| {
        Fault::Refused(
            "`url` must be an http or https address, or the path of a file in the project.".into(),
        )
    })
}

/// A file of the project goes by its path.
fn short<'a>(address: &'a str, root: &str) -> &'a str {
    address
        .strip_prefix(root)
        .filter(|it| !it.is_empty())
        .unwrap_or(address)
}
