//! Finds out whether a change's checks could have failed. It needs no team and no model.
//!
//! [`Prover::prove`] runs the checks on the change, then with the old tests, then without the
//! change, and then on mutants of it. `docs/proof.md` says what each step shows.

pub mod blind;
mod change;
mod cross;
pub mod executor;
pub mod mutants;
mod prove;
mod prover;
pub mod report;
pub mod source;
mod syntax;
mod test_data;

pub use change::with_tests_of;
pub use prove::{Answer, Question};
pub use prover::{Baseline, Memory, Prover};
