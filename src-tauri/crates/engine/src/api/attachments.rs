//! Files that come with a message. An image is kept as it is, and anything else becomes text.

use base64::{Engine as _, prelude::BASE64_STANDARD};
use convene_documents::{Unreadable, image_type};
use convene_flow::Attached;
use convene_protocol::{
    Attachment, DocumentError, MAX_ATTACHMENT_BYTES, MAX_ATTACHMENTS, Result, Upload,
};

use crate::{Engine, new_id};

const MAX_NAME_CHARS: usize = 120;

impl Engine {
    /// All of them or none.
    pub(crate) async fn receive(&self, files: Vec<Upload>) -> Result<Vec<Attached>> {
        if files.len() > MAX_ATTACHMENTS {
            let limit = MAX_ATTACHMENTS as u32;
            return Err(DocumentError::TooMany { limit }.into());
        }
        let mut read = futures::future::try_join_all(files.into_iter().map(read)).await?;
        convene_process::user_env::load().await;
        let secrets = self.keys.secrets()?;
        for (attached, bytes) in &mut read {
            secrets.redact(&mut attached.text);
            let kept = match attached.attachment.image_type {
                Some(_) => &bytes[..],
                None => attached.text.as_bytes(),
            };
            self.data.save_image(&attached.attachment, kept)?;
        }
        Ok(read.into_iter().map(|(attached, _)| attached).collect())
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
    let attached = Attached {
        attachment,
        text,
        is_foreign: false,
    };
    Ok((attached, bytes))
}

pub(crate) async fn text_of(name: &str, bytes: Vec<u8>) -> Result<String, DocumentError> {
    let read = convene_documents::text_of(name, bytes).await;
    let name = name.to_owned();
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
