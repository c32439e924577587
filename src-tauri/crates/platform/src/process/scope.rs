//! Abstract Unix sockets have no path to hide, and come with the network. Landlock shuts them
//! off, on kernels that can (6.12 and later).

use std::io;

use landlock::{Ruleset, RulesetAttr, Scope};

/// Starts a process that cannot reach abstract sockets made outside it.
pub fn spawn_scoped<T: Send>(spawn: impl FnOnce() -> io::Result<T> + Send) -> io::Result<T> {
    let runtime = tokio::runtime::Handle::current();
    // The restriction stays with the thread that asks for it, so this one does nothing else.
    std::thread::scope(|threads| {
        let thread = threads.spawn(|| {
            let rules = Ruleset::default().scope(Scope::AbstractUnixSocket);
            rules
                .and_then(|rules| rules.create()?.restrict_self())
                .map_err(io::Error::other)?;
            let _runtime = runtime.enter();
            spawn()
        });
        thread
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
