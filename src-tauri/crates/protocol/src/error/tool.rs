//! Faults of MCP servers and skills.

coded! {
    pub enum ToolError {
        ServerNotFound {
            server: String,
        },
        NoCommand {
            server: String,
        },
        BadAddress {
            server: String,
        },
        BadHeader {
            server: String,
        },
        BadVariable {
            server: String,
        },
        LiteralCredential {
            server: String,
            place: String,
        },
        KeyUnused {
            server: String,
            placeholder: String,
        },
        KeyNotChosen {
            server: String,
            placeholder: String,
        },
        VariableMissing {
            server: String,
            variable: String,
        },
        ProgramMissing {
            server: String,
            program: String,
        },
        FolderMissing {
            server: String,
            folder: String,
        },
        ServerFailed {
            server: String,
            cause: String,
        },
        ServerEnded {
            server: String,
            output: String,
        },
        ServerRefused {
            server: String,
        },
        ServerSlow {
            server: String,
        },
        CallTimedOut {
            server: String,
            tool: String,
        },
        ServerStopped {
            server: String,
        },
        ServerNotLocal {
            server: String,
        },
        TooManyTools {
            server: String,
            limit: u32,
        },
        UnreadableFile {
            path: String,
            cause: String,
        },
        NoServerList {
            path: String,
        },
        BadEntry {
            path: String,
            server: String,
            field: String,
        },
        Unsupported {
            path: String,
            server: String,
            feature: String,
        },
        SkillMissing {
            skill: String,
        },
        SkillEmpty {
            path: String,
        },
        SkillNotForAgents {
            path: String,
        },
        RegistryFailed {
            cause: String,
        },
        RegistryNotLocal,
    }
}
