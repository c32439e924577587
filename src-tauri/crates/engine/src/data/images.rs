//! The images that the user has attached.

use std::{fs, io, path::PathBuf};

use base64::{Engine as _, prelude::BASE64_STANDARD};
use convene_agent::{Image, ImageStore};
use convene_protocol::{AppError, Attachment, DocumentError, Result};

use super::Data;

const FOLDER: &str = "images";

impl Data {
    pub fn save_image(&self, image: &Attachment, bytes: &[u8]) -> Result<()> {
        let path = self.image_path(image)?;
        let written =
            fs::create_dir_all(self.home.join(FOLDER)).and_then(|()| fs::write(&path, bytes));
        written.map_err(|error| AppError::data_folder(&path, error))
    }

    /// The id can come from the window, so it must be one that we could have made.
    pub(crate) fn image_path(&self, image: &Attachment) -> Result<PathBuf> {
        match !image.id.is_empty() && image.id.chars().all(|c| c.is_ascii_hexdigit()) {
            true => Ok(self.home.join(FOLDER).join(&image.id)),
            false => Err(gone(image).into()),
        }
    }
}

impl ImageStore for Data {
    fn load(&self, image: &Attachment) -> Result<Image> {
        let path = self.image_path(image)?;
        let bytes = fs::read(&path).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => gone(image).into(),
            _ => AppError::data_folder(&path, error),
        })?;
        let media_type = image_type(&bytes).ok_or_else(|| gone(image))?;
        let base64 = BASE64_STANDARD.encode(bytes);
        Ok(Image { media_type, base64 })
    }
}

/// The kinds that every provider with sight takes. A pasted image has no name to go by.
pub fn image_type(bytes: &[u8]) -> Option<&'static str> {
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

fn gone(image: &Attachment) -> DocumentError {
    DocumentError::ImageGone {
        name: image.name.clone(),
    }
}
