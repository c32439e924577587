//! Why a file is refused. A `place` reads `team.toml:12`, as editors and terminals link it.

coded! {
    pub enum FileError {
        Unreadable {
            path: String,
            cause: String,
        },
        /// A folder, a pipe or a device.
        NotFile {
            path: String,
        },
        TooLarge {
            path: String,
            megabytes: u32,
        },
        TooDeep {
            place: String,
            levels: u32,
        },
        TooMany {
            place: String,
            key: String,
            most: u32,
        },
        Backslash {
            place: String,
        },
        NotPrice {
            place: String,
            key: String,
        },
        Encoding {
            place: String,
        },
        Syntax {
            place: String,
            cause: String,
        },
        UnknownKey {
            place: String,
            key: String,
            known: Vec<String>,
        },
        MissingKey {
            place: String,
            key: String,
        },
        NotText {
            place: String,
            key: String,
        },
        NotList {
            place: String,
            key: String,
        },
        NotFlag {
            place: String,
            key: String,
        },
        NotLimit {
            place: String,
            key: String,
        },
        NotSection {
            place: String,
            key: String,
            header: String,
        },
        UnknownValue {
            place: String,
            key: String,
            value: String,
            known: Vec<String>,
        },
        NoAgents {
            place: String,
        },
        BadId {
            place: String,
            id: String,
        },
        DuplicateId {
            place: String,
            id: String,
        },
        BadModel {
            place: String,
            model: String,
        },
        UnknownProvider {
            place: String,
            provider: String,
        },
        BadAddress {
            place: String,
        },
        /// Its text is left out, because it may be the key itself.
        BadVariable {
            place: String,
        },
        BadPattern {
            place: String,
            pattern: String,
        },
        BadGateway {
            place: String,
        },
        /// A server's section has a credential written out in it.
        KeyInCommand {
            place: String,
        },
        KeyInFile {
            place: String,
        },
        UnknownServer {
            place: String,
            server: String,
        },
        /// `key` has no meaning beside `other`.
        Excluded {
            place: String,
            key: String,
            other: String,
        },
        /// It is not as its preview showed it.
        Changed {
            path: String,
        },
        Unwritable {
            path: String,
            cause: String,
        },
        SampleExport,
        /// A setting of the team to export holds something like a key.
        HoldsKey {
            setting: String,
        },
        BadReceipt {
            path: String,
            cause: String,
        },
        BadReceiptField {
            path: String,
            key: String,
        },
        NewerReceipt {
            path: String,
        },
        /// The commit that a receipt starts from is not in the folder's history, or not as it was.
        ReceiptBase {
            path: String,
            commit: String,
        },
        /// The folder's tree is not the one that a receipt is for.
        ReceiptHead {
            path: String,
            recorded: String,
            found: String,
        },
        /// An option of a replay is at odds with its receipt.
        ReceiptOption {
            path: String,
            option: String,
        },
        /// A command that a receipt would record holds something like a key.
        ReceiptKey {
            path: String,
        },
        NoFrontMatter {
            place: String,
        },
        Unclosed {
            place: String,
        },
        Yaml {
            place: String,
            cause: String,
        },
        Json {
            place: String,
            cause: String,
        },
        RepeatedKey {
            place: String,
            key: String,
        },
        WrongForm {
            place: String,
            key: String,
            example: String,
        },
        /// It may be meant to limit the agent's tools, so it cannot be passed over.
        UnclearLimit {
            place: String,
            key: String,
        },
        /// A tool that is forbidden by a name that means none.
        UnknownTool {
            place: String,
            tool: String,
        },
        PromptOutside {
            place: String,
        },
        NoAgentFiles {
            path: String,
        },
    }
}
