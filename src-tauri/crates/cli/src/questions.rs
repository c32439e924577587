//! What the user is asked on a terminal. An empty line never agrees to anything.

use convene_protocol::{Decision, Inquiry, PermissionRequest, Question};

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

impl Reply {
    pub fn of(line: String) -> Self {
        match line.to_lowercase().as_str() {
            "y" | "yes" | "ｙ" | "是" | "はい" => Self::Yes,
            "" | "n" | "no" | "ｎ" | "否" | "いいえ" => Self::No,
            _ => Self::Message(line),
        }
    }
}

pub async fn propose(question: String) -> Reply {
    Reply::of(ask(&question).await)
}

pub async fn permission(request: &PermissionRequest) -> Decision {
    note(&wording::request(request));
    let is_once = request.action.is_about_work();
    let key = match is_once {
        true => "ask_once",
        false => "ask_permission",
    };
    loop {
        match propose(say!(key)).await {
            Reply::Yes => return Decision::Once,
            Reply::No => return Decision::Deny,
            Reply::Message(_) if is_once => {}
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

pub async fn answers(inquiry: &Inquiry) -> Vec<String> {
    let mut answers = Vec::new();
    for question in &inquiry.questions {
        note(&wording::question(&inquiry.agent, question));
        let key = match (question.options.is_empty(), question.multiple) {
            (true, _) => "ask_answer",
            (false, false) => "ask_option",
            (false, true) => "ask_options",
        };
        let line = ask(&say!(key)).await;
        answers.push(chosen(question, &line).unwrap_or(line));
    }
    answers
}

/// The labels of the options whose numbers make up the line.
fn chosen(question: &Question, line: &str) -> Option<String> {
    let label = |number: &str| {
        let place = number.parse::<usize>().ok()?.checked_sub(1)?;
        Some(question.options.get(place)?.label.as_str())
    };
    let numbers = line
        .split([',', '，', '、', ' '])
        .filter(|number| !number.is_empty());
    let labels = numbers.map(label).collect::<Option<Vec<_>>>()?;
    (question.multiple || labels.len() == 1).then(|| labels.join(", "))
}
