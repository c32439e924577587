//! The front end, as the build script lists it.
//!
//! Tauri's own embedding would hash and compress the wasm module in an unoptimised macro on every
//! build, and unpack it on every start.

use std::borrow::Cow;

use tauri::{
    Assets, Runtime,
    utils::assets::{AssetKey, AssetsIter, CspHash},
};

static FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/assets.rs"));

pub struct Embedded;

impl<R: Runtime> Assets<R> for Embedded {
    fn get(&self, key: &AssetKey) -> Option<Cow<'_, [u8]>> {
        let file = FILES.iter().find(|(address, _)| *address == key.as_ref());
        file.map(|(_, content)| Cow::Borrowed(*content))
    }

    fn iter(&self) -> Box<AssetsIter<'_>> {
        Box::new(
            FILES
                .iter()
                .map(|&(address, content)| (address.into(), content.into())),
        )
    }

    /// The page has no inline scripts or styles to allow.
    fn csp_hashes(&self, _page: &AssetKey) -> Box<dyn Iterator<Item = CspHash<'_>> + '_> {
        Box::new(std::iter::empty())
    }
}
