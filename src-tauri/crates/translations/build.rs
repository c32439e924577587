//! Embeds each `i18n/<language>/<namespace>.json`, so that a new namespace needs no code.

use std::{env, error::Error, fmt::Write, fs, path::PathBuf};

fn main() -> Result<(), Box<dyn Error>> {
    let root = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?).join("../../../i18n");
    println!("cargo::rerun-if-changed=../../../i18n");

    let mut files = String::from("&[");
    for language in ["en", "zh", "ja"] {
        for entry in fs::read_dir(root.join(language))? {
            let path = entry?.path();
            let name = path.file_name().and_then(|name| name.to_str());
            if let Some(namespace) = name.and_then(|name| name.strip_suffix(".json")) {
                let text = fs::read_to_string(&path)?;
                write!(files, "({language:?}, {namespace:?}, {text:?}),")?;
            }
        }
    }
    files.push(']');
    fs::write(PathBuf::from(env::var("OUT_DIR")?).join("files.rs"), files)?;
    Ok(())
}
