//! What Linux says of the machine and of processes.

use std::{
    fs,
    path::{Path, PathBuf},
    thread,
};

/// The unit of the times in `/proc`.
const TICK_SECONDS: f64 = 0.01;

pub fn describe() -> String {
    let processor = field(Path::new("/proc/cpuinfo"), "model name");
    let processor = processor.as_deref().unwrap_or("an unnamed processor");
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let memory = bytes(Path::new("/proc/meminfo"), "MemTotal") / 1e9;
    let system = fs::read_to_string("/etc/os-release").unwrap_or_default();
    let system = system
        .lines()
        .find_map(|it| it.strip_prefix("PRETTY_NAME="));
    let system = system.unwrap_or("Linux").trim_matches('"');
    let load = fs::read_to_string("/proc/loadavg").expect("Linux");
    let load = load.split(' ').next().unwrap_or_default();
    format!(
        "{cores} cores of {processor}, {memory:.0} GB, {system}, software rendering. Load at the start: {load}."
    )
}

/// By how many bytes this process outgrows its present size while it does `work`.
pub async fn growth(work: impl Future<Output = ()>) -> f64 {
    let status = Path::new("/proc/self/status");
    fs::write("/proc/self/clear_refs", "5").expect("the peak can be reset");
    let before = bytes(status, "VmRSS");
    work.await;
    bytes(status, "VmHWM") - before
}

/// The processor time of this process, and that of the children that it has waited for.
pub fn processor_seconds() -> [f64; 2] {
    let stat = fs::read_to_string("/proc/self/stat").expect("Linux");
    let fields = Vec::from_iter(stat.rsplit_once(") ").expect("a name").1.split(' '));
    let ticks = |at: usize| fields[at].parse::<f64>().expect("a number");
    [11, 13].map(|user| (ticks(user) + ticks(user + 1)) * TICK_SECONDS)
}

/// A process group: an app with WebKit's processes.
pub struct Group(pub u32);

impl Group {
    /// A page that several processes share counts in part for each.
    pub fn proportional_bytes(&self) -> f64 {
        let size = |(folder, _): (PathBuf, _)| bytes(&folder.join("smaps_rollup"), "Pss");
        self.members().map(size).sum()
    }

    pub fn processor_seconds(&self) -> f64 {
        self.members().map(|(_, ticks)| ticks).sum::<u64>() as f64 * TICK_SECONDS
    }

    /// The folder of each, and the ticks that it has used.
    fn members(&self) -> impl Iterator<Item = (PathBuf, u64)> {
        let processes = fs::read_dir("/proc").expect("Linux").flatten();
        processes.filter_map(|process| {
            let stat = fs::read_to_string(process.path().join("stat")).ok()?;
            let fields = Vec::from_iter(stat.rsplit_once(") ")?.1.split(' '));
            let [group, user, system] = [2, 11, 12].map(|at| fields[at].parse::<u64>().ok());
            (group? == u64::from(self.0)).then_some((process.path(), user? + system?))
        })
    }
}

fn field(file: &Path, name: &str) -> Option<String> {
    let text = fs::read_to_string(file).ok()?;
    let mut fields = text.lines().filter_map(|line| line.split_once(':'));
    let (_, value) = fields.find(|(key, _)| key.trim() == name)?;
    Some(value.trim().to_owned())
}

fn bytes(file: &Path, name: &str) -> f64 {
    let kibibytes = field(file, name).and_then(|it| it.strip_suffix(" kB")?.parse::<f64>().ok());
    kibibytes.unwrap_or_else(|| panic!("no {name} in {}", file.display())) * 1024.0
}
