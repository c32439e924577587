//! Embeds the files of `i18n/`, so that a new namespace needs no code. Each language is embedded
//! apart, so that a program parses only the one that it shows.

use std::{
    collections::BTreeMap,
    env,
    error::Error,
    fmt::Write,
    fs,
    path::{Path, PathBuf},
};

use serde_json::Value;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let root = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?).join("../../../i18n");
    println!("cargo::rerun-if-changed=../../../i18n");

    let mut files = String::from("&[");
    for language in ["en", "zh", "ja"] {
        let mut namespaces = read(&root)?;
        for texts in namespaces.values_mut() {
            texts.retain(|_, text| text.get(language).is_some());
            texts
                .values_mut()
                .for_each(|text| *text = text[language].take());
        }
        namespaces.extend(read(&root.join("errors").join(language))?);
        for (namespace, texts) in namespaces {
            let json = serde_json::to_string(&texts)?;
            write!(files, "({language:?}, {namespace:?}, {json:?}),")?;
        }
    }
    files.push(']');
    fs::write(PathBuf::from(env::var("OUT_DIR")?).join("files.rs"), files)?;
    Ok(())
}

/// The entries of each JSON file in `folder`, by its namespace.
fn read(folder: &Path) -> Result<BTreeMap<String, BTreeMap<String, Value>>> {
    let mut namespaces = BTreeMap::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        let name = path.file_name().and_then(|name| name.to_str());
        if let Some(namespace) = name.and_then(|name| name.strip_suffix(".json")) {
            let entries = serde_json::from_slice(&fs::read(&path)?)
                .map_err(|error| format!("{}: {error}", path.display()))?;
            namespaces.insert(namespace.to_owned(), entries);
        }
    }
    Ok(namespaces)
}
