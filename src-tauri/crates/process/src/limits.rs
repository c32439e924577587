//! Ends a command that would take the machine's memory, processes or disk.
//!
//! The system's own limits do not fit: they count address space, which runtimes reserve by the
//! terabyte, and all of a user's processes. So the command is looked at twice a second.

use std::{
    collections::{HashMap, HashSet},
    fs,
    path::{Path, PathBuf},
    sync::LazyLock,
    time::{Duration, SystemTime},
};

use convene_protocol::{Exit, Resource};
use tokio::task::spawn_blocking;

const PAUSE: Duration = Duration::from_millis(500);
const MEGABYTE: u64 = 1 << 20;
/// With less room than this, the disk was full before the command began.
const LEAST_ROOM: u64 = 4 * MEGABYTE;
/// Files' times come from a clock that lags.
const CLOCK_SLACK: Duration = Duration::from_millis(20);
/// In a sandbox, files in these take up memory.
const IN_MEMORY: [&str; 3] = ["dev", "run", "var/tmp"];

/// What one command may use, with all that it starts. Memory and processes are counted on Linux only.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub memory_bytes: u64,
    pub processes: u32,
    /// It gets no more than nine tenths of the room that is left, either.
    pub disk_bytes: u64,
}

impl Default for Limits {
    fn default() -> Self {
        static MEMORY: LazyLock<Option<u64>> =
            LazyLock::new(|| sum("/proc/meminfo", &["MemTotal:"]));
        Self {
            memory_bytes: MEMORY.map_or(u64::MAX, |all| all / 5 * 4),
            processes: 4_096,
            disk_bytes: 100 << 30,
        }
    }
}

#[derive(Clone)]
pub struct Watchdog {
    limits: Limits,
    /// Where the command writes.
    folder: PathBuf,
    room_at_start: u64,
    pub started: SystemTime,
}

impl Watchdog {
    pub fn new(mut limits: Limits, folder: &Path) -> Self {
        let room_at_start = room(folder).unwrap_or_default();
        limits.disk_bytes = limits.disk_bytes.min(room_at_start / 10 * 9);
        Self {
            limits,
            folder: folder.to_owned(),
            room_at_start,
            started: SystemTime::now() - CLOCK_SLACK,
        }
    }

    /// Returns once the processes from `root` down use too much, and so never without a watchdog.
    pub(crate) async fn overrun(own: Option<&Self>, root: Option<u32>, is_sandboxed: bool) -> Exit {
        let Some((own, root)) = own.zip(root) else {
            return std::future::pending().await;
        };
        loop {
            tokio::time::sleep(PAUSE).await;
            let own = own.clone();
            let look = move || {
                own.look_at_processes(root, is_sandboxed)
                    .or_else(|| own.look_at_disk())
            };
            if let Ok(Some(exit)) = spawn_blocking(look).await {
                return exit;
            }
        }
    }

    pub(crate) async fn disk_overrun(&self) -> Option<Exit> {
        let own = self.clone();
        spawn_blocking(move || own.look_at_disk()).await.ok()?
    }

    /// Files are counted only once the room has gone, and may then turn out to be someone else's.
    fn look_at_disk(&self) -> Option<Exit> {
        let most = self.limits.disk_bytes;
        let gone = self.room_at_start.saturating_sub(room(&self.folder)?);
        let written = || {
            written_since(&self.folder, self.started)
                .map(|it| it.1)
                .sum::<u64>()
        };
        (most >= LEAST_ROOM && gone > most && written() > most / 2)
            .then(|| over(Resource::Disk, most / MEGABYTE))
    }

    fn look_at_processes(&self, root: u32, is_sandboxed: bool) -> Option<Exit> {
        let Limits {
            memory_bytes,
            processes,
            ..
        } = self.limits;
        let family = family(root);
        if family.len() > processes as usize {
            return Some(over(Resource::Processes, processes.into()));
        }
        let in_files = family
            .iter()
            .filter(|_| is_sandboxed)
            .find_map(|it| files_in_memory(*it))
            .unwrap_or(0);
        let used = |file: &str, fields: &[&str]| {
            let each = family
                .iter()
                .filter_map(|id| sum(format!("/proc/{id}/{file}"), fields));
            in_files + each.sum::<u64>()
        };
        // The quick count takes a page that forks share once for each.
        let is_over = used("status", &["RssAnon:", "RssShmem:", "VmSwap:"]) > memory_bytes
            && used("smaps_rollup", &["Pss_Anon:", "Pss_Shmem:", "SwapPss:"]) > memory_bytes;
        is_over.then(|| over(Resource::Memory, memory_bytes / MEGABYTE))
    }
}

/// The files beneath `folder` that were made or changed since then, each with its size.
pub fn written_since(
    folder: &Path,
    then: SystemTime,
) -> impl Iterator<Item = (PathBuf, u64)> + use<> {
    let entries = walkdir::WalkDir::new(folder).into_iter().flatten();
    entries.filter_map(move |entry| {
        let file = entry.metadata().ok().filter(|it| it.is_file())?;
        let latest = file.modified().ok().max(file.created().ok())?;
        (latest >= then).then(|| (entry.into_path(), file.len()))
    })
}

fn over(resource: Resource, most: u64) -> Exit {
    let most = most.try_into().unwrap_or(u32::MAX);
    Exit::OverLimit { resource, most }
}

fn room(folder: &Path) -> Option<u64> {
    let room = fs4::available_space(folder);
    room.inspect_err(|error| tracing::debug!(%error, ?folder, "its room is not known"))
        .ok()
}

/// The processes of `root`'s session and all that descend from them, the eldest first.
pub(crate) fn family(root: u32) -> Vec<u32> {
    let (mut family, mut children) = (Vec::new(), HashMap::<u32, Vec<u32>>::new());
    for entry in fs::read_dir("/proc").into_iter().flatten().flatten() {
        let Some(id) = entry.file_name().to_str().and_then(|it| it.parse().ok()) else {
            continue;
        };
        // It may have ended meanwhile.
        let stat = fs::read(entry.path().join("stat")).unwrap_or_default();
        let stat = String::from_utf8_lossy(&stat);
        let fields = stat
            .rsplit_once(')')
            .unwrap_or_default()
            .1
            .split_whitespace();
        let numbers = Vec::from_iter(
            fields
                .skip(1)
                .take(3)
                .filter_map(|it| it.parse::<u32>().ok()),
        );
        if let [parent, _group, session] = numbers[..] {
            children.entry(parent).or_default().push(id);
            family.extend((session == root).then_some(id));
        }
    }
    let (mut known, mut next) = (HashSet::<u32>::from_iter(family.clone()), 0);
    while let Some(parent) = family.get(next) {
        let below = children.remove(parent).unwrap_or_default();
        family.extend(below.into_iter().filter(|id| known.insert(*id)));
        next += 1;
    }
    family
}

/// Those of the sandbox that this process is in, if it is in one.
fn files_in_memory(process: u32) -> Option<u64> {
    let root = PathBuf::from(format!("/proc/{process}/root"));
    // A sandbox has a `/proc` of its own, in which we have no place.
    if !root.join("proc/1").exists() || root.join("proc/self").exists() {
        return None;
    }
    let used = |folder| {
        let folder = Some(root.join(folder)).filter(|it| !it.is_symlink())?;
        let disk = fs4::statvfs(folder).ok()?;
        Some(disk.total_space().saturating_sub(disk.free_space()))
    };
    Some(IN_MEMORY.into_iter().filter_map(used).sum())
}

/// The sum in bytes of lines such as `MemTotal: 16 kB`.
fn sum(file: impl AsRef<Path>, fields: &[&str]) -> Option<u64> {
    let text = fs::read(file).ok()?;
    let kilobytes = |line: &str| {
        let mut words = line.split_whitespace();
        fields
            .contains(&words.next()?)
            .then(|| words.next()?.parse::<u64>().ok())?
    };
    Some(
        String::from_utf8_lossy(&text)
            .lines()
            .filter_map(kilobytes)
            .sum::<u64>()
            << 10,
    )
}
