//! Installs a preset's package into the data folder, at its pinned version.

use std::{io, path::Path, time::Duration};

use convene_process::Program;
use convene_protocol::{AcpError, AppError, Exit, InDataFolder, Result};

use crate::{
    make_folder,
    preset::{Preset, install_command, package},
    process::last_words,
};

const LIMIT: Duration = Duration::from_secs(20 * 60);

/// Installs the preset's adapter. It is made beside its place and then moved there, so that half of one is never taken
/// for whole.
pub async fn install(preset: &Preset, folder: &Path, hidden_variables: &[String]) -> Result<()> {
    let prefix = preset.prefix(folder);
    if prefix.exists() {
        return Ok(());
    }
    let packages = make_folder(folder.join("packages")).await?;
    let staging = tempfile::tempdir_in(&packages).in_data(&packages)?;
    let npm = Program {
        command: install_command(preset, staging.path()),
        folder: staging.path().to_owned(),
        hidden_variables: hidden_variables.to_vec(),
        // An `.npmrc` may name it for a private registry.
        inherited: vec!["NPM_TOKEN".to_owned()],
        ..Program::default()
    };
    let failed = |cause: String| AcpError::InstallFailed {
        package: package(preset),
        cause,
    };
    let (running, _, mut output) = npm.start().await.map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => AcpError::NoNpm,
        _ => failed(error.to_string()),
    })?;
    let finishing = async {
        tokio::io::copy(&mut output, &mut tokio::io::sink()).await?;
        io::Result::Ok(running.exited().await)
    };
    let finished = tokio::time::timeout(LIMIT, finishing).await;
    match finished.map_err(io::Error::from).flatten() {
        Ok(Exit::Code { code: 0 }) => {}
        Ok(exit) => return Err(failed(last_words(&running, Some(exit))).into()),
        Err(error) => return Err(failed(error.to_string()).into()),
    }
    match tokio::fs::rename(staging.path(), &prefix).await {
        // Another process of ours may have been quicker.
        Err(error) if !prefix.exists() => Err(AppError::data_folder(&prefix, error)),
        _ => Ok(()),
    }
}
