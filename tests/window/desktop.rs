//! A display and a WebDriver server of the test's own, on which the app can be started.

use std::{fs, path::Path};

use fantoccini::ClientBuilder;
use hyper_util::client::legacy::connect::HttpConnector;
use serde_json::{Map, json};
use tokio::{
    net::TcpStream,
    process::Command,
    sync::{Semaphore, SemaphorePermit},
};

use crate::{
    page::{Page, eventually},
    support::{
        process::{Process, free_port, kill, soon},
        stage::{Stage, program},
    },
};

/// Each is a whole browser with software rendering, however many threads the tests get.
static DESKTOPS: Semaphore = Semaphore::const_new(2);

const WINDOW_KEYS: &str = r#"<openbox_config xmlns="http://openbox.org/3.4/rc"><keyboard>
    <keybind key="A-F4"><action name="Close"/></keybind>
    <keybind key="A-F10"><action name="ToggleMaximize"/></keybind>
</keyboard></openbox_config>"#;

pub struct Desktop {
    driver: Process,
    port: u16,
    manager: Option<Process>,
    display: Display,
    _turn: SemaphorePermit<'static>,
}

impl Desktop {
    pub async fn start(stage: &Stage) -> Self {
        Self::start_with(stage, &[]).await
    }

    /// With a window manager, which closing, minimising and maximising need. The app that
    /// [`Self::open`] starts also gets `variables`.
    pub async fn managed(stage: &Stage, variables: &[(&str, &str)]) -> Self {
        let mut desktop = Self::start_with(stage, variables).await;
        stage.write("openbox.xml", WINDOW_KEYS);
        let mut command = desktop.display.command(stage, "openbox");
        command.args(["--sm-disable", "--startup", "echo ready", "--config-file"]);
        let mut manager = Process::start(command.arg(stage.path("openbox.xml")));
        manager.stdout.until("ready").await;
        desktop.manager = Some(manager);
        desktop
    }

    async fn start_with(stage: &Stage, variables: &[(&str, &str)]) -> Self {
        let turn = DESKTOPS.acquire().await.expect("it is never closed");
        let display = Display::start().await;
        let port = free_port();
        let driver = Process::start(
            display
                .command(stage, "WebKitWebDriver")
                .args(["--host=127.0.0.1", &format!("--port={port}")])
                .env("TAURI_WEBVIEW_AUTOMATION", "true")
                .envs(variables.iter().copied())
                .process_group(0),
        );
        eventually("WebDriver to listen", async || {
            TcpStream::connect(("127.0.0.1", port)).await.is_ok()
        })
        .await;
        Self {
            driver,
            port,
            manager: None,
            display,
            _turn: turn,
        }
    }

    /// Starts the app, and waits for its first page.
    pub async fn open(&self) -> Page {
        let options = json!({ "binary": program("convene-desktop"), "args": [] });
        let mut builder = ClientBuilder::new(HttpConnector::new());
        builder.capabilities(Map::from_iter([(
            "webkitgtk:browserOptions".to_owned(),
            options,
        )]));
        let client = soon(
            "the app to start",
            builder.connect(&format!("http://127.0.0.1:{}", self.port)),
        )
        .await;
        let page = Page::new(client.expect("a session"));
        page.sees("@workspace", "").await;
        page.keep_faults().await;
        page
    }

    /// Has the app end by `signal`, and opens it again.
    pub async fn restart(&self, page: Page, signal: &str) -> Page {
        assert!(kill(signal, &self.app()));
        self.reopen(page).await
    }

    /// Waits for the app to end, and opens it again.
    pub async fn reopen(&self, page: Page) -> Page {
        self.ended(page).await;
        self.open().await
    }

    pub async fn ended(&self, page: Page) {
        eventually("the app to end", async || self.app().is_empty()).await;
        page.forget().await;
    }

    /// The process id of the app that [`Self::open`] started, or nothing once it has ended.
    fn app(&self) -> String {
        let children = format!("/proc/{0}/task/{0}/children", self.driver.id());
        let children = fs::read_to_string(children).expect("the driver runs");
        children.trim().to_owned()
    }

    /// The id of the window with this title, or nothing while none is shown.
    pub async fn shown(&self, stage: &Stage, title: &str) -> String {
        let pattern = title.replace(' ', ".");
        self.windows(stage, &format!("search --onlyvisible --name ^{pattern}$"))
            .await
    }

    /// Waits until the window with this title is the one in front, and gives its id.
    pub async fn in_front(&self, stage: &Stage, title: &str) -> String {
        eventually(&format!("{title} in front"), async || {
            self.windows(stage, "getactivewindow getwindowname").await == title
        })
        .await;
        self.windows(stage, "getactivewindow").await
    }

    /// Waits until the app's window is off the screen, and the app knows it.
    pub async fn away(&self, stage: &Stage, page: &Page) {
        eventually("the window to go", async || {
            self.shown(stage, "Convene").await.is_empty()
                && page.script("return document.hidden", Vec::new()).await == true
        })
        .await;
    }

    /// Starts the app with no WebDriver, for when it is not to get as far as a page.
    pub fn launch(&self, stage: &Stage) -> Process {
        Process::start(&mut self.display.command(stage, program("convene-desktop")))
    }

    /// Offers a file from another application, for as long as that runs. `other-app/main.rs` says how.
    pub async fn other_app(&self, stage: &Stage, how: &str, file: &Path) -> Process {
        let mut command = self.display.command(stage, program("other-app"));
        let mut other = Process::start(command.arg(how).arg(file));
        other.stdout.until("ready").await;
        other
    }

    /// What `xdotool` says about this display, or does to it.
    pub async fn windows(&self, stage: &Stage, arguments: &str) -> String {
        let mut command = self.display.command(stage, "xdotool");
        let ended = Process::start(command.args(arguments.split(' ')))
            .end()
            .await;
        ended.stdout.trim().to_owned()
    }
}

impl Drop for Desktop {
    fn drop(&mut self) {
        // The group holds the app and WebKit's processes too.
        kill("KILL", &format!("-{}", self.driver.id()));
        if std::thread::panicking() {
            eprintln!("{}", self.driver.stderr.text());
        }
    }
}

struct Display {
    _server: Process,
    name: String,
}

impl Display {
    async fn start() -> Self {
        // With no socket file and no lock file, a killed server leaves nothing behind.
        let arguments = "-displayfd 1 -screen 0 1400x900x24 -noreset -nolisten tcp -nolisten unix";
        let mut server = Process::start(Command::new("Xvfb").args(arguments.split(' ')));
        server.stdout.until("\n").await;
        Self {
            name: format!(":{}", server.stdout.text().trim()),
            _server: server,
        }
    }

    fn command(&self, stage: &Stage, program: impl AsRef<Path>) -> Command {
        let mut command = stage.command(program);
        command
            .env("DISPLAY", &self.name)
            .env("GDK_BACKEND", "x11")
            .env("NO_AT_BRIDGE", "1")
            // Xvfb has no graphics card, and WebKit draws faster by itself than through emulated OpenGL.
            .env("WEBKIT_SKIA_ENABLE_CPU_RENDERING", "1")
            .env("WEBKIT_DISABLE_COMPOSITING_MODE", "1")
            // A test is over before the optimizing compiler's work on the module would pay.
            .env("JSC_useOMGJIT", "0")
            .env_remove("WAYLAND_DISPLAY");
        command
    }
}
