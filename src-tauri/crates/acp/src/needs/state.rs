//! Where each program keeps its own files, and which of the user's it gets.
//!
//! It has a folder of its own in the place of each, so it can neither read the user's other sessions nor
//! leave anything for them to run. The sign-in is the user's own file, since a renewed token voids the old one.

use std::path::{Path, PathBuf};

use convene_process::Program;
use convene_workspace::State::{self, File, Folder, Private, ReadOnly, Writable};

use crate::{preset::Kind, variables::assigned};

type Entries = &'static [(&'static str, State)];

const CLAUDE_CODE: Entries = &[
    (".credentials.json", Writable),
    ("settings.json", File("{}")),
    ("agents", Folder),
    ("commands", Folder),
    ("hooks", Folder),
    ("output-styles", Folder),
    ("plugins", Folder),
    ("rules", Folder),
    ("skills", Folder),
];
const CODEX: Entries = &[
    ("auth.json", Writable),
    (".credentials.json", Writable),
    ("config.toml", File("")),
    (".env", File("")),
    ("hooks.json", File("{}")),
    ("agents", Folder),
    ("hooks", Folder),
    ("plugins", Folder),
    ("prompts", Folder),
    ("rules", Folder),
    ("skills", Folder),
];
const GEMINI: Entries = &[
    ("oauth_creds.json", Writable),
    ("gemini-credentials.json", Writable),
    ("google_accounts.json", Writable),
    ("mcp-oauth-tokens.json", Writable),
    ("settings.json", File("{}")),
    (".env", File("")),
    ("agents", Folder),
    ("commands", Folder),
    ("extensions", Folder),
    ("hooks", Folder),
    ("policies", Folder),
    ("skills", Folder),
];
const OPENCODE_SETTINGS: Entries = &[
    ("opencode.json", File(OPENCODE_BLANK)),
    ("opencode.jsonc", File(OPENCODE_BLANK)),
    ("config.json", File(OPENCODE_BLANK)),
    ("package.json", ReadOnly),
    ("node_modules", ReadOnly),
    ("agent", Folder),
    ("agents", Folder),
    ("command", Folder),
    ("commands", Folder),
    ("plugin", Folder),
    ("plugins", Folder),
    ("prompts", Folder),
    ("skill", Folder),
    ("skills", Folder),
    ("tool", Folder),
    ("tools", Folder),
];
const OPENCODE_BLANK: &str = r#"{"$schema": "https://opencode.ai/config.json"}"#;
const OPENCODE_DATA: Entries = &[("auth.json", Writable), ("mcp-auth.json", Writable)];
/// The instructions, profiles and scripts that settings refer to.
const BESIDE_SETTINGS: [&str; 8] = ["js", "md", "mjs", "py", "sh", "toml", "ts", "txt"];

pub fn of(kind: Kind, program: &Program, home: &Path) -> Vec<(PathBuf, State)> {
    let moved = |variable| {
        assigned(program, variable)
            .map(PathBuf::from)
            .filter(|it| it.is_absolute())
    };
    let place = |variable, usual: &str| moved(variable).unwrap_or_else(|| home.join(usual));
    let mut state = vec![(home.join(".agents"), Folder)];
    match kind {
        Kind::ClaudeCode => {
            state.extend(folder(place("CLAUDE_CONFIG_DIR", ".claude"), CLAUDE_CODE));
            state.push((
                place("CLAUDE_CONFIG_DIR", "").join(".claude.json"),
                File("{}"),
            ));
        }
        Kind::Codex => state.extend(folder(place("CODEX_HOME", ".codex"), CODEX)),
        Kind::Gemini => state.extend(folder(place("GEMINI_CLI_HOME", "").join(".gemini"), GEMINI)),
        Kind::OpenCode => {
            let own = |variable, usual| place(variable, usual).join("opencode");
            state.extend(folder(own("XDG_CONFIG_HOME", ".config"), OPENCODE_SETTINGS));
            state.extend(folder(own("XDG_DATA_HOME", ".local/share"), OPENCODE_DATA));
            state.extend(folder(
                own("XDG_STATE_HOME", ".local/state"),
                &[("model.json", ReadOnly)],
            ));
            let named = ["OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR"]
                .into_iter()
                .filter_map(moved);
            state.extend(named.map(|it| (it, ReadOnly)));
        }
    }
    state
}

/// Another program gets the files at the top of the folders that are named after it.
pub fn of_other(word: &str, home: &Path) -> Vec<(PathBuf, State)> {
    let name = word.rsplit('/').next().unwrap_or(word);
    let name = name.split(['-', '_', '.', '@']).next().unwrap_or(name);
    let places = [".", ".config/", ".local/share/"].map(|it| home.join(format!("{it}{name}")));
    let mut state = Vec::new();
    for place in places
        .into_iter()
        .filter(|it| !name.is_empty() && it.is_dir())
    {
        for file in files(&place) {
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            let is_sign_in = ["auth", "cred", "token"].iter().any(|it| name.contains(it));
            state.push((file.clone(), if is_sign_in { Writable } else { ReadOnly }));
        }
        state.push((place, Private));
    }
    state
}

fn folder(place: PathBuf, entries: Entries) -> Vec<(PathBuf, State)> {
    let mut state = Vec::from_iter(
        entries
            .iter()
            .map(|(name, state)| (place.join(name), *state)),
    );
    for file in files(&place) {
        let is_wanted = file
            .extension()
            .is_some_and(|it| BESIDE_SETTINGS.iter().any(|end| it == *end));
        if is_wanted && state.iter().all(|it| it.0 != file) {
            state.push((file, ReadOnly));
        }
    }
    state.push((place, Private));
    state
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut files = Vec::from_iter(entries.map(|it| it.path()).filter(|it| it.is_file()));
    files.sort();
    files
}
