//! The hosts from which a project's later history could be fetched.

use convene_protocol::Reach;

/// Whether `host` is the remote's own or one beneath it, as a forge's API is. On this machine, other
/// ports are other services.
pub fn serves(host: &Reach, remote: &Reach) -> bool {
    match host.host().zip(remote.host()) {
        Some(((name, _), (forge, _))) if remote.local_port().is_none() => name
            .strip_suffix(forge)
            .is_some_and(|rest| rest.is_empty() || rest.ends_with('.')),
        _ => host == remote,
    }
}
