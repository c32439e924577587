//! What file systems do differently.

pub(crate) use imp::*;

#[cfg(unix)]
mod imp {
    use std::{fs, io, os::unix::fs::PermissionsExt as _, path::Path};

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
}

#[cfg(windows)]
mod imp {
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
    pub fn give_to_owner(folder: &Path) -> io::Result<()> {
        let mut permissions = fs::metadata(folder)?.permissions();
        permissions.set_readonly(false);
        fs::set_permissions(folder, permissions)
    }
}
