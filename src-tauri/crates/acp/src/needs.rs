//! What a program needs in the sandbox: its sign-in, its settings and its provider.

mod state;

use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use convene_process::{Program, find_program, hosts_in, user_env};
use convene_protocol::{PRESETS, Reach};
use convene_workspace::{Confinement, Needs, Owner, State};
use regex::Regex;

use crate::{
    Setting,
    preset::{self, Kind, Preset},
    variables::assigned,
};

/// The most that is read of a script or a settings file.
const MAX_BYTES: u64 = 1 << 20;
/// Where the well-known ones report their use and look for updates.
const IGNORED_HOSTS: [&str; 6] = [
    "ab.chatgpt.com",
    "browser-intake-us5-datadoghq.com",
    "downloads.claude.ai",
    "http-intake.logs.us5.datadoghq.com",
    "play.googleapis.com",
    "o33249.ingest.us.sentry.io",
];

/// They look here for plugins and helpers, and commands may need these too.
const SHARED_HOSTS: [&str; 4] = [
    "api.github.com",
    "codeload.github.com",
    "github.com",
    "raw.githubusercontent.com",
];

/// A setting such as `base_url = "https://…"`, in JSON, TOML or a script.
static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?i)(?:url|endpoint|api|base|host)["']?\s*[:=]\s*["']?https?://[^\s"']+"#)
        .expect("a valid pattern")
});

/// `name` says which processes have the same home folder.
pub async fn of(program: &Program, setting: &Setting, name: String) -> Needs {
    let first = program.command.iter().find(|it| !preset::is_prelude(it));
    let file = find_program(first.map_or("", String::as_str)).await;
    let text = [
        program.command.join(" "),
        file.as_deref().and_then(script).unwrap_or_default(),
    ]
    .join("\n");
    let presets = match preset::started_by(&program.command) {
        Some(preset) => vec![preset],
        None => Vec::from_iter(preset::ALL.iter().filter(|it| it.is_mentioned_in(&text))),
    };
    let own_home =
        assigned(program, "HOME").filter(|it| Some(it) != user_env::var("HOME").as_ref());
    let home = own_home.map(PathBuf::from).or(setting.user_home.clone());
    let state = match (&home, &presets[..]) {
        (None, _) => Vec::new(),
        (Some(home), []) => state::of_other(first.map_or("", String::as_str), home),
        (Some(home), presets) => (presets
            .iter()
            .flat_map(|it| state::of(it.kind, program, home)))
        .collect(),
    };

    let is_settings = |it: &&(PathBuf, State)| matches!(it.1, State::File(_) | State::ReadOnly);
    let settings = state.iter().filter(is_settings).map(|it| &it.0);
    let settings = settings.filter(|it| it.extension().is_none_or(|it| it != "md"));
    let given = program.variables.values().cloned();
    let texts = Vec::from_iter(
        settings
            .filter_map(|it| read(it))
            .chain(given)
            .chain([text]),
    );
    let addresses = texts.iter().flat_map(|it| ADDRESS.find_iter(it));
    let mut hosts = Vec::from_iter(addresses.flat_map(|it| hosts_in(it.as_str())));
    hosts.extend(program.command.iter().flat_map(|it| hosts_in(it)));
    hosts.extend(providers(program, &presets));
    hosts.sort();
    hosts.dedup();
    Needs {
        owner: Owner::Session(name),
        home,
        state,
        hosts,
        ignored_hosts: IGNORED_HOSTS
            .iter()
            .filter_map(|it| Reach::parse(it))
            .collect(),
    }
}

/// [`Confinement::take_missed`], without what the program has only tried on its own account.
pub async fn missed(confinement: Option<&Confinement>, output: &str) -> Vec<Reach> {
    let Some(confinement) = confinement else {
        return Vec::new();
    };
    let mut missed = confinement.take_missed(output).await;
    let is_its_own = |host: &str| SHARED_HOSTS.contains(&host) && !output.contains(host);
    missed.retain(|it| !it.host().is_some_and(|(host, _)| is_its_own(host)));
    missed
}

/// The usual ones, and those that the user's variables name. OpenCode and unknown programs may use any.
fn providers(program: &Program, presets: &[&Preset]) -> Vec<Reach> {
    let takes_any = presets.is_empty() || presets.iter().any(|it| it.kind == Kind::OpenCode);
    let is_used = |preset: &&Preset| takes_any || presets.iter().any(|it| it.kind == preset.kind);
    let used = Vec::from_iter(preset::ALL.iter().filter(is_used));
    let known = used.iter().flat_map(|it| it.hosts).copied();
    let others = PRESETS.iter().filter(|_| takes_any).map(|it| it.base_url);
    let mut hosts = Vec::from_iter(known.chain(others).filter_map(Reach::parse));
    hosts.retain(|it| it.local_port().is_none());
    for (name, value) in user_env::vars_os() {
        let name = name.to_string_lossy();
        let mut prefixes = used.iter().flat_map(|it| it.variable_prefixes);
        if prefixes.any(|it| name.starts_with(it))
            || program.inherited.iter().any(|it| it.trim() == name)
        {
            hosts.extend(hosts_in(&value.to_string_lossy()));
        }
    }
    hosts
}

/// The real path of a program, with its text if it is a script for a shell.
fn script(file: &Path) -> Option<String> {
    let real = dunce::canonicalize(file).ok()?;
    let mut start = [0; 32];
    let length = File::open(&real).ok()?.read(&mut start).ok()?;
    let start = String::from_utf8_lossy(&start[..length]);
    let is_script = start.starts_with("#!") && start.lines().next()?.contains("sh");
    let text = is_script.then(|| read(&real)).flatten().unwrap_or_default();
    Some(format!("{}\n{text}", real.display()))
}

fn read(file: &Path) -> Option<String> {
    let mut text = String::new();
    let file = File::open(file).ok()?;
    file.take(MAX_BYTES).read_to_string(&mut text).ok()?;
    Some(text)
}
