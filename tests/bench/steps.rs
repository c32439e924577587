//! The time between one model call and the next, in a loop of `read_file`.

use std::{
    mem,
    path::Path,
    sync::{Arc, Mutex},
    time::Instant,
};

use crate::{
    Options,
    desk::*,
    support::process::Process,
    table::{Figure, Unit, median, medians},
    team,
};

/// In one turn.
pub const STEPS: usize = 40;
pub const FILE_BYTES: usize = 2_000;

pub async fn between_calls(options: &Options) -> Vec<Figure> {
    let rounds = options.repeats(15);
    let [ours, bare] = against_replay(rounds, FILE_BYTES, async |it| it.talk(1).await).await;
    let measure = "Time between model calls, over a bare HTTP client's";
    let mut figures = vec![Figure::ratio(measure, [ours, bare], Unit::Seconds)];
    if let Some(python) = &options.peer {
        let peer = async |it: &Reading| it.autogen(python).await;
        let [theirs, _] = against_replay(options.repeats(5), FILE_BYTES, peer).await;
        let measure = "The same over AutoGen 0.7.5's, which stores nothing";
        figures.push(Figure::at_most(
            0.25,
            measure,
            [ours, theirs],
            Unit::Seconds,
        ));
    }
    figures
}

/// The seconds between the calls that `agent` makes, and between the same calls of a bare client.
pub async fn against_replay(
    rounds: usize,
    file_bytes: usize,
    agent: impl AsyncFn(&Reading),
) -> [f64; 2] {
    let first = Reading::new(file_bytes).await;
    first.log().bodies = Some(Vec::new());
    agent(&first).await;
    let bodies = first.log().bodies.take().unwrap_or_default();
    first.desk.shutdown().await;
    medians(rounds, async || {
        let reading = Reading::new(file_bytes).await;
        agent(&reading).await;
        let own = reading.gap();
        reading.replay(&bodies).await;
        reading.desk.shutdown().await;
        [own, reading.gap()]
    })
    .await
}

/// A model that answers at once, and has [`STEPS`] files read in each turn.
pub struct Reading {
    desk: Desk,
    log: Arc<Mutex<Log>>,
}

#[derive(Default)]
struct Log {
    latest: Option<Instant>,
    gaps: Vec<f64>,
    /// Kept only in a round that is not timed.
    bodies: Option<Vec<String>>,
}

impl Reading {
    pub async fn new(file_bytes: usize) -> Self {
        let log = Arc::<Mutex<Log>>::default();
        let seen = log.clone();
        let desk = team::desk(move |call| {
            let (now, mut log) = (Instant::now(), seen.lock().expect("not poisoned"));
            if let Some(before) = log.latest.replace(now).filter(|_| call.step > 0) {
                log.gaps.push((now - before).as_secs_f64());
            }
            if let Some(bodies) = &mut log.bodies {
                bodies.push(call.body.to_string());
                let is_read = |text: &String| text.contains("pub fn") && text.len() >= file_bytes;
                assert!(call.tool_results.iter().all(is_read));
            }
            Some(match call.step {
                STEPS => Answer::text("I have read them."),
                step => Answer::tool("read_file", json!({ "path": team::path_of(step) })),
            })
        })
        .await;
        team::fill(&desk.stage.project, STEPS, file_bytes);
        Self { desk, log }
    }

    /// All in one session.
    pub async fn talk(&self, turns: usize) {
        for _ in 0..turns {
            self.desk.ask("@coder Read the files.").await;
        }
        assert_eq!(self.log().gaps.len(), turns * STEPS);
    }

    async fn autogen(&self, python: &Path) {
        let mut command = self.desk.stage.command(python);
        command.args([
            "-c",
            include_str!("autogen_loop.py"),
            &self.desk.model.url(),
        ]);
        let command = command.env("NO_PROXY", "127.0.0.1");
        Process::start(command).end().await.exits(0);
        assert_eq!(self.log().gaps.len(), STEPS);
    }

    async fn replay(&self, bodies: &[String]) {
        let url = format!("{}/chat/completions", self.desk.model.url());
        let client = convene_agent::net::Clients::default().to(&url.parse().expect("an address"));
        let (client, bodies) = (client.expect("a client"), bodies.to_vec());
        // On the runtime's own threads, as a turn is.
        let replay = tokio::spawn(async move {
            for body in bodies {
                let request = client.post(&url).header("content-type", "application/json");
                let response = request.body(body).send().await?;
                response.error_for_status()?.bytes().await?;
            }
            Ok::<_, Box<dyn std::error::Error + Send + Sync>>(())
        });
        replay.await.expect("it ends").expect("each is answered");
    }

    /// The median since this was last asked.
    fn gap(&self) -> f64 {
        median(mem::take(&mut self.log().gaps))
    }

    fn log(&self) -> std::sync::MutexGuard<'_, Log> {
        self.log.lock().expect("not poisoned")
    }
}
