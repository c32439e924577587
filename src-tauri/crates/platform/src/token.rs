//! The sandbox on Windows, which keeps a command from writing outside its own folders.
//!
//! Low integrity protects the user's files: a command can change only folders that are labelled low.
//! Every copy is, so to keep copies apart its token is restricted, and has two made-up identities:
//! one that all commands have and every slot's access list denies, and one that only its own folders allow.
//!
//! `Command` takes no token, so a second process of this program starts the command and waits for it.

#[cfg(windows)]
mod acl;
#[cfg(windows)]
mod launcher;
#[cfg(windows)]
mod win32;

use std::{
    env,
    ffi::OsString,
    io,
    path::{Path, PathBuf},
    sync::OnceLock,
};

const FLAG: &str = "--convene-restricted-token";

static LAUNCHER: OnceLock<PathBuf> = OnceLock::new();

/// In a launcher, runs the command and exits with its code. Otherwise, makes this program the launcher.
pub fn launch_if_child() {
    #[cfg(windows)]
    if let [_, flag, identity, program, arguments] = &Vec::from_iter(env::args_os())[..]
        && flag == FLAG
    {
        let code = launcher::run(identity, program, arguments);
        // Nobody reads its standard error.
        std::process::exit(code.inspect_err(|it| println!("{it}")).unwrap_or(1) as i32);
    }
    if let Ok(program) = env::current_exe() {
        LAUNCHER.get_or_init(|| program);
    }
}

/// Opens the `writable` folders in `slot` to commands with this `id`, and to no others.
/// Returns the program and arguments that start such a command.
pub fn wrapper(slot: &Path, id: u64, writable: &[PathBuf]) -> io::Result<Vec<OsString>> {
    let launcher = LAUNCHER.get().ok_or(io::ErrorKind::Unsupported)?;
    let identity = identity(id | 1);
    acl::deny(slot)?;
    for folder in writable {
        acl::allow(folder, &identity)?;
    }
    Ok(vec![launcher.into(), FLAG.into(), identity.into()])
}

/// A security identifier that belongs to no account. That of 0 is every command's.
fn identity(id: u64) -> String {
    format!("S-1-5-21-1131376246-{}-{}-1000", id >> 32, id as u32)
}

#[cfg(not(windows))]
mod acl {
    use std::{io, path::Path};

    pub fn deny(_: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn allow(_: &Path, _: &str) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
