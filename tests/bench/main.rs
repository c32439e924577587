//! Measures each row of docs/performance.md, and prints it. `scripts/bench` builds and runs this.

// Public, because the tests use the parts that the benchmark does not.
#[path = "../support"]
pub mod support {
    pub mod calc;
    pub mod process;
    pub mod script;
    pub mod stage;
    pub mod thrift;
}
#[path = "../engine/desk.rs"]
pub mod desk;
#[path = "../window/desktop.rs"]
pub mod desktop;
#[path = "../window/page.rs"]
pub mod page;
#[path = "../support/requests.rs"]
pub mod requests;

mod again;
mod changes;
mod chat;
mod graph;
mod home;
mod launch;
mod prompts;
mod scale;
mod screen;
mod seed;
mod steps;
mod system;
mod table;
mod team;

use std::{env, path::PathBuf, process::ExitCode};

use strum::{EnumIter, EnumString, IntoEnumIterator, IntoStaticStr};

use table::Figure;

#[derive(Clone, Copy, EnumIter, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
enum Row {
    Step,
    Prompt,
    Cache,
    Fix,
    Followup,
    Graph,
    Start,
    Idle,
    Home,
    Chat,
    Changes,
    Typing,
    Agents,
    Tasks,
    Chain,
    Session,
    Again,
    /// Last, since the disk is busy long after it.
    Writing,
}

#[derive(Default)]
struct Options {
    /// Small sizes and one repeat, to try the benchmark itself.
    quick: bool,
    /// A Python that has AutoGen.
    peer: Option<PathBuf>,
}

impl Options {
    fn size(&self, full: usize, quick: usize) -> usize {
        if self.quick { quick } else { full }
    }

    fn repeats(&self, full: usize) -> usize {
        self.size(full, 1)
    }
}

impl Row {
    async fn measure(self, options: &Options) -> Vec<Figure> {
        match self {
            Self::Step => steps::between_calls(options).await,
            Self::Prompt => prompts::size().await,
            Self::Cache => prompts::extension().await,
            Self::Fix => prompts::small_fix().await,
            Self::Followup => prompts::follow_up().await,
            Self::Graph => graph::reading(options).await,
            Self::Writing => graph::writing(options).await,
            Self::Start => launch::start(options).await,
            Self::Idle => launch::idle(options).await,
            Self::Home => home::pages(options).await,
            Self::Chat => chat::opening(options).await,
            Self::Changes => changes::scrolling(options).await,
            Self::Typing => chat::typing(options).await,
            Self::Agents => scale::agents(options).await,
            Self::Tasks => scale::tasks(options).await,
            Self::Session => scale::session(options).await,
            Self::Chain => scale::chain(options).await,
            Self::Again => again::second_run(options).await,
        }
    }
}

#[tokio::main]
async fn main() -> ExitCode {
    if let Ok(case) = env::var(scale::CASE) {
        scale::run_case(&case).await;
        return ExitCode::SUCCESS;
    }
    let (mut options, mut rows) = (Options::default(), Vec::<Row>::new());
    for argument in env::args().skip(1) {
        if argument == "--quick" {
            options.quick = true;
        } else if let Some(python) = argument.strip_prefix("--python=") {
            options.peer = Some(python.into());
        } else if let Ok(row) = argument.parse() {
            rows.push(row);
        } else {
            let rows = Vec::from_iter(Row::iter().map(<&str>::from)).join(" ");
            eprintln!("There is no row {argument:?}. The rows: {rows}");
            return ExitCode::FAILURE;
        }
    }
    if rows.is_empty() {
        rows.extend(Row::iter());
    }

    let machine = system::describe();
    println!("{}", table::HEAD);
    for row in rows {
        for figure in row.measure(&options).await {
            println!("{}", figure.line(row.into()));
        }
    }
    println!("\n{machine}");
    if options.quick || cfg!(debug_assertions) {
        println!("These are trial figures: the sizes are small, or the build is not a release.");
    }
    ExitCode::SUCCESS
}
