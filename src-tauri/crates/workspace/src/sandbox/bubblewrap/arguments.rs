//! A command line for bubblewrap. Later mounts cover earlier ones, so the order matters.

use std::{
    ffi::{OsStr, OsString},
    fs,
    path::{Path, PathBuf},
    sync::OnceLock,
};

use crate::{
    disk::{self, Disk, Found, Kind},
    error::{IoContext, Result},
};

/// Found once, so that nothing that is later put on the PATH can stand in for it.
pub static PROGRAM: OnceLock<PathBuf> = OnceLock::new();

pub struct Arguments {
    pub words: Vec<OsString>,
    /// The places at which it has a lasting folder of ours, each with that folder.
    own: Vec<(PathBuf, PathBuf)>,
}

impl Arguments {
    pub fn new() -> Self {
        let program = PROGRAM.get().map_or("bwrap".into(), OsString::from);
        let options = "--unshare-all --cap-drop ALL --ro-bind / / --dev /dev --proc /proc";
        let options = options.split(' ').map(OsString::from);
        Self {
            words: [program].into_iter().chain(options).collect(),
            own: Vec::new(),
        }
    }

    pub fn add<const N: usize>(&mut self, option: &str, values: [&dyn AsRef<OsStr>; N]) {
        self.words.push(option.into());
        (self.words).extend(values.map(|value| value.as_ref().to_owned()));
    }

    pub fn bind(&mut self, source: &Path, at: &Path, is_writable: bool) -> Result<()> {
        self.clear_the_way(at, source.is_dir())?;
        self.add(
            if is_writable { "--bind" } else { "--ro-bind" },
            [&source, &at],
        );
        Ok(())
    }

    /// Gives it a folder of ours, in which other things are then mounted.
    pub fn own(&mut self, source: &Path, at: &Path) -> Result<()> {
        fs::create_dir_all(source).at(source)?;
        self.bind(source, at, true)?;
        self.own.push((at.to_owned(), source.to_owned()));
        Ok(())
    }

    /// What it writes over `source` lands in the folder `stand_in`.
    pub fn overlay(&mut self, source: &Path, stand_in: &Path, at: &Path) -> Result<()> {
        let (writes, work) = (stand_in.join("writes"), stand_in.join("work"));
        fs::create_dir_all(&writes)
            .and_then(|()| fs::create_dir_all(&work))
            .at(stand_in)?;
        self.clear_the_way(at, true)?;
        self.add("--overlay-src", [&source]);
        self.add("--overlay", [&writes, &work, &at]);
        Ok(())
    }

    pub fn hide(&mut self, path: &Path) -> Result<()> {
        if !path.is_dir() {
            return self.bind(Path::new("/dev/null"), path, false);
        }
        self.clear_the_way(path, true)?;
        self.add("--tmpfs", [&path]);
        Ok(())
    }

    pub fn link(&mut self, link: &Path, target: &Path) -> Result<()> {
        let Some((folder, inside)) = self.owner(link)? else {
            self.add("--symlink", [&target, &link]);
            return Ok(());
        };
        if folder
            .link_target(&inside)
            .is_ok_and(|it| Path::new(&it) == target)
        {
            return Ok(());
        }
        folder.force_folder(disk::parent(&inside))?;
        folder.remove(&inside)?;
        folder.put(&inside, Kind::Link, target.as_os_str().as_encoded_bytes())
    }

    /// Whether a mount can be made here although nothing is there.
    pub fn is_own(&self, path: &Path) -> bool {
        self.own.iter().any(|own| path.starts_with(&own.0))
    }

    /// An earlier process could have left a link where something is to be mounted.
    fn clear_the_way(&self, at: &Path, is_folder: bool) -> Result<()> {
        let Some((folder, inside)) = self.owner(at)? else {
            return Ok(());
        };
        if is_folder {
            return folder.force_folder(&inside);
        }
        folder.force_folder(disk::parent(&inside))?;
        match folder.look(&inside)? {
            Found::File(file) if file.is_file() => Ok(()),
            _ => folder.remove(&inside),
        }
    }

    /// The folder of ours that holds `path`, and its path in that.
    fn owner(&self, path: &Path) -> Result<Option<(Disk, String)>> {
        let around = self.own.iter().filter(|own| path.starts_with(&own.0));
        let Some((at, source)) = around.max_by_key(|own| own.0.as_os_str().len()) else {
            return Ok(None);
        };
        let inside = disk::slashed(path.strip_prefix(at).unwrap_or(path));
        Ok(Some((Disk::open(source)?, inside)).filter(|it| !it.1.is_empty()))
    }
}
