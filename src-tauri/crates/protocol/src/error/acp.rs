//! Faults of a coding agent that speaks ACP.

coded! {
    pub enum AcpError {
        NoCommand,
        KeyInCommand,
        NotFound {
            program: String,
        },
        CannotStart {
            program: String,
            cause: String,
        },
        /// `output` is how it ended, and the last of its error output.
        Ended {
            program: String,
            output: String,
        },
        NoGreeting {
            program: String,
            seconds: u64,
        },
        Silent {
            program: String,
            seconds: u64,
        },
        OtherVersion {
            program: String,
        },
        /// `how` is a command, or the program's own words.
        SignIn {
            program: String,
            how: String,
        },
        /// Its provider refuses its key or its sign-in.
        KeyRefused {
            program: String,
            cause: String,
        },
        /// It answered with an error, most often its provider's.
        Failed {
            program: String,
            cause: String,
        },
        UnknownModel {
            program: String,
            model: String,
        },
        UnknownMode {
            program: String,
            mode: String,
        },
        CutOff {
            program: String,
        },
        Refused {
            program: String,
        },
        /// It ended the prompt as cancelled, which nobody had asked for.
        Cancelled {
            program: String,
        },
        /// This many prompts of one turn ended at a refusal, or before a team tool had returned.
        KeptAsking {
            times: u64,
        },
        /// A warning, in the program's words.
        Notice {
            program: String,
            text: String,
        },
        /// A warning: it could have used the team tools, and never asked for them.
        TeamToolsBlocked {
            program: String,
        },
        /// A warning.
        SessionLost {
            program: String,
            cause: String,
        },
        /// A warning.
        NoTeamTools {
            program: String,
        },
        /// `source` is a file or a variable.
        BadOpencodeConfig {
            source: String,
            cause: String,
        },
        /// It would edit files and run commands without asking.
        OpencodeUnruled,
        /// Codex is not signed in, and its key may be meant for an address that we cannot see.
        CodexAddressUnknown,
        UnknownPreset {
            id: String,
        },
        NoNpm,
        InstallFailed {
            package: String,
            cause: String,
        },
    }
}
