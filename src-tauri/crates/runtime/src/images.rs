//! The images that go with briefs. A history only names them.

use std::collections::HashMap;

use convene_protocol::{Attachment, Result};

use crate::{Host, Progress, Turn, model::Message, session::Session};

/// Where attached images are kept.
pub trait Album: Send + Sync {
    fn picture(&self, image: &Attachment) -> Result<Image>;
}

pub struct Image {
    pub media_type: &'static str,
    pub base64: String,
}

/// By id. Each is read once in a turn, and `None` if that failed.
#[derive(Default)]
pub struct Images(HashMap<String, Option<Image>>);

impl Images {
    /// The turn goes on without one that is gone.
    pub fn load(&mut self, turn: &Turn, session: &Session, host: &dyn Host) {
        let Some(album) = &turn.album else { return };
        for (_, image) in session.images(&session.messages()) {
            self.0.entry(image.id.clone()).or_insert_with(|| {
                let warn = |error| host.progress(Progress::Warning(error));
                album.picture(image).map_err(warn).ok()
            });
        }
    }

    /// Each with the place of its message.
    pub fn among(&self, messages: &[Message], session: &Session) -> Vec<(usize, &Image)> {
        let named = session.images(messages).into_iter();
        named
            .filter_map(|(at, image)| Some((at, self.0.get(&image.id)?.as_ref()?)))
            .collect()
    }
}
