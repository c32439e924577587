//! The rules of an evaluation: who takes part, what makes a case, what comes next and what the
//! results show. Nothing here does I/O. `docs/eval.md` describes them.

mod entrant;
mod hidden_tests;
mod record;
mod remote;
mod score;
pub mod statistics;

pub use entrant::{Entrant, entrants};
pub use hidden_tests::{CheckRun, HiddenTests};
pub use record::{Allowance, Case, EvalProject, Halts, Place, Record, Spent};
pub use remote::serves;
