//! Faults of an OpenClaw gateway.

coded! {
    pub enum GatewayError {
        Gone {
            agent: String,
        },
        NotFound,
        BadAddress,
        Unencrypted {
            address: String,
        },
        BadFingerprint,
        Untrusted {
            gateway: String,
            fingerprint: String,
        },
        Unreachable {
            gateway: String,
            address: String,
            cause: String,
        },
        WrongService {
            address: String,
            cause: String,
        },
        Version {
            gateway: String,
        },
        Unauthorized {
            gateway: String,
        },
        Pairing {
            gateway: String,
            request: String,
        },
        MissingScope {
            gateway: String,
            scope: String,
        },
        UnknownAgent {
            gateway: String,
            agent: String,
        },
        Refused {
            gateway: String,
            cause: String,
        },
        Failed {
            gateway: String,
            cause: String,
        },
        CutOff {
            gateway: String,
        },
        Interrupted {
            gateway: String,
        },
        Remote {
            gateway: String,
        },
        NoAdmin {
            gateway: String,
        },
        AdminPairing {
            gateway: String,
            request: String,
        },
        NoFolder {
            gateway: String,
            cause: String,
        },
        Config {
            path: String,
            cause: String,
        },
        TokenElsewhere {
            path: String,
        },
        OtherAddress {
            path: String,
            address: String,
        },
    }
}
