//! The images that the user has attached, and those that tools have given. The text of any other
//! attached file is kept with them, so that its message can be sent again.

use std::{fs, path::PathBuf, sync::Arc};

use base64::{Engine as _, prelude::BASE64_STANDARD};
use convene_agent::{Image, ImageStore};
use convene_documents::{fits_models, image_type};

use convene_platform::{block_in_place, files::if_present};
use convene_protocol::{
    Attachment, DocumentError, InDataFolder, MAX_IMAGE_BYTES, Result, RunId, Upload,
    text::stable_hash,
};

use super::Data;
use crate::new_id;

const FOLDER: &str = "images";

impl Data {
    pub fn save_image(&self, image: &Attachment, bytes: &[u8]) -> Result<()> {
        let path = self.image_path(image)?;
        fs::create_dir_all(self.home.join(FOLDER)).in_data(&path)?;
        block_in_place(|| fs::write(&path, bytes)).in_data(&path)
    }

    /// The id can come from the window, so it must be one that we could have made.
    pub(crate) fn image_path(&self, image: &Attachment) -> Result<PathBuf> {
        match !image.id.is_empty() && image.id.chars().all(|c| c.is_ascii_hexdigit()) {
            true => Ok(self.home.join(FOLDER).join(&image.id)),
            false => Err(gone(image).into()),
        }
    }
}

/// The images of one run's turns. What they save is named after the run, and is deleted with it.
pub struct RunImages {
    pub data: Arc<Data>,
    pub run: RunId,
}

impl ImageStore for RunImages {
    fn load(&self, image: &Attachment) -> Result<Image> {
        self.data.load_image(image)
    }

    fn save(&self, name: &str, base64: &str) -> Result<Option<Attachment>> {
        let fits = base64.len() / 4 * 3 <= MAX_IMAGE_BYTES;
        let bytes = fits.then(|| BASE64_STANDARD.decode(base64).ok());
        let bytes = bytes.flatten().unwrap_or_default();
        let Some(kind) = image_type(&bytes).filter(|_| fits_models(&bytes)) else {
            return Ok(None);
        };
        let image = Attachment {
            id: prefix(&self.run) + &new_id::<String>(),
            name: name.to_owned(),
            image_type: Some(kind.to_owned()),
        };
        self.data.save_image(&image, &bytes).map(|()| Some(image))
    }
}

fn prefix(run: &RunId) -> String {
    format!("{:016x}", stable_hash(run.as_str()))
}

impl Data {
    /// The files that [`RunImages`] has saved for this run.
    pub(crate) fn saved_images(&self, run: &RunId) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.home.join(FOLDER)).into_iter().flatten();
        let (entries, prefix) = (entries.flatten(), prefix(run));
        let own = entries.filter(|it| it.file_name().to_string_lossy().starts_with(&prefix));
        own.map(|it| it.path()).collect()
    }

    /// `None` if it is no longer kept.
    pub fn upload_of(&self, file: &Attachment) -> Result<Option<Upload>> {
        let (name, bytes) = (file.name.clone(), self.bytes_of(file)?);
        let base64 = bytes.map(|bytes| BASE64_STANDARD.encode(bytes));
        Ok(base64.map(|base64| Upload { name, base64 }))
    }

    fn bytes_of(&self, file: &Attachment) -> Result<Option<Vec<u8>>> {
        let path = self.image_path(file)?;
        if_present(block_in_place(|| fs::read(&path))).in_data(&path)
    }

    pub fn load_image(&self, image: &Attachment) -> Result<Image> {
        let bytes = self.bytes_of(image)?.unwrap_or_default();
        let media_type = image_type(&bytes).ok_or_else(|| gone(image))?;
        let base64 = BASE64_STANDARD.encode(bytes);
        Ok(Image { media_type, base64 })
    }
}

fn gone(image: &Attachment) -> DocumentError {
    DocumentError::ImageGone {
        name: image.name.clone(),
    }
}
