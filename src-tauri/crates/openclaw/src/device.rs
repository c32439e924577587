//! The key by which gateways know this data folder. It is what a user approves when pairing, and
//! what lets a new connection stop a run that an old one began.

use std::{
    fs,
    io::{self, ErrorKind, Write},
    path::Path,
};

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use convene_protocol::{AppError, Result};
use ring::{
    rand::SystemRandom,
    signature::{Ed25519KeyPair, KeyPair},
};
use tempfile::NamedTempFile;

pub struct Device(Ed25519KeyPair);

impl Device {
    /// Makes the key if there is none.
    pub fn open(folder: &Path) -> Result<Self> {
        let path = folder.join("device.key");
        let stored = match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                create(folder, &path).and_then(|()| fs::read(&path))
            }
            read => read,
        };
        let damaged = |_| io::Error::other("the key is damaged; delete it, and pair again");
        let key = stored.and_then(|bytes| Ed25519KeyPair::from_pkcs8(&bytes).map_err(damaged));
        key.map(Self)
            .map_err(|error| AppError::data_folder(&path, error))
    }

    pub fn id(&self) -> String {
        crate::sha256(self.0.public_key().as_ref())
    }

    pub fn public_key(&self) -> String {
        BASE64_URL_SAFE_NO_PAD.encode(self.0.public_key())
    }

    pub fn sign(&self, text: &str) -> String {
        BASE64_URL_SAFE_NO_PAD.encode(self.0.sign(text.as_bytes()))
    }
}

fn create(folder: &Path, path: &Path) -> io::Result<()> {
    let key = Ed25519KeyPair::generate_pkcs8(&SystemRandom::new());
    let key = key.map_err(|_| io::Error::other("the system gave no random numbers"))?;
    fs::create_dir_all(folder)?;
    // Such a file is readable by its owner alone from the start.
    let mut file = NamedTempFile::new_in(folder)?;
    file.write_all(key.as_ref())?;
    file.as_file().sync_all()?;
    match file.persist_noclobber(path) {
        Err(failed) if failed.error.kind() != ErrorKind::AlreadyExists => Err(failed.error),
        // Of two that race, both use the winner's key.
        _ => Ok(()),
    }
}
