//! Lines of the app's own in a chat.

use crate::TaskId;

coded! {
    /// A line of the app's own, worded as `notices.<code>`.
    pub enum Notice {
        /// The controller kept calling for more discussion.
        DiscussionLimit {
            rounds: u32,
        },
        Converged,
        Approved,
        Declined,
        /// These are off limits, but cover no file of the project.
        OffLimitsUnmatched {
            patterns: Vec<String>,
        },
        /// Earlier work changed these before they were off limits.
        ResultOffLimits {
            paths: Vec<String>,
        },
        /// An agent has made patterns of what the user said during the work.
        OffLimitsAdded {
            patterns: Vec<String>,
        },
        /// The run pauses once the calls and commands that are in flight have ended.
        Pausing,
        Stopped,
        Resumed,
        BudgetReached {
            budget: u64,
        },
        TaskStopped {
            task: TaskId,
        },
        TaskResumed {
            task: TaskId,
        },
        TaskRetried {
            task: TaskId,
        },
        TaskReassigned {
            task: TaskId,
            agent: String,
        },
        TaskSkipped {
            task: TaskId,
        },
        TaskAmended {
            task: TaskId,
        },
        TaskTaken {
            task: TaskId,
        },
        /// The combined result failed, and the controller has added these tasks.
        RepairPlanned {
            tasks: Vec<String>,
        },
        NothingChanged,
        /// The user changed lines that the unapplied result changes too.
        ResultConflicts {
            paths: Vec<String>,
        },
        Applied {
            count: u32,
        },
        /// What was applied changes the dependencies.
        InstallNeeded {
            command: String,
        },
        Undone,
        Discarded,
        ContextEdited,
        /// Its history was shortened to fit its model's context.
        Compacted {
            agent: String,
        },
        /// The database was damaged. It is kept at `path`, and the copy made on `date` took its place.
        DatabaseRestored {
            path: String,
            date: String,
        },
        /// The same, with no good copy to restore.
        DatabaseReset {
            path: String,
        },
        NothingToCompact,
        /// The conversation goes on from here in another way than the one that it was copied from.
        Forked,
        /// The same, and that one is archived.
        Rewound,
        /// A file of the message that the user went back to is no longer kept.
        AttachmentGone {
            name: String,
        },
        /// The team is set to approve its own plans.
        AutoApproved,
        PositionsUnchanged {
            round: u32,
        },
        /// Too few gave a view in a later round, so the roundtable is summed up as it stands.
        RoundFellShort {
            round: u32,
        },
        /// Two agents kept writing to each other.
        MessageLimit {
            agents: Vec<String>,
            limit: u32,
        },
        StrongerModel {
            task: TaskId,
        },
        MoreEffort {
            task: TaskId,
        },
        /// The task's agent goes on without its history.
        FreshSession {
            task: TaskId,
        },
        /// Tests of the criteria fail, and the task's agent is to mend that.
        CriteriaReturned {
            task: TaskId,
            count: u32,
        },
        /// Twice the tester gave no test that fails on the starting point.
        NoBlindTests,
        /// These rule files are too long to send whole, and nobody has cited from them.
        RulesCut {
            paths: Vec<String>,
        },
        /// These agents cannot see an image, and nobody has described it.
        ImageUnseen {
            image: String,
            agents: Vec<String>,
        },
        /// The model refused tools, so its agent takes part without them.
        NoTools {
            agent: String,
            model: String,
        },
    }
}
