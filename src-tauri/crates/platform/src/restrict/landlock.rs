//! Landlock, which a process takes over from the thread that starts it.

use std::{io, panic::resume_unwind, thread};

use landlock::{
    ABI, Access, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreated,
    RulesetCreatedAttr, RulesetError, Scope, path_beneath_rules,
};
use process_wrap::tokio::{ChildWrapper, CommandWrap};

use super::{Peer, Rules, connect};

/// Linux 6.2, the first that can keep a file from being emptied.
const NEEDED: ABI = ABI::V3;

/// Starts a process that cannot reach abstract Unix sockets made outside it, from Linux 6.12. They have
/// no path to hide, and come with the network.
pub fn spawn_scoped<T: Send>(spawn: impl FnOnce() -> io::Result<T> + Send) -> io::Result<T> {
    let rules = Ruleset::default().scope(Scope::AbstractUnixSocket);
    within(rules.and_then(Ruleset::create), spawn)
}

/// Starts a process that has only these files, and connects only to what `admits` lets it.
pub fn spawn_restricted(
    rules: &Rules,
    admits: impl Fn(&Peer) -> bool + Send + 'static,
    command: &mut CommandWrap,
) -> io::Result<Box<dyn ChildWrapper>> {
    connect::keep_descendants(command.command_mut());
    let spawn = || {
        drop_capabilities()?;
        Ok((connect::Listener::install()?, command.spawn()?))
    };
    let (listener, child) = within(ruleset(rules), spawn)?;
    thread::Builder::new().spawn(move || listener.serve(admits))?;
    Ok(child)
}

/// Root's would let a command read the variables of other processes, ours among them. They are the
/// calling thread's, and it has given up gaining rights, so no program gets them back.
#[expect(unsafe_code, reason = "libc has no wrapper for `capset`")]
fn drop_capabilities() -> io::Result<()> {
    const VERSION_3: u32 = 0x2008_0522;
    // The version and "this thread"; then two each of effective, permitted and inheritable bits.
    let (mut header, none) = ([VERSION_3, 0], [0_u32; 6]);
    // SAFETY: both have the layout that the kernel expects of version 3, and outlive the call.
    match unsafe { libc::syscall(libc::SYS_capset, header.as_mut_ptr(), none.as_ptr()) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

fn ruleset(rules: &Rules) -> Result<RulesetCreated, RulesetError> {
    Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::from_all(NEEDED))?
        .set_compatibility(CompatLevel::BestEffort)
        .scope(Scope::AbstractUnixSocket | Scope::Signal)?
        .create()?
        .add_rules(path_beneath_rules(["/"], AccessFs::ReadDir))?
        .add_rules(path_beneath_rules(
            &rules.readable,
            AccessFs::from_read(NEEDED),
        ))?
        .add_rules(path_beneath_rules(
            &rules.writable,
            AccessFs::from_all(NEEDED),
        ))
}

/// The restriction stays with the thread that asks for it, so that one does nothing else.
fn within<T: Send>(
    rules: Result<RulesetCreated, RulesetError>,
    spawn: impl FnOnce() -> io::Result<T> + Send,
) -> io::Result<T> {
    let runtime = tokio::runtime::Handle::current();
    thread::scope(|threads| {
        let thread = threads.spawn(|| {
            (rules.and_then(RulesetCreated::restrict_self)).map_err(io::Error::other)?;
            let _runtime = runtime.enter();
            spawn()
        });
        thread.join().unwrap_or_else(|panic| resume_unwind(panic))
    })
}
