//! The sandbox on Windows. It limits only writing, so the user is still asked as where there is none.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process,
};

use convene_platform::token;
use convene_process::Mechanism;
use convene_protocol::{FolderError, text::stable_hash};

use super::{SandboxSpec, Variables};
use crate::{
    disk,
    error::{IoContext, Result},
};

pub(super) fn for_command(spec: &SandboxSpec, variables: &mut Variables) -> Result<Mechanism> {
    // The user's own caches would have to be opened to every process of low integrity.
    for name in ["PIP_CACHE_DIR", "YARN_CACHE_FOLDER"] {
        variables.insert(name.into(), spec.temp().join("caches").join(name).into());
    }
    writing_to(&spec.slot, &spec.own_folders())
}

fn writing_to(slot: &Path, folders: &[PathBuf]) -> Result<Mechanism> {
    let id = stable_hash(&slot.to_string_lossy());
    let wrapper = token::wrapper(slot, id, folders).at(slot)?;
    Ok(Mechanism::Wrapper(wrapper))
}

/// Two slots in a temporary folder. A command in one must be able to write to its own copy alone.
pub(super) struct TrialFolder(PathBuf);

impl TrialFolder {
    pub const SCRIPT: &str =
        r"echo a|sort >own && (echo.>..\..\other\tree\stray & echo.>..\..\stray & exit 0)";

    pub fn new() -> Self {
        Self(env::temp_dir().join(format!("convene-trial-{}", process::id())))
    }

    pub fn folder(&self) -> PathBuf {
        self.0.join("own").join("tree")
    }

    pub fn prepare(&self) -> Result<Mechanism> {
        let slot = |name| {
            let slot = self.0.join(name);
            let tree = slot.join("tree");
            fs::create_dir_all(&tree).at(&tree)?;
            writing_to(&slot, &[tree])
        };
        disk::remove_folder(&self.0)?;
        slot("other")?;
        slot("own")
    }

    /// After [`Self::SCRIPT`] has passed.
    pub fn judge(&self) -> Result<()> {
        let strays = ["other/tree/stray", "stray"].map(|it| disk::under(&self.0, it));
        match strays.iter().any(|it| it.exists()) {
            true => Err(FolderError::SandboxLeaks),
            false => Ok(()),
        }
    }
}

impl Drop for TrialFolder {
    fn drop(&mut self) {
        if let Err(error) = disk::remove_folder(&self.0) {
            tracing::warn!(?error, "the sandbox's trial left its folder behind");
        }
    }
}
