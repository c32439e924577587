//! The data folder on Windows, where `convene` is the name of the folder that the installer makes.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use convene_platform::files;

const DATABASE: &str = "convene.db";

/// The data folder beside `installed`. Data that an earlier version kept in there is moved to it.
pub(super) fn beside(installed: &Path) -> io::Result<PathBuf> {
    let home = installed.with_file_name("convene-data");
    // It has its final name only once it is whole, and a move that was cut short goes on.
    let partial = home.with_extension("partial");
    if home.exists() || !(installed.join(DATABASE).exists() || partial.exists()) {
        return Ok(home);
    }
    fs::create_dir_all(&partial)?;
    fs::create_dir_all(installed)?;
    let mut names = Vec::new();
    for entry in fs::read_dir(installed)? {
        names.push(entry?.file_name());
    }
    // An earlier version that was started in the middle of the move has begun a database of its own.
    let has_two = [installed, &partial]
        .iter()
        .all(|it| it.join(DATABASE).exists());
    names.retain(|name| {
        let text = name.to_string_lossy();
        !(is_installed(&text)
            || partial.join(name).exists()
            || has_two && text.starts_with(DATABASE))
    });
    // Windows does not move an open file, so nothing is taken from a Convene that is running.
    names.sort_by_key(|name| name != DATABASE);
    for name in names {
        files::rename(installed.join(&name), partial.join(&name))?;
    }
    files::rename(&partial, &home)?;
    Ok(home)
}

fn is_installed(name: &str) -> bool {
    [".exe", ".dll"].iter().any(|end| name.ends_with(end))
        || name.starts_with("LICENSE-")
        || name == "NOTICE"
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(folder: &Path) -> Vec<String> {
        let entries = fs::read_dir(folder).unwrap().flatten();
        let mut names = Vec::from_iter(entries.map(|it| it.file_name().into_string().unwrap()));
        names.sort();
        names
    }

    fn put(root: &Path, files: &[&str]) {
        for file in files.iter().map(|it| root.join(it)) {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, "kept").unwrap();
        }
    }

    #[test]
    fn data_leaves_the_install_folder_whole_even_after_a_move_was_cut_short() {
        for database in ["convene/convene.db", "convene-data.partial/convene.db"] {
            let root = tempfile::tempdir().unwrap();
            let installed = root.path().join("convene");
            put(root.path(), &[database]);
            put(
                &installed,
                &[
                    "convene.db-wal",
                    "projects/a/b",
                    "convene.exe",
                    "LICENSE-MIT",
                ],
            );

            let home = beside(&installed).unwrap();
            assert_eq!(names(root.path()), ["convene", "convene-data"]);
            assert_eq!(names(&installed), ["LICENSE-MIT", "convene.exe"]);
            assert_eq!(names(&home), ["convene.db", "convene.db-wal", "projects"]);
            assert_eq!(fs::read(home.join("projects/a/b")).unwrap(), b"kept");

            put(&installed, &[DATABASE]);
            assert_eq!(beside(&installed).unwrap(), home);
            assert!(installed.join(DATABASE).exists());
        }
    }

    #[test]
    fn what_has_been_moved_is_never_replaced() {
        let root = tempfile::tempdir().unwrap();
        let installed = root.path().join("convene");
        put(
            root.path(),
            &["convene-data.partial/convene.db", "convene/projects/a"],
        );
        for name in [DATABASE, "convene.db-wal"] {
            fs::write(installed.join(name), "begun since").unwrap();
        }
        let home = beside(&installed).unwrap();
        assert_eq!(names(&home), ["convene.db", "projects"]);
        assert_eq!(fs::read(home.join(DATABASE)).unwrap(), b"kept");
    }

    #[test]
    fn a_fresh_install_is_left_alone() {
        let root = tempfile::tempdir().unwrap();
        put(root.path(), &["convene/convene.exe"]);
        let home = beside(&root.path().join("convene")).unwrap();
        assert_eq!(home, root.path().join("convene-data"));
        assert_eq!(names(root.path()), ["convene"]);
    }
}
