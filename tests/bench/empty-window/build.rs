//! Builds the page, which is an example of the front end's so that the two share their Leptos.

use std::{
    env,
    error::Error,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

const PAGE: &str = r#"<!doctype html><meta charset="utf-8"><script type="module" src="boot.js"></script><body></body>"#;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=../../../ui/examples/empty.rs");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let page = out.join("page");
    fs::create_dir_all(&page)?;
    // The wrapper is clippy, and what it makes of this program is never run.
    if env::var_os("RUSTC_WORKSPACE_WRAPPER").is_none() {
        build_module(&out, &page)?;
    }
    fs::write(page.join("index.html"), PAGE)?;
    fs::copy("../../../ui/public/boot.js", page.join("boot.js"))?;
    let config = serde_json::json!({ "build": { "frontendDist": page } });
    println!("cargo::rustc-env=TAURI_CONFIG={config}");
    Ok(tauri_build::try_build(tauri_build::Attributes::new())?)
}

fn build_module(out: &Path, page: &Path) -> Result<(), Box<dyn Error>> {
    let (profile, folder) = match env::var("PROFILE")?.as_str() {
        "release" => ("wasm", "wasm"),
        _ => ("dev", "debug"),
    };
    let target = out.ancestors().nth(4).unwrap_or(out).join("ui");
    let built = Command::new(env::var("CARGO")?)
        .args("build -p convene-ui --example empty --target wasm32-unknown-unknown".split(' '))
        .args(["--profile", profile, "--target-dir"])
        .arg(&target)
        .env_remove("CARGO_ENCODED_RUSTFLAGS")
        .status()?;
    if !built.success() {
        return Err("the page did not build".into());
    }

    let module = format!("wasm32-unknown-unknown/{folder}/examples/empty.wasm");
    wasm_bindgen_cli_support::Bindgen::new()
        .input_path(target.join(module))
        .out_name("ui")
        .web(true)?
        .omit_default_module_path(false)
        .remove_name_section(true)
        .generate(page)?;
    Ok(())
}
