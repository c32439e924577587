//! SIGKILL at random moments, again and again, until the run is done.
//!
//! `CONVENE_TEST_SEEDS=1..201` chooses the seeds. A seed fixes after how much progress each kill
//! comes and how much later, but not how the tasks interleave. What is asserted holds for a kill
//! at any moment, so a slow machine moves the kills and not the verdict.

use std::{
    collections::{BTreeMap, BTreeSet},
    env, fs,
    ops::Range,
    process::Stdio,
    time::Duration,
};

use futures::{StreamExt, stream};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, BufReader},
    time::sleep,
};

use crate::{
    project::{Ending, Project, RESUME, RUN, Request, undisturbed},
    record::Record,
    support::{process::soon, stage::program},
};

const USUAL_SEEDS: Range<u64> = 1..5;
const AT_ONCE: usize = 4;
const MAX_KILLS: usize = 30;

#[tokio::test(flavor = "multi_thread")]
async fn a_run_that_is_killed_at_random_ends_like_an_undisturbed_one() {
    let (ending, requests) = undisturbed().await;
    let unique: BTreeSet<_> = requests.iter().collect();
    assert_eq!(unique.len(), requests.len(), "{requests:#?}");

    let trial = |seed| tokio::spawn(Trial::run(seed));
    let mut trials = stream::iter(seeds()).map(trial).buffered(AT_ONCE);
    let mut totals = BTreeMap::<_, usize>::new();
    while let Some(trial) = trials.next().await {
        let trial = trial.expect("the seed above passes");
        let seed = trial.seed;
        assert_eq!(trial.ending, ending, "seed {seed}");
        assert_eq!(turns(&trial.requests), turns(&requests), "seed {seed}");
        // An agent spends one more answer on each command that was cut off, and no other.
        let expected = requests.len() + trial.record.interrupted_commands;
        assert_eq!(trial.record.answers.len(), expected, "seed {seed}");
        let reports = trial.record.messages.iter().filter(|it| *it == "report");
        assert_eq!(reports.count(), 8, "seed {seed}");

        println!("seed {seed}: {:?}", trial.counts);
        for (what, count) in trial.counts {
            *totals.entry(what).or_default() += count;
        }
    }
    println!("in all: {totals:#?}");
    assert!(totals["kills"] > 0);
}

fn seeds() -> Range<u64> {
    let Ok(text) = env::var("CONVENE_TEST_SEEDS") else {
        return USUAL_SEEDS;
    };
    let range = |(start, end): (&str, &str)| Some(start.parse().ok()?..end.parse().ok()?);
    (text.split_once("..").and_then(range)).expect("CONVENE_TEST_SEEDS reads like 1..201")
}

fn turns(requests: &[Request]) -> BTreeSet<&str> {
    requests.iter().map(|it| it.turn.as_str()).collect()
}

struct Trial {
    seed: u64,
    ending: Ending,
    requests: Vec<Request>,
    record: Record,
    counts: BTreeMap<&'static str, usize>,
}

impl Trial {
    async fn run(seed: u64) -> Self {
        let (project, mut dice) = (Project::new().await, Dice(seed));
        let (data, mut record) = (project.stage.path("data"), Record::default());
        let mut counts = BTreeMap::new();
        let mut count = |what, more| *counts.entry(what).or_default() += more;
        let mut kills = 0;
        let run = loop {
            let moment = (kills < MAX_KILLS).then(|| Moment::draw(&mut dice));
            let arguments = if record.has_run { RESUME } else { RUN };
            let finished = live(&project, arguments, moment, seed).await;
            let earlier = std::mem::replace(&mut record, Record::read(&data));
            assert!(record.answers.is_superset(&earlier.answers), "seed {seed}");
            if let Some(run) = finished {
                break run;
            }
            kills += 1;
            count(
                "kills before the run was stored",
                usize::from(!record.has_run),
            );
            count("kills in an apply", usize::from(is_applying(&project)));
            // Not every time, so that `resume` too is the first to meet what a kill left.
            if record.has_run && dice.below(4) == 0 {
                let shown = project.stage.shown().await;
                let need = shown["need"].as_str().or(shown["outcome"].as_str());
                let expected = ["resume", "converge", "approval", "done"];
                assert!(expected.map(Some).contains(&need), "seed {seed}: {shown}");
            }
        };
        assert!(!data.join("damaged").exists(), "seed {seed}");

        let requests = project.requests.borrow().clone();
        count("kills", kills);
        count("stored answers", record.answers.len());
        count("repeated calls", requests.len() - record.answers.len());
        count("interrupted commands", record.interrupted_commands);
        assert_paid_once(&requests, &record, kills, seed);
        Self {
            seed,
            ending: Ending::read(&project.stage.project, run),
            requests,
            record,
            counts,
        }
    }
}

/// Each request has one stored answer, and a turn loses at most one call to each kill.
pub fn assert_paid_once(requests: &[Request], record: &Record, kills: usize, seed: u64) {
    let mut answered = BTreeSet::new();
    let mut lost = BTreeMap::<_, usize>::new();
    for (place, request) in requests.iter().enumerate() {
        let is_new = !answered.contains(request);
        assert!(is_new, "seed {seed}: {request:?} was asked again");
        if record.answers.contains(&place) {
            answered.insert(request);
        } else {
            *lost.entry(&request.turn).or_default() += 1;
        }
    }
    assert!(requests.iter().all(|it| answered.contains(it)));
    assert!(
        lost.values().all(|it| *it <= kills),
        "seed {seed}: {lost:?}"
    );
}

/// So long after so much progress, or after an apply has begun if that comes first.
#[derive(Clone, Copy)]
struct Moment {
    /// Model calls and lines of output.
    progress: u64,
    delay: Duration,
    delay_in_apply: Option<Duration>,
}

impl Moment {
    fn draw(dice: &mut Dice) -> Self {
        // As often within a millisecond or two as within a hundred. One kill in nine needs no
        // progress, and so falls in the start.
        let longest = 1000 << dice.below(8);
        Self {
            progress: dice.below(60).saturating_sub(6),
            delay: Duration::from_micros(dice.below(longest)),
            delay_in_apply: (dice.below(3) > 0).then(|| Duration::from_micros(dice.below(4000))),
        }
    }
}

/// Runs the program until the moment. Gives its JSON if it ended first.
async fn live(
    project: &Project,
    arguments: &[&str],
    moment: Option<Moment>,
    seed: u64,
) -> Option<serde_json::Value> {
    let mut requests = project.requests.clone();
    let asked_before = requests.borrow_and_update().len();
    let mut command = project.stage.command(program("convene"));
    // The developer's login shell is not to be started and ended a thousand times.
    command.args(arguments).env_remove("SHELL");
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = child.spawn().expect("it starts");
    let mut lines = BufReader::new(child.stderr.take().expect("piped")).lines();
    let mut told = Vec::new();

    let progressed = async {
        let goal = moment.map_or(usize::MAX, |moment| moment.progress as usize);
        while told.len() + requests.borrow().len() - asked_before < goal {
            tokio::select! {
                Ok(Some(line)) = lines.next_line() => told.push(line),
                _ = requests.changed() => {}
            }
        }
        sleep(moment.expect("it has a goal").delay).await;
    };
    let applying = async {
        let delay = moment?.delay_in_apply?;
        let mut requests = project.requests.clone();
        let is_summary = |request: &Request| request.turn.contains("summary");
        let summed_up = requests.wait_for(|all| all.iter().any(is_summary));
        summed_up.await.map(drop).ok()?;
        while !is_applying(project) {
            sleep(Duration::from_millis(1)).await;
        }
        sleep(delay).await;
        Some(())
    };
    soon(&format!("seed {seed} to move"), async {
        tokio::select! {
            _ = child.wait() => {}
            () = progressed => {}
            Some(()) = applying => {}
        }
    })
    .await;
    if child.try_wait().expect("its status").is_none() {
        child.start_kill().expect("it can be killed");
    }
    let status = child.wait().await.expect("its status");
    if status.code().is_none() {
        let signal = std::os::unix::process::ExitStatusExt::signal(&status);
        assert_eq!(signal, Some(9), "seed {seed}");
        return None;
    }

    while let Ok(Some(line)) = lines.next_line().await {
        told.push(line);
    }
    assert!(status.success(), "seed {seed}:\n{}", told.join("\n"));
    let (mut stdout, mut json) = (child.stdout.take().expect("piped"), String::new());
    stdout.read_to_string(&mut json).await.expect("text");
    Some(serde_json::from_str(&json).expect("one object"))
}

fn is_applying(project: &Project) -> bool {
    let copies = fs::read_dir(project.stage.path("data/projects"));
    let mut copies = copies.into_iter().flatten().flatten();
    copies.any(|copy| copy.path().join("journal.json").exists())
}

/// SplitMix64.
struct Dice(u64);

impl Dice {
    fn below(&mut self, limit: u64) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        (mixed ^ (mixed >> 31)) % limit
    }
}
