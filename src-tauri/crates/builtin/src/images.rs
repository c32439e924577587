//! The images that go with briefs and with the results of tools. A history only names them.

use std::collections::HashMap;

use convene_agent::{Host, Image, Message, Progress, Turn, session::Session};

/// A session's images, by id. Each is read once in a turn, and `None` if that failed.
#[derive(Default)]
pub struct Images(HashMap<String, Option<Image>>);

impl Images {
    /// The turn goes on without one that is gone.
    pub fn load(&mut self, turn: &Turn, session: &Session, host: &dyn Host) {
        let Some(image_store) = &turn.image_store else {
            return;
        };
        for (_, image) in session.images(&session.messages()) {
            self.0.entry(image.id.clone()).or_insert_with(|| {
                let warn = |error| host.progress(Progress::Warning(error));
                image_store.load(image).map_err(warn).ok()
            });
        }
    }

    /// The images of these messages, each with the place of its message.
    pub fn among(&self, messages: &[Message], session: &Session) -> Vec<(usize, &Image)> {
        let named = session.images(messages).into_iter();
        named
            .filter_map(|(at, image)| Some((at, self.0.get(&image.id)?.as_ref()?)))
            .collect()
    }
}
