use std::{fs, io, os::windows::fs as windows, path::Path, time::UNIX_EPOCH};

use cap_std::fs::{Dir, File, Metadata};

pub fn is_executable(_: &Metadata) -> bool {
    false
}

pub fn mode(_: &Metadata) -> u32 {
    0
}

pub fn set_mode(_: &File, _: Option<u32>, _: bool) -> io::Result<()> {
    Ok(())
}

pub fn change_mark(metadata: &Metadata) -> (i64, i64, u64) {
    let modified = metadata.modified().ok();
    let since = modified.and_then(|time| time.into_std().duration_since(UNIX_EPOCH).ok());
    since.map_or((i64::MAX, 0, 0), |since| {
        (since.as_secs() as i64, since.subsec_nanos().into(), 0)
    })
}

pub fn open(dir: &Dir, path: &str) -> io::Result<File> {
    dir.open(path)
}

pub fn link(target: &Path, link: &Path, to_folder: bool) -> io::Result<()> {
    if to_folder {
        // Unlike a symbolic link, a junction needs no privilege.
        windows::symlink_dir(target, link)
            .or_else(|_| junction::create(link.with_file_name("").join(target), link))
    } else {
        windows::symlink_file(target, link)
    }
}

/// Windows flushes only what is open for writing, which folders and git's objects never are.
pub fn sync(_: &Path) -> io::Result<()> {
    Ok(())
}

#[expect(
    clippy::permissions_set_readonly_false,
    reason = "only harmful on Unix"
)]
pub fn give_to_owner(path: &Path) -> io::Result<()> {
    let mut permissions = fs::metadata(path)?.permissions();
    permissions.set_readonly(false);
    fs::set_permissions(path, permissions)
}

/// What is in a user's profile inherits its privacy.
pub fn create_private(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)
}

pub fn set_folder_mode(_: &Dir, _: &str, _: u32) -> io::Result<()> {
    Ok(())
}

pub fn is_private(_: u32) -> bool {
    false
}
