//! Permissions, links, renaming and flushing.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::{fs, io, path::Path, thread, time::Duration};

#[cfg(unix)]
pub use self::unix::*;
#[cfg(windows)]
pub use self::windows::*;

/// Tries `work` again for two seconds while Windows says that a file is in use. A virus scanner or an
/// indexer opens each new file for a moment, and until it lets go the file cannot be replaced.
pub fn patiently<T>(mut work: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    /// `ERROR_ACCESS_DENIED` and `ERROR_SHARING_VIOLATION`.
    const IN_USE: [Option<i32>; 2] = [Some(5), Some(32)];
    for pause in (0..11).map(|power| Duration::from_millis(1 << power)) {
        match work() {
            Err(error) if cfg!(windows) && IN_USE.contains(&error.raw_os_error()) => {
                thread::sleep(pause)
            }
            result => return result,
        }
    }
    work()
}

/// Renames, [`patiently`].
pub fn rename(from: impl AsRef<Path>, to: impl AsRef<Path>) -> io::Result<()> {
    patiently(|| fs::rename(&from, &to))
}
