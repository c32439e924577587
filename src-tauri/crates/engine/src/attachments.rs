//! Files that come with a message. An image is kept as it is, and anything else becomes text.

use std::{fs, io, path::PathBuf};

use base64::{Engine as _, prelude::BASE64_STANDARD};
use convene_documents::Unreadable;
use convene_flow::Attached;
use convene_protocol::{
    AppError, Attachment, DocumentError, MAX_ATTACHMENT_BYTES, MAX_ATTACHMENTS, Result, Upload,
};

use crate::{Engine, new_id};

const MAX_NAME_CHARS: usize = 120;

impl Engine {
    /// All of them or none.
    pub(crate) async fn receive(&self, files: Vec<Upload>) -> Result<Vec<Attached>> {
        if files.len() > MAX_ATTACHMENTS {
            return Err(DocumentError::TooMany {
                limit: MAX_ATTACHMENTS as u32,
            }
            .into());
        }
        let mut read = futures::future::try_join_all(files.into_iter().map(read)).await?;
        convene_process::user_env::load().await;
        let secrets = self.secrets()?;
        for (attached, bytes) in &mut read {
            secrets.redact(&mut attached.text);
            if attached.attachment.image_type.is_some() {
                let (folder, path) = (self.images_folder(), self.image_path(&attached.attachment)?);
                let written = fs::create_dir_all(folder).and_then(|()| fs::write(&path, bytes));
                written.map_err(|error| AppError::data_folder(&path, error))?;
            }
        }
        Ok(read.into_iter().map(|(attached, _)| attached).collect())
    }

    /// Its media type, and its bytes in Base64.
    pub(crate) fn image(&self, image: &Attachment) -> Result<(&'static str, String)> {
        let path = self.image_path(image)?;
        let bytes = fs::read(&path).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => gone(image).into(),
            _ => AppError::data_folder(&path, error),
        })?;
        let kind = image_type(&bytes).ok_or_else(|| gone(image))?;
        Ok((kind, BASE64_STANDARD.encode(bytes)))
    }

    /// The id can come from the window, so it must be one that we could have made.
    pub(crate) fn image_path(&self, image: &Attachment) -> Result<PathBuf> {
        match !image.id.is_empty() && image.id.chars().all(|c| c.is_ascii_hexdigit()) {
            true => Ok(self.images_folder().join(&image.id)),
            false => Err(gone(image).into()),
        }
    }

    fn images_folder(&self) -> PathBuf {
        self.0.home.join("images")
    }
}

async fn read(Upload { name, base64 }: Upload) -> Result<(Attached, Vec<u8>)> {
    // The end of a long name tells what kind of file it is.
    let name: Vec<_> = name.chars().filter(|c| !c.is_control()).collect();
    let name = String::from_iter(&name[name.len().saturating_sub(MAX_NAME_CHARS)..]);
    if base64.len() / 4 * 3 > MAX_ATTACHMENT_BYTES + 2 {
        let megabytes = (MAX_ATTACHMENT_BYTES / 1_000_000) as u32;
        return Err(DocumentError::TooLarge { name, megabytes }.into());
    }
    let bytes = BASE64_STANDARD
        .decode(base64)
        .map_err(|_| DocumentError::Damaged { name: name.clone() })?;
    let image_type = image_type(&bytes).map(str::to_owned);
    let (text, bytes) = match image_type {
        Some(_) => (String::new(), bytes),
        None => (text_of(&name, bytes).await?, Vec::new()),
    };
    let attachment = Attachment {
        id: new_id(),
        name,
        image_type,
    };
    Ok((Attached { attachment, text }, bytes))
}

/// The kinds that every provider with sight takes. A pasted image has no name to go by.
fn image_type(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        [0x89, b'P', b'N', b'G', ..] => Some("image/png"),
        [0xFF, 0xD8, 0xFF, ..] => Some("image/jpeg"),
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => Some("image/gif"),
        [
            b'R',
            b'I',
            b'F',
            b'F',
            _,
            _,
            _,
            _,
            b'W',
            b'E',
            b'B',
            b'P',
            ..,
        ] => Some("image/webp"),
        _ => None,
    }
}

pub(crate) async fn text_of(name: &str, bytes: Vec<u8>) -> Result<String, DocumentError> {
    let (read, name) = (
        convene_documents::text_of(name, bytes).await,
        name.to_owned(),
    );
    read.map_err(|cause| match cause {
        Unreadable::Binary => DocumentError::Binary { name },
        Unreadable::Damaged => DocumentError::Damaged { name },
        Unreadable::Encrypted => DocumentError::Encrypted { name },
        Unreadable::OldFormat => DocumentError::OldFormat { name },
        Unreadable::Scan | Unreadable::NoText => DocumentError::NoText { name },
        Unreadable::TooLarge => DocumentError::TooComplex { name },
        Unreadable::NotStarted { cause } => DocumentError::NoReader { name, cause },
    })
}

fn gone(image: &Attachment) -> DocumentError {
    DocumentError::ImageGone {
        name: image.name.clone(),
    }
}
