//! Small JSON files that are replaced whole, so that a crash leaves the old one or the new.

use std::{
    fs::{self},
    io::{self},
    path::Path,
};

use serde::{Serialize, de::DeserializeOwned};

use crate::{
    error::{IoContext, Result, if_present},
    platform,
};

pub(crate) fn read<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let bytes = if_present(platform::patiently(|| fs::read(path))).at(path)?;
    let value = bytes.map(|bytes| serde_json::from_slice(&bytes).map_err(io::Error::from));
    value.transpose().at(path)
}

/// Reads a record that can be rebuilt, so that damage need not stop anyone.
pub(crate) fn read_or_default<T: DeserializeOwned + Default>(path: &Path) -> T {
    let value = read(path).inspect_err(|error| tracing::warn!(?error, "starting a record afresh"));
    value.ok().flatten().unwrap_or_default()
}

/// The caller holds the lock that guards `path`.
pub(crate) fn write(path: &Path, value: &impl Serialize) -> Result<()> {
    let bytes = serde_json::to_vec(value).map_err(io::Error::from);
    platform::replace_durably(path, &path.with_extension("partial"), &bytes.at(path)?).at(path)
}

/// The same for a cache, which a power cut may take.
pub(crate) fn note(path: &Path, value: &impl Serialize) -> Result<()> {
    let bytes = serde_json::to_vec(value).map_err(io::Error::from);
    platform::replace(path, &path.with_extension("partial"), bytes.at(path)?).at(path)
}

/// A rename that survives a power cut.
pub(crate) fn rename(from: &Path, to: &Path) -> Result<()> {
    platform::rename(from, to).at(to)?;
    to.parent().map_or(Ok(()), platform::sync).at(to)
}
