//! A disk that really fills up: a small tmpfs, in a namespace that only the test's programs share.

use std::{
    fs::{self, File},
    io::{self, ErrorKind},
    os::unix::fs::symlink,
    path::{Path, PathBuf},
    process::Stdio,
    sync::{Arc, OnceLock},
};

use crate::{
    project::{Ending, Project, RESUME, RUN, Request, undisturbed},
    record::Record,
    seeded::assert_paid_once,
    support::{
        process::{Ended, Process},
        stage::{Stage, program},
    },
};

const NO_SPACE: &str = "No space left on device";

struct SmallDisk {
    /// Keeps the namespace alive.
    keeper: Process,
}

impl SmallDisk {
    /// What `folder` holds is moved onto the disk.
    async fn mount(stage: &Stage, folder: &Path) -> Self {
        const MOUNT: &str = r#"mkdir -p "$1" && cd "$1" && mount -t tmpfs -o size=24m small "$1" &&
            cp -R . "$1" && echo mounted && read -r _"#;
        let mut command = stage.command("unshare");
        command.args(["-Urm", "sh", "-c", MOUNT, "sh"]).arg(folder);
        let mut keeper = Process::start(command.stdin(Stdio::piped()));
        keeper.stdout.until("mounted").await;
        Self { keeper }
    }

    /// Where the test finds what the program sees at `path`.
    fn outside(&self, path: &Path) -> PathBuf {
        format!("/proc/{}/root{}", self.keeper.id(), path.display()).into()
    }

    async fn convene(&self, stage: &Stage, arguments: &[&str]) -> Ended {
        let mut command = stage.command("nsenter");
        command
            .args(["-U", "-m", "--preserve-credentials", "-t"])
            .arg(self.keeper.id().to_string())
            .args(["env", "-C"])
            .args([&stage.project, &program("convene")])
            .args(arguments);
        Process::start(&mut command).end().await
    }
}

fn fill(ballast: &Path) {
    let mut file = File::create(ballast).expect("a file on the small disk");
    let mut zeros = io::Read::take(io::repeat(0), 32 << 20);
    let error = io::copy(&mut zeros, &mut file).expect_err("the disk is smaller");
    assert_eq!(error.kind(), ErrorKind::StorageFull);
}

/// Fills the disk under `folder` just before the model answers at this step of this turn. The run
/// must pause with `cause`, stay paused while the disk is full, and then end as it would have.
async fn pauses_and_goes_on(folder: &str, (turn, step): (&'static str, usize), cause: &str) {
    let ballast = Arc::new(OnceLock::<PathBuf>::new());
    let mut unfilled = Some(ballast.clone());
    let project = Project::with(move |request: &Request| {
        let is_now = request.turn.contains(turn) && request.step == step;
        if let Some(ballast) = unfilled.take_if(|_| is_now) {
            fill(ballast.get().expect("the disk is mounted"));
        }
    })
    .await;
    let stage = &project.stage;
    let folder = stage.project.join(folder);
    fs::create_dir_all(&folder).expect("a folder");
    let folder = dunce::canonicalize(&folder).expect("it exists");
    if folder.ends_with("data") {
        // Otherwise the copies would race the database for the last bytes.
        fs::create_dir(stage.path("copies")).expect("a folder");
        symlink(stage.path("copies"), folder.join("projects")).expect("a link");
    }
    let disk = SmallDisk::mount(stage, &folder).await;
    let ballast = ballast.get_or_init(|| disk.outside(&folder).join("ballast"));

    disk.convene(stage, RUN).await.exits(1).tells(cause);
    disk.convene(stage, RESUME).await.exits(1);
    fs::remove_file(ballast).expect("the disk was filled");
    let run = disk.convene(stage, RESUME).await.exits(0).json();

    let (ending, _) = undisturbed().await;
    assert_eq!(Ending::read(&disk.outside(&stage.project), run), ending);
    let record = Record::read(&disk.outside(&stage.path("data")));
    assert_paid_once(&project.requests.borrow(), &record, 2, 0);
}

#[tokio::test]
async fn when_the_database_cannot_grow() {
    for moment in [("steer", 0), ("execute C", 0), ("summary", 0)] {
        pauses_and_goes_on("../data", moment, "disk is full").await;
    }
}

#[tokio::test]
async fn when_a_copy_of_the_project_cannot_be_made() {
    pauses_and_goes_on("../data/projects", ("merge", 0), NO_SPACE).await;
}

/// D works alone, so nothing else frees space or meets the full disk first.
#[tokio::test]
async fn when_a_command_cannot_start_or_its_work_cannot_be_committed() {
    for step in [0, 1] {
        pauses_and_goes_on("../data/projects", ("execute D", step), NO_SPACE).await;
    }
}

#[tokio::test]
async fn when_a_tool_or_a_command_cannot_write() {
    for moment in [("fix C", 0), ("fix B", 1)] {
        pauses_and_goes_on("../data/projects", moment, NO_SPACE).await;
    }
}

#[tokio::test]
async fn when_the_result_does_not_fit_into_the_users_folder() {
    pauses_and_goes_on(".", ("summary", 0), NO_SPACE).await;
}
