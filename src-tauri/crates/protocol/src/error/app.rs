//! Faults of storage and settings, and requests that come at the wrong moment.

use std::path::Path;
coded! {
    pub enum AppError {
        NoDataFolder,
        DataFolder {
            path: String,
            cause: String,
        },
        Database {
            cause: String,
        },
        DatabaseDamaged {
            path: String,
        },
        /// It needs a migration, and an older version has it open.
        DataInUse {
            path: String,
        },
        NewerData {
            path: String,
        },
        Internal {
            cause: String,
        },
        TeamNotFound {
            team: String,
        },
        AmbiguousTeam {
            team: String,
        },
        AgentNotFound {
            agent: String,
        },
        ProviderNotFound {
            provider: String,
        },
        RunNotFound {
            run: String,
        },
        NoRuns,
        TaskNotFound {
            task: String,
        },
        NameMissing,
        MessageEmpty,
        MessageTooLong {
            limit: u32,
        },
        NoMembers,
        ControllerNotMember,
        MemberGone {
            agent: String,
        },
        NoModel {
            agent: String,
        },
        ProviderGone {
            agent: String,
        },
        NotLocal {
            agent: String,
            provider: String,
        },
        /// Where an outside agent sends the project is not ours to see.
        OutsideNotLocal {
            agent: String,
        },
        NotPositive,
        BadPrice,
        AnswerCount {
            count: u32,
        },
        BadAddress {
            address: String,
        },
        NoKeychain,
        Keychain {
            cause: String,
        },
        KeyMissing {
            provider: String,
        },
        KeyVariableMissing {
            provider: String,
            variable: String,
        },
        BadVariableName,
        ModelNameMissing,
        UnknownCommand {
            command: String,
        },
        CommandNeedsText {
            command: String,
        },
        /// The run is at work, or has a plan that awaits the user.
        CommandNotNow {
            command: String,
        },
        NobodyWrites,
        NobodyToRace,
        NoAttempt {
            task: String,
            agent: String,
        },
        BadNote {
            limit: u32,
        },
        TooManyNotes {
            limit: u32,
        },
        NoParticipants,
        BadRoundtable {
            rounds: u32,
        },
        TooFewViews {
            views: u32,
            needed: u32,
        },
        OutOfTime {
            seconds: u32,
        },
        NoSignOfLife {
            seconds: u32,
        },
        NothingToReview,
        /// The reviewer says that it could not review.
        NotReviewed {
            cause: String,
        },
        /// The reviewer found nothing, but has not read what it was to review.
        NothingRead,
        NoDefaultBranch,
        /// The user has edited these files in the opened result, which does not have the edits yet.
        EditsWaiting {
            paths: Vec<String>,
        },
        /// The user has chosen among the changes of a result that is no longer the latest.
        ResultChanged,
        ProgramMissing {
            program: String,
        },
        NoTerminal,
        NotShipped,
        /// The run that has taken the user's edits in is not done.
        EditsUnproven {
            run: String,
        },
        NoFeedback,
        NoCommand,
        MessageNotFound,
        /// The message is a copy, and the conversation that it was copied from has been deleted.
        OriginalGone,
        BadBoardDays {
            limit: u32,
        },
        BoardFileGone {
            name: String,
        },
        BadTemperature,
        BadOptions {
            cause: String,
        },
        DrivenElsewhere,
        Superseded,
        Busy,
        NotNow,
        PlanChanged,
        /// The result has been applied or discarded, so its tasks cannot run again.
        ResultSettled,
        /// It still has conversations, or a team begins its conversations there.
        ProjectInUse,
        RoleExists {
            name: String,
        },
        RolePromptMissing,
        OffLimits {
            paths: Vec<String>,
        },
        ConversationNotFound,
        NothingToApply,
        NothingToUndo,
        BudgetSpent {
            spent: u64,
        },
        /// The object that was due did not come, even after repair turns.
        NoAnswer {
            marker: String,
            cause: String,
        },
        EmptyAnswer,
        OpenFailed {
            target: String,
            cause: String,
        },
        Preferences {
            cause: String,
        },
    }
}

impl AppError {
    pub fn data_folder(path: &Path, cause: impl ToString) -> crate::Error {
        let (path, cause) = (path.display().to_string(), cause.to_string());
        Self::DataFolder { path, cause }.into()
    }
}

/// Names the file that a failure in the data folder is about.
pub trait InDataFolder<T> {
    fn in_data(self, path: &Path) -> crate::Result<T>;
}

impl<T, E: ToString> InDataFolder<T> for Result<T, E> {
    fn in_data(self, path: &Path) -> crate::Result<T> {
        self.map_err(|error| AppError::data_folder(path, error))
    }
}
