//! The brief for the turn that ends a run.

use crate::{
    Run, acceptance,
    brief::{Brief, progress},
    proof,
};

const SUMMARY: &str = "Sum up for the user in a few lines: what was done and what was not, your assumptions, \
and the risks. The app's verdicts are the facts; never call done what it did not accept. Nothing is in the \
user's folder until they apply the result.";

pub fn brief(brief: &mut Brief, run: &Run) {
    progress(brief, run);
    proof::brief::result(brief, run);
    acceptance::brief::outcome(brief, run);
    brief.section("Now", SUMMARY);
}
