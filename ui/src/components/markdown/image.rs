//! A document's images. One from the network stays a link, since fetching it would tell its host.

use convene_protocol::{Result, RunId, command::RunImage};
use leptos::prelude::*;

use crate::{bridge::call, words::words};

/// The context of a result's document, which says where the files that it refers to are found.
#[derive(Clone)]
pub struct Files {
    pub run: RunId,
    /// The document's own.
    pub path: String,
}

impl Files {
    /// An address as a path from the project's root. `None` for an address that leads anywhere else.
    pub fn path_of(&self, address: &str) -> Option<String> {
        let address = address
            .split(['?', '#'])
            .next()
            .filter(|it| !(it.is_empty() || it.contains(':') || it.starts_with("//")))?;
        let address =
            js_sys::decode_uri_component(address).map_or_else(|_| address.to_owned(), String::from);
        let mut parts = Vec::from_iter(self.path.split('/').filter(|_| !address.starts_with('/')));
        parts.pop();
        for part in address.split('/') {
            match part {
                "" | "." => {}
                ".." => drop(parts.pop()?),
                part => parts.push(part),
            }
        }
        Some(parts.join("/"))
    }

    /// Reads an image, as a `data:` address.
    pub async fn image(self, path: String) -> Result<String> {
        call(RunImage {
            run: self.run,
            path,
        })
        .await
    }
}

/// `link` stands for one that is not shown.
pub fn draw(url: String, label: String, link: impl Fn() -> AnyView + Send + 'static) -> AnyView {
    let image = move |address: String| {
        view! { <img data-test="image" src=address alt=label.clone() /> }.into_any()
    };
    if url.starts_with("data:image/") {
        return image(url);
    }
    let Some((path, files)) =
        use_context::<Files>().and_then(|files| Some((files.path_of(&url)?, files)))
    else {
        return link();
    };
    let loaded = LocalResource::new(move || files.clone().image(path.clone()));
    let shown = move || match loaded.get() {
        None => link(),
        Some(Ok(address)) => image(address),
        Some(Err(error)) => {
            view! { {link()} " " <small class="warn">{words().error(&error)}</small> }.into_any()
        }
    };
    shown.into_any()
}
