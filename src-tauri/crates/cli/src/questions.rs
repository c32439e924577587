//! What the user is asked on a terminal. An empty line never agrees to anything.

use convene_protocol::{Decision, PermissionRequest};

use crate::{
    terminal::{ask, note},
    wording::{self, say},
};

pub enum Reply {
    Yes,
    No,
    /// Anything else is for the team.
    Message(String),
}

pub async fn propose(question: String) -> Reply {
    let line = ask(&question).await;
    match line.to_lowercase().as_str() {
        "y" | "yes" | "ｙ" | "是" | "はい" => Reply::Yes,
        "" | "n" | "no" | "ｎ" | "否" | "いいえ" => Reply::No,
        _ => Reply::Message(line),
    }
}

pub async fn permission(request: &PermissionRequest) -> Decision {
    note(&wording::request(request));
    loop {
        match propose(say!("ask_permission")).await {
            Reply::Yes => return Decision::Once,
            Reply::No => return Decision::Deny,
            Reply::Message(letter) if letter.eq_ignore_ascii_case("r") => return Decision::ForRun,
            Reply::Message(letter) if letter.eq_ignore_ascii_case("a") => return Decision::ForTeam,
            Reply::Message(_) => {}
        }
    }
}

/// A budget above what is spent, or `None` to leave the run waiting.
pub async fn budget(spent: u64) -> Option<u64> {
    loop {
        let line = ask(&say!("ask_budget", spent = spent)).await;
        match line.replace([',', '_', ' '], "").parse() {
            Ok(budget) if budget > spent => return Some(budget),
            _ if line.is_empty() => return None,
            _ => {}
        }
    }
}
