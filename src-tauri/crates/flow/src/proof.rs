//! What the checks show about the combined result, and the controller's one repair of it.

use convene_protocol::{ChangedTest, CheckResult, Proof};

pub(crate) mod brief;
pub(crate) mod repair;
mod rules;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct FinalChecks {
    /// `None` until they have run.
    pub results: Option<Vec<CheckResult>>,
    pub proof: Option<Proof>,
    /// The controller has had its one go at repairing the combined result.
    pub repaired: bool,
}

pub(crate) fn is_same_change(a: &ChangedTest, b: &ChangedTest) -> bool {
    (&a.path, &a.old, &a.new) == (&b.path, &b.old, &b.new)
}
