//! An agent's browser, which runs in the sandbox of its commands.

mod visited;

use std::ffi::OsStr;

use convene_browser::{Browser, BrowserError};
use convene_process::{Launch, Located, Proxy};
use convene_protocol::{CommitId, Reach, Sandbox};
use url::Url;

use self::visited::Visited;
use super::{Worktree, launch::Prepared};
use crate::{blocking::blocking, error::Result, secrets::Redactor};

pub use self::visited::PageShot;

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

#[derive(Default)]
pub(super) struct Browsing {
    browser: Option<Started>,
    visited: Visited,
}

struct Started {
    browser: Browser,
    /// Its own, and that of its sandbox, which sees the local ports that are tried.
    proxies: Vec<Proxy>,
}

impl Browsing {
    fn refusal(&mut self, fault: BrowserError) -> String {
        match fault {
            BrowserError::Refused(refusal) => refusal,
            BrowserError::Broken(refusal) => {
                self.close();
                refusal
            }
        }
    }

    pub fn close(&mut self) {
        self.browser = None;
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
        let Browsing { browser, visited } = &mut table.browsing;
        visited.root = Url::from_directory_path(spec.seen_at()).ok();
        if matches!(action, BrowserAction::Open(_)) {
            visited.loaded = Some(self.files_now().await?);
            browser.take_if(|it| !it.browser.is_alive());
        }
        let acting = async {
            let started = match browser {
                Some(started) => started,
                none => none.insert(start(launch, spec.sandbox).await?),
            };
            if let Some(width) = width {
                started.browser.resize(width).await?;
            }
            started.act(&action, visited, &redactor).await
        };
        let mut page = acting.await.unwrap_or_else(|fault| Page {
            refusal: Some(table.browsing.refusal(fault)),
            ..Page::default()
        });
        self.note_missed("browser", &page.unreached);
        page.messages
            .extend(table.take_note().map(|it| it.trim().to_owned()));
        blocking(move |_| Ok(page.without_secrets(&redactor))).await
    }

    /// A picture of each of the project's pages that was opened, as the files are now where that can be had.
    pub async fn page_shots(&self) -> Result<Vec<PageShot>> {
        let Ok(shared) = self.processes() else {
            return Ok(Vec::new());
        };
        let mut table = shared.lock().await;
        let Browsing { browser, visited } = &mut table.browsing;
        if visited.loaded.is_none() {
            return Ok(Vec::new());
        }
        let (now, slot) = (self.files_now().await?, self.0.clone());
        let redactor = blocking(move |_| slot.redactor()).await?;
        Ok(visited
            .shots(now, browser.as_mut().map(|it| &mut it.browser), &redactor)
            .await)
    }

    /// The same files always give the same id.
    async fn files_now(&self) -> Result<CommitId> {
        self.hold(|held| held.repo()?.commit(&held.files(&held.tracked()?)?, &[]))
            .await
    }
}

impl Started {
    async fn act(
        &mut self,
        action: &BrowserAction,
        visited: &mut Visited,
        redactor: &Redactor,
    ) -> Result<Page, BrowserError> {
        let Self { browser, proxies } = self;
        for proxy in &*proxies {
            proxy.take_unreached().await;
        }
        let acted = match action {
            BrowserAction::Open(given) => {
                browser
                    .open(address_of(given, visited.root.as_ref())?.as_str())
                    .await
            }
            BrowserAction::Look | BrowserAction::Screenshot { target: None } => {
                browser.settle().await
            }
            BrowserAction::Screenshot {
                target: Some(target),
            } => browser.scroll_to(target).await,
            BrowserAction::Click(target) => browser.click(target).await,
            BrowserAction::Fill { target, text } => browser.fill(target, text).await,
            BrowserAction::Press { target, key } => browser.press(target.as_deref(), key).await,
        };
        let mut page = Page::default();
        match acted {
            Err(BrowserError::Refused(refusal)) => page.refusal = Some(refusal),
            other => other?,
        }
        let address = browser.address().await?;
        if page.refusal.is_none() {
            let picture = visited.note(action, &address, browser, redactor).await?;
            if let BrowserAction::Screenshot { .. } = action {
                page.refusal = picture.is_none().then(|| SHOWS_SECRET.to_owned());
                page.screenshot = picture;
            }
        }
        (page.outline, page.messages) = (browser.outline().await?, browser.take_messages());
        // Only the page's own host is worth a question, and not all that it or the browser calls.
        let host = Url::parse(&address)
            .ok()
            .and_then(|it| Reach::of_host(it.host_str()?, it.port_or_known_default()?));
        for proxy in proxies {
            let refused = proxy.take_unreached().await.into_iter();
            page.unreached
                .extend(refused.filter(|it| Some(it) == host.as_ref()));
        }
        page.address = visited.name_of(&address).to_owned();
        Ok(page)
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

async fn start(launch: Launch, sandbox: Sandbox) -> Result<Started, BrowserError> {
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
    let started = started
        .map_err(|error| BrowserError::Broken(format!("The browser did not start: {error}.")))?;
    let ours = started
        .0
        .proxy_port
        .map(|port| format!("http://127.0.0.1:{port}"));
    let browser = Browser::connect(started, ours.or(users_proxy).as_deref()).await?;
    Ok(Started { browser, proxies })
}

fn address_of(given: &str, root: Option<&Url>) -> Result<Url, BrowserError> {
    let start = given.split('/').next().unwrap_or_default();
    let has_port = start
        .rsplit_once(':')
        .is_some_and(|it| it.1.parse::<u16>().is_ok());
    let address = match has_port || start == "localhost" {
        true => Url::parse(&format!("http://{given}")).ok(),
        false => root.and_then(|root| {
            let inside = given.strip_prefix(root.path()).unwrap_or(given);
            root.join(inside.trim_start_matches('/')).ok()
        }),
    };
    let address = address.filter(|it| matches!(it.scheme(), "http" | "https" | "file"));
    address.ok_or_else(|| {
        BrowserError::Refused(
            "`url` must be an http or https address, or the path of a file in the project.".into(),
        )
    })
}
