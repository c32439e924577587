//! A display whose pixels can be watched, so that a window is timed with no WebDriver in it.

use std::{
    collections::HashSet,
    fs::File,
    os::unix::fs::FileExt,
    time::{Duration, Instant},
};

use tempfile::TempDir;
use tokio::{process::Command, time::sleep};

use crate::{
    support::{
        process::{Process, kill, soon},
        stage::{Stage, program},
    },
    system::Group,
};

const WIDTH: usize = 1400;
const HEIGHT: usize = 900;
/// Every so many rows are looked at, which no line of text fits between.
const ROW_STEP: usize = 6;
const POLL: Duration = Duration::from_millis(5);
/// A picture that has stood for this long is the finished one.
const SETTLED: Duration = Duration::from_millis(1_500);
/// A blinking caret changes fewer of the pixels that are looked at.
const CARET_PIXELS: usize = 20;
/// Smoothed text has more, and a window that is still blank has fewer.
const TEXT_COLOURS: usize = 16;

pub struct Screen {
    _server: Process,
    name: String,
    pixels: File,
    _folder: TempDir,
}

/// Ends with WebKit's processes when it is dropped.
pub struct App {
    _process: Process,
    pub group: Group,
    /// From its launch until the picture that then stood.
    pub seconds: f64,
}

impl Drop for App {
    fn drop(&mut self) {
        kill("KILL", &format!("-{}", self.group.0));
    }
}

impl Screen {
    pub async fn start() -> Self {
        let folder = TempDir::new_in("/dev/shm").expect("a folder in memory");
        let arguments = format!(
            "-displayfd 1 -screen 0 {WIDTH}x{HEIGHT}x24 -noreset -nolisten tcp -nolisten unix -fbdir"
        );
        let mut command = Command::new("Xvfb");
        let mut server = Process::start(command.args(arguments.split(' ')).arg(folder.path()));
        server.stdout.until("\n").await;
        Self {
            name: format!(":{}", server.stdout.text().trim()),
            pixels: File::open(folder.path().join("Xvfb_screen0")).expect("the screen's file"),
            _server: server,
            _folder: folder,
        }
    }

    pub async fn launch(&self, stage: &Stage, name: &str) -> App {
        soon("the last window to go", async {
            while has_text(&self.look()) {
                sleep(POLL).await;
            }
        })
        .await;
        let mut command = stage.command(program(name));
        command
            .envs([
                ("DISPLAY", &*self.name),
                ("GDK_BACKEND", "x11"),
                ("NO_AT_BRIDGE", "1"),
            ])
            .env_remove("WAYLAND_DISPLAY")
            .process_group(0);
        let began = Instant::now();
        let process = Process::start(&mut command);
        let mut app = App {
            group: Group(process.id()),
            _process: process,
            seconds: 0.0,
        };
        app.seconds = (soon(name, self.finished()).await - began).as_secs_f64();
        app
    }

    /// When the picture last changed, once it has text and stands still.
    async fn finished(&self) -> Instant {
        let (mut shown, mut since) = (self.look(), Instant::now());
        while since.elapsed() < SETTLED || !has_text(&shown) {
            sleep(POLL).await;
            let now = self.look();
            let pairs = now.chunks(4).zip(shown.chunks(4));
            if now != shown && pairs.filter(|(now, was)| now != was).count() > CARET_PIXELS {
                (shown, since) = (now, Instant::now());
            }
        }
        since
    }

    /// The pixels are the end of the file, four bytes each.
    fn look(&self) -> Vec<u8> {
        let start = self.pixels.metadata().expect("its size").len() as usize - WIDTH * HEIGHT * 4;
        let mut rows = vec![0; WIDTH * 4 * HEIGHT / ROW_STEP];
        for (number, row) in rows.chunks_mut(WIDTH * 4).enumerate() {
            let at = start + number * ROW_STEP * WIDTH * 4;
            self.pixels.read_exact_at(row, at as u64).expect("a row");
        }
        rows
    }
}

fn has_text(pixels: &[u8]) -> bool {
    let mut colours = Vec::from_iter(pixels.chunks(4));
    colours.dedup();
    HashSet::<_>::from_iter(colours).len() > TEXT_COLOURS
}
