//! `convene verify`: the proof of a change that anyone made.

use std::path::Path;

use convene_engine::Engine;
use convene_protocol::{Result, TeamSettings, Verification};
use serde_json::json;

use crate::{
    args::Verify,
    existing_folder,
    exit::Exit,
    interrupt::Interrupt,
    terminal,
    wording::{block, plain, say},
};

pub async fn verify(engine: &Engine, args: Verify, mut interrupt: Interrupt) -> Result<Exit> {
    let request = convene_engine::Verify {
        folder: existing_folder(args.dir.as_deref().unwrap_or(Path::new(".")))?,
        base: args.base.unwrap_or_else(|| "HEAD".to_owned()),
        changes_tests: args.changes_tests,
        settings: TeamSettings {
            checks: args.check,
            setup: args.setup,
            ..TeamSettings::default()
        },
    };
    let Some(found) = interrupt.unless(engine.verify(request)).await else {
        terminal::note(&say!("verify_stopped"));
        return Ok(Exit::Waiting);
    };
    let found = found?;
    terminal::print(&match args.json {
        true => object(&found),
        false => page(&found),
    })?;
    Ok(Exit::of_verdict(found.verdict()))
}

fn page(found: &Verification) -> String {
    let mut parts = vec![plain().judgement(found.verdict(), &found.proof, &found.checks)];
    if !found.files.is_empty() {
        let files = found.files.iter().map(|file| plain().file(file));
        parts.push(block(say!("changes"), files));
    }
    parts.join("\n")
}

fn object(found: &Verification) -> String {
    let object = json!({
        "verdict": found.verdict(),
        "summary": plain().summary(found.verdict(), &found.proof),
        "evidence": { "files": found.files, "checks": found.checks, "proof": found.proof },
        "base_tree": found.base_tree,
        "head_tree": found.head_tree,
    });
    object.to_string()
}
