//! Holds the keys in the front end's source against the English words.

use std::{collections::BTreeSet, fs, path::Path};

use convene_protocol::{
    Access, ChangeKind, Decision, Effort, Language, Network, Outcome, Phase, ProviderKind,
    PullChecks, PullState, ReportStatus, Role, Sandbox, SearchService, Severity, TaskActivity,
    TaskState, Template, Theme, TurnKind,
};
use strum::IntoEnumIterator;

const NAMESPACES: [&str; 18] = [
    "agents",
    "changes",
    "chat",
    "common",
    "eval",
    "needs",
    "palette",
    "plan",
    "projects",
    "reports",
    "runs",
    "search",
    "settings",
    "ship",
    "start",
    "teams",
    "turns",
    "workspace",
];

fn is_of_the_window(key: &str) -> bool {
    key.split_once('.')
        .is_some_and(|(namespace, _)| NAMESPACES.contains(&namespace))
}

fn source(path: &Path) -> String {
    if path.is_file() {
        return fs::read_to_string(path).expect("the source is UTF-8");
    }
    let entries = fs::read_dir(path).expect("the front end is in the repository");
    entries
        .map(|entry| source(&entry.expect("its files can be listed").path()))
        .collect()
}

fn front_end() -> String {
    source(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../ui/src"))
}

/// What follows a prefix, which is a literal that ends in `_`.
fn variants(prefix: &str) -> Vec<&'static str> {
    fn all<T: IntoEnumIterator + Into<&'static str>>() -> Vec<&'static str> {
        T::iter().map(Into::into).collect()
    }
    match prefix {
        "agents.access_" => all::<Access>(),
        "agents.duty_" | "agents.role_" => all::<Role>(),
        "agents.effort_" => all::<Effort>(),
        "changes.kind_" => all::<ChangeKind>(),
        "chat.decision_" => all::<Decision>(),
        "turns.doing_" | "turns.name_" => all::<TurnKind>(),
        "reports.said_" => all::<ReportStatus>(),
        "reports.severity_" => all::<Severity>(),
        "settings.kind_" => {
            let offered = ProviderKind::iter().filter(|kind| *kind != ProviderKind::Sample);
            offered.map(Into::into).collect()
        }
        "settings.language_" => all::<Language>(),
        "settings.sandbox_" => all::<Sandbox>(),
        "settings.service_" => all::<SearchService>(),
        "settings.theme_" => all::<Theme>(),
        "ship.checks_" => all::<PullChecks>(),
        "ship.state_" => all::<PullState>(),
        "teams.activity_" => all::<TaskActivity>(),
        "teams.network_" => all::<Network>(),
        "teams.outcome_" => all::<Outcome>(),
        "teams.phase_" => all::<Phase>(),
        "teams.state_" => all::<TaskState>(),
        "teams.template_" => all::<Template>(),
        _ => panic!("name the enum whose variants follow {prefix}"),
    }
}

/// Each `t!` in the source: its key, and the names of its arguments.
fn calls(source: &str) -> Vec<(&str, BTreeSet<&str>)> {
    let starts = source.match_indices("t!(");
    let ours = starts.filter(|(at, _)| !source[..*at].ends_with(char::is_alphabetic));
    ours.map(|(at, _)| {
        let (_, call) = source[at..].split_once('"').expect("a key is a literal");
        let (key, rest) = call.split_once('"').expect("a literal ends");
        let mut names = BTreeSet::new();
        let mut depth = 1;
        for (at, c) in rest.char_indices() {
            match c {
                '(' => depth += 1,
                ')' if depth == 1 => break,
                ')' => depth -= 1,
                ',' if depth == 1 => names.extend(
                    rest[at + 1..]
                        .split_whitespace()
                        .next()
                        .filter(|name| !name.starts_with(')')),
                ),
                _ => {}
            }
        }
        (key, names)
    })
    .collect()
}

#[test]
fn the_window_uses_exactly_the_keys_of_its_namespaces() {
    let source = front_end();
    let mut used: BTreeSet<_> = calls(&source)
        .into_iter()
        .map(|call| call.0.to_owned())
        .collect();
    let prefixes = source
        .split('"')
        .filter(|text| text.ends_with('_') && is_of_the_window(text));
    for prefix in prefixes {
        used.extend(
            variants(prefix)
                .iter()
                .map(|variant| format!("{prefix}{variant}")),
        );
    }

    for (key, _) in convene_protocol::SETTINGS {
        let hint = format!("teams.{key}_hint");
        let is_there = convene_translations::words(Language::En)
            .get(&hint)
            .is_some();
        used.extend(
            [format!("teams.{key}")]
                .into_iter()
                .chain(is_there.then_some(hint)),
        );
    }
    // The command line's.
    used.extend(TurnKind::iter().map(|kind| format!("turns.line_{}", <&str>::from(kind))));

    let keys = convene_translations::words(Language::En)
        .entries()
        .map(|(key, _)| key);
    let worded = keys.filter(|key| is_of_the_window(key) && !key.ends_with("_one"));
    let worded: BTreeSet<_> = worded.map(str::to_owned).collect();

    let missing: Vec<_> = used.difference(&worded).collect();
    assert!(missing.is_empty(), "no words for {missing:?}");
    let unused: Vec<_> = worded.difference(&used).collect();
    assert!(unused.is_empty(), "nothing shows {unused:?}");
}

#[test]
fn each_text_is_given_the_arguments_that_it_names() {
    for (key, given) in calls(&front_end()) {
        let text = convene_translations::words(Language::En).text(key);
        let parts = text.split('{').skip(1);
        let named: BTreeSet<_> = parts
            .filter_map(|part| Some(part.split_once('}')?.0))
            .collect();
        assert_eq!(given, named, "{key}");
    }
}
