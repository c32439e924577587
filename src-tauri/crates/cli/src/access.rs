//! `convene allow`, and the question that a run puts when a command needs more than the sandbox gives.

use convene_engine::Engine;
use convene_protocol::{Error, Reach, Result, command::AccessSet};

use crate::{
    args::Allow,
    exit::Exit,
    folder_or_here,
    questions::{self, Reply},
    terminal::{ask, note, print},
    wording::{block, continued, say, words},
};

pub async fn allow(engine: &Engine, args: Allow) -> Result<Exit> {
    let folder = folder_or_here(args.dir.as_deref())?.display().to_string();
    let access = engine.access_set(AccessSet {
        folder: folder.clone(),
        reaches: args.reaches.into_iter().map(anchored).collect(),
        allowed: (!args.forget).then_some(!args.refuse),
    });
    let access = access.await?;
    let list = |heading, reaches: &[Reach]| {
        (!reaches.is_empty()).then(|| block(heading, reaches.iter().map(continued)))
    };
    let lists = [
        list(say!("access_allowed"), &access.allowed),
        list(say!("access_refused"), &access.refused),
    ];
    let lists = Vec::from_iter(lists.into_iter().flatten());
    note(&say!("folder", path = folder));
    print(&match lists.is_empty() {
        true => say!("access_none"),
        false => lists.join("\n"),
    })?;
    Ok(Exit::Success)
}

/// A path from the current directory is made a full one.
fn anchored(text: String) -> String {
    let is_path = ["/", "./", "../"].iter().any(|it| text.starts_with(it));
    let real = is_path.then(|| dunce::canonicalize(&text).ok()).flatten();
    real.map_or(text, |it| it.display().to_string())
}

/// `None` leaves the run waiting.
pub async fn question(error: &Error, wanted: &[Reach]) -> Option<bool> {
    note(&continued(&words().error(error)));
    if wanted == [Reach::unconfined()] {
        let reply = questions::propose(say!("ask_unconfined")).await;
        return matches!(reply, Reply::Yes).then_some(true);
    }
    loop {
        let line = ask(&say!("ask_access")).await;
        match Reply::of(line.clone()) {
            _ if line.is_empty() => return None,
            Reply::Yes => return Some(true),
            Reply::No => return Some(false),
            Reply::Message(_) => {}
        }
    }
}

/// The reaches as arguments for a shell.
pub fn arguments<'a>(reaches: impl IntoIterator<Item = &'a Reach>) -> String {
    let quoted = |reach: &Reach| {
        let is_plain = |c: char| c.is_alphanumeric() || "/.:_-".contains(c);
        match reach.as_str() {
            text if text.chars().all(is_plain) => text.to_owned(),
            text => format!("'{}'", text.replace('\'', r"'\''")),
        }
    };
    Vec::from_iter(reaches.into_iter().map(quoted)).join(" ")
}
