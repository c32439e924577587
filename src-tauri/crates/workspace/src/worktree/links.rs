//! Symbolic links that lead from a copy into the user's folder.

use std::{
    fs,
    path::{Path, PathBuf},
};

use super::{LockedTree, MAX_LINKS};
use crate::{
    disk::{self, Found},
    error::{IoContext, Result},
    platform,
    repo::{self, Files},
};

impl LockedTree<'_> {
    /// Points each at the same place in the copy, or removes it if it leads to a folder above the
    /// user's. Like the set-up's changes, these stay out of the result; `tracked` is given them.
    pub(super) fn turn_links_inwards(&mut self, tracked: &mut Files) -> Result<()> {
        let (folder, tree) = (self.slot.project.folder(), &self.slot.tree);
        let mut astray = Vec::new();
        for link in self.links()? {
            let end = destination(&self.disk.full(&link), MAX_LINKS);
            // The data folder can be inside the user's.
            if end.starts_with(tree) {
                continue;
            } else if let Ok(inside) = end.strip_prefix(folder) {
                astray.push((
                    link,
                    Some((disk::under(tree, &disk::slashed(inside)), end.is_dir())),
                ));
            } else if folder.starts_with(&end) {
                astray.push((link, None));
            }
        }
        if astray.is_empty() {
            return Ok(());
        }
        let before = self.files(tracked)?;
        self.state.setting_up = Some(self.repo()?.commit(&before, &[])?);
        self.save()?;
        for (link, target) in astray {
            self.disk.remove(&link)?;
            if let Some((target, to_folder)) = target {
                let link = self.disk.full(&link);
                platform::link(&target, &link, to_folder).at(link)?;
            }
        }
        let earlier = self.state.generated.len();
        self.end_set_up()?;
        for delta in &self.state.generated[earlier..] {
            if tracked.contains_key(&delta.path) {
                repo::set(tracked, &delta.path, delta.to);
            }
        }
        Ok(())
    }

    /// All of them, those among the dependencies too.
    fn links(&self) -> Result<Vec<String>> {
        let (mut links, mut pending) = (Vec::new(), vec![String::new()]);
        while let Some(folder) = pending.pop() {
            self.caller.still_waiting()?;
            for (name, found) in self.disk.list(&folder).at(self.disk.full(&folder))? {
                match found {
                    Found::Folder => pending.push(disk::join(&folder, &name)),
                    Found::File(file) if file.is_symlink() => {
                        links.push(disk::join(&folder, &name))
                    }
                    _ => {}
                }
            }
        }
        Ok(links)
    }
}

/// The path at which writing to `path` would land, though nothing may be there yet.
fn destination(path: &Path, links_left: usize) -> PathBuf {
    if let Ok(real) = dunce::canonicalize(path) {
        return real;
    }
    let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else {
        return path.to_owned();
    };
    match fs::read_link(path) {
        Ok(_) if links_left == 0 => path.to_owned(),
        Ok(target) => destination(&parent.join(target), links_left - 1),
        Err(_) => destination(parent, links_left).join(name),
    }
}
