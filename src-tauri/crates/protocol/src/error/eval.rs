//! Why teams cannot be evaluated.

coded! {
    pub enum EvalError {
        NotFound,
        NoTeams,
        NoCommits {
            path: String,
        },
        NoChecks,
        CaseCount {
            most: u32,
        },
        SampleTeam {
            team: String,
        },
        NobodyWrites {
            team: String,
        },
        BudgetSpent {
            spent: u64,
        },
        /// The entrant's budget for one run has ended before its work did.
        OwnBudget {
            spent: u64,
        },
        /// An unfinished evaluation of the same teams has other terms.
        Differs {
            spent: u64,
        },
        /// Another process works on it.
        Elsewhere,
        NewerFormat {
            path: String,
        },
        Damaged {
            path: String,
            cause: String,
        },
    }
}
