//! Tells each case as it is found, and each attempt as it begins and ends.

use convene_protocol::{Eval, EvalState};

use super::report;
use crate::{
    terminal::note,
    wording::{block, say, text},
};

/// What has been told.
pub struct Progress {
    cases: usize,
    rejected: u32,
    attempts: usize,
    state: Option<EvalState>,
}

impl Progress {
    /// Names the project, and every command that will be run on it.
    pub fn begin(eval: &Eval) -> Self {
        let setup = eval.setup.iter().map(|it| say!("setup", command = it));
        let checks = eval.checks.iter().map(|it| say!("check", command = it));
        note(&block(
            say!("folder", path = eval.folder),
            setup.chain(checks),
        ));
        Self {
            cases: 0,
            rejected: eval.search.rejected,
            attempts: eval.cases.iter().map(|it| it.attempts.len()).sum(),
            state: None,
        }
    }

    pub fn tell(&mut self, eval: &Eval) {
        let is_new = self.state.replace(eval.state.clone()).as_ref() != Some(&eval.state);
        if is_new && eval.state == EvalState::Searching {
            note(&text!("eval-cli.searching"));
        }
        for case in eval.cases.iter().skip(self.cases) {
            note(&format!("  {}", report::case(case)));
        }
        self.cases = eval.cases.len();
        if std::mem::replace(&mut self.rejected, eval.search.rejected) < eval.search.rejected {
            note(&format!("  {}", report::searched(eval)));
        }

        let attempts = eval.cases.iter().flat_map(|case| {
            let attempts = case.attempts.iter().zip(&eval.entrants);
            attempts.map(move |(attempt, entrant)| (case, entrant, attempt))
        });
        for (case, entrant, attempt) in attempts.skip(self.attempts) {
            note(&format!(
                "{} {}",
                case.short_commit(),
                report::attempt(entrant, attempt)
            ));
            self.attempts += 1;
        }
        if let EvalState::Working { case, entrant } = eval.state
            && let Some(entrant) = eval.entrants.get(entrant as usize).filter(|_| is_new)
        {
            note(&text!(
                "eval.working",
                name = report::name(entrant),
                number = case + 1,
                total = eval.cases.len()
            ));
        }
    }
}
