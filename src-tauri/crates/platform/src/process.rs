//! The shell, and keeping a process together with all that it starts.

#[cfg(any(windows, test))]
mod cmd;
#[cfg(unix)]
mod strict;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::{ffi::OsString, path::Path};

#[cfg(windows)]
pub use self::windows::*;
#[cfg(unix)]
pub use self::{strict::strict, unix::*};

/// A script for the system's shell, whose standard error joins its output.
pub struct Script<'a> {
    pub text: &'a str,
    pub folder: &'a Path,
    /// The program and arguments of a sandbox, which take the shell's after them.
    pub wrapper: &'a [OsString],
    pub ending: Ending,
}

/// What is done to the processes that remain.
#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    Kill,
    /// As when a terminal closes: they get a moment to clean up, and daemons are left alone.
    HangUp,
}
