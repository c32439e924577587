use std::{
    fs, io,
    os::unix::fs::{DirBuilderExt, PermissionsExt as _},
    path::Path,
};

use cap_std::fs::{
    Dir, File, Metadata, MetadataExt, OpenOptions, OpenOptionsExt, Permissions, PermissionsExt,
};

pub fn is_executable(metadata: &Metadata) -> bool {
    metadata.mode() & 0o100 != 0
}

pub fn mode(metadata: &Metadata) -> u32 {
    metadata.mode() & 0o777
}

/// Gives a new file the permissions of the one that it replaces, but for who may run it.
pub fn set_mode(file: &File, replaced: Option<u32>, executable: bool) -> io::Result<()> {
    let mode = replaced.unwrap_or(mode(&file.metadata()?));
    let mode = match (executable, mode & 0o100 != 0) {
        (true, false) => mode | 0o100 | (mode & 0o044) >> 2,
        (false, true) => mode & !0o111,
        _ => mode,
    };
    file.set_permissions(Permissions::from_mode(mode))
}

/// When the file last changed, by a clock that programs cannot set back, and which file it is.
pub fn change_mark(metadata: &Metadata) -> (i64, i64, u64) {
    (metadata.ctime(), metadata.ctime_nsec(), metadata.ino())
}

/// Does not wait if a pipe has just taken the file's place.
pub fn open(dir: &Dir, path: &str) -> io::Result<File> {
    let mut options = OpenOptions::new();
    dir.open_with(path, options.read(true).custom_flags(libc::O_NONBLOCK))
}

pub fn link(target: &Path, link: &Path, _to_folder: bool) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

/// Flushes a file or folder to the disk.
pub fn sync(path: &Path) -> io::Result<()> {
    fs::File::open(path)?.sync_all()
}

pub fn give_to_owner(folder: &Path) -> io::Result<()> {
    fs::set_permissions(folder, fs::Permissions::from_mode(0o700))
}

/// Makes a folder and those above it, for their owner's eyes only.
pub fn create_private(folder: &Path) -> io::Result<()> {
    fs::DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(folder)
}

/// Leaves the bits that folders inherit, such as set-group-id, unless the permissions must change.
pub fn set_folder_mode(dir: &Dir, path: &str, wanted: u32) -> io::Result<()> {
    if mode(&dir.metadata(path)?) == wanted {
        return Ok(());
    }
    dir.set_permissions(path, Permissions::from_mode(wanted))
}

/// Whether the group or others are kept from reading.
pub fn is_private(mode: u32) -> bool {
    mode & 0o044 != 0o044
}
