//! Why a file cannot be attached or previewed.

coded! {
    pub enum DocumentError {
        TooMany {
            limit: u32,
        },
        TooLarge {
            name: String,
            megabytes: u32,
        },
        TooComplex {
            name: String,
        },
        Binary {
            name: String,
        },
        Damaged {
            name: String,
        },
        Encrypted {
            name: String,
        },
        OldFormat {
            name: String,
        },
        /// The process that reads documents did not start.
        NoReader {
            name: String,
            cause: String,
        },
        /// Its pages are pictures, or its letters shapes.
        NoText {
            name: String,
        },
        /// The system would not give its bytes.
        Unreadable {
            name: String,
            cause: String,
        },
        /// It came after as many as a message can have.
        OneTooMany {
            name: String,
            limit: u32,
        },
        ImageGone {
            name: String,
        },
    }
}
