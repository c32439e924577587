//! Builds the front end, so that `cargo run` and `cargo install --git` need no other tool.

use std::{
    env,
    error::Error,
    fmt::Write,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const WASM: &str = "wasm32-unknown-unknown";

/// What the front end is made from, relative to the workspace.
const INPUTS: &[&str] = &[
    "ui",
    "i18n",
    "src-tauri/crates/i18n",
    "src-tauri/crates/protocol",
    "src-tauri/crates/translations",
    ".cargo",
    "Cargo.lock",
    "Cargo.toml",
    "clippy.toml",
];

fn main() -> Result<()> {
    for input in INPUTS {
        println!("cargo::rerun-if-changed=../{input}");
    }
    println!("cargo::rerun-if-env-changed=CLIPPY_ARGS");
    let root = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?).join("..");
    let out = PathBuf::from(env::var("OUT_DIR")?);

    let mut assets = String::new();
    // Clippy links nothing, so it has no use for the module.
    if env::var_os("CLIPPY_ARGS").is_none() {
        list(&bind(&compile(&root, &out)?, &out)?, "", &mut assets)?;
    }
    list(&root.join("ui/public"), "", &mut assets)?;
    fs::write(out.join("assets.rs"), format!("&[{assets}]"))?;

    let manifest = include_str!("packaging/windows.manifest");
    let windows = tauri_build::WindowsAttributes::new().app_manifest(manifest);
    let attributes = tauri_build::Attributes::new().windows_attributes(windows);
    Ok(tauri_build::try_build(attributes)?)
}

/// Returns the folder that has the main module, its parts and the scripts that load them.
fn bind(module: &Path, out: &Path) -> Result<PathBuf> {
    let bound = out.join("bound");
    if bound.exists() {
        fs::remove_dir_all(&bound)?;
    }
    wasm_bindgen_cli_support::Bindgen::new()
        .input_path(split(module, &bound)?)
        // The parts import these from the main module.
        .keep_lld_exports(true)
        .demangle(false)
        .out_name("ui")
        .web(true)?
        .omit_default_module_path(false)
        .remove_name_section(true)
        .generate(&bound)?;
    Ok(bound)
}

/// Writes the parts that `ui/src/lazy.rs` loads into `folder`, and returns the path of what is left.
fn split(module: &Path, folder: &Path) -> Result<PathBuf> {
    let (whole, main) = (fs::read(module)?, folder.with_file_name("main.wasm"));
    let mut options = wasm_split_cli_support::Options::new(&whole);
    options.output_dir = folder;
    options.main_out_path = &main;
    options.main_module = "./ui.js";
    for part in wasm_split_cli_support::transform(options)?.split_modules {
        // Written again, a part loses its functions' names and the linker's padding.
        let mut config = walrus::ModuleConfig::new();
        config.generate_name_section(false);
        config.parse_file(&part)?.emit_wasm_file(&part)?;
    }
    Ok(main)
}

/// Returns the path of the wasm module.
fn compile(root: &Path, out: &Path) -> Result<PathBuf> {
    // `out` is TARGET/PROFILE/build/PACKAGE/out, and the outer cargo holds the lock on TARGET/PROFILE.
    let (profile, folder) = match env::var("PROFILE")?.as_str() {
        "release" => ("wasm", "wasm"),
        _ if out
            .ancestors()
            .nth(3)
            .is_some_and(|it| it.ends_with("local")) =>
        {
            ("local-wasm", "local-wasm")
        }
        _ => ("dev", "debug"),
    };
    let shared = out.ancestors().nth(4).unwrap_or(out);
    // Cargo takes its own git checkouts to never change, and would reuse another commit's front end.
    let is_checkout = root.join(".cargo-ok").exists();
    let target = if is_checkout { out } else { shared }.join("ui");
    let status = Command::new(env::var("CARGO")?)
        .current_dir(root)
        .args([
            "rustc",
            "--bin",
            "convene-ui",
            "-p",
            "convene-ui",
            "--target",
            WASM,
            "--profile",
            profile,
        ])
        .arg("--target-dir")
        .arg(&target)
        // Splitting it needs to know what refers to what.
        .args(["--", "-Clink-arg=--emit-relocs"])
        // The outer build's flags are for another target. Its wrapper stays: `scripts/test` lints through it.
        .env_remove("CARGO_ENCODED_RUSTFLAGS")
        .status()?;
    if !status.success() {
        return Err(format!("the front end did not build for {WASM}; see the errors above").into());
    }
    Ok(target.join(WASM).join(folder).join("convene-ui.wasm"))
}

/// Adds an `(address, content)` pair of Rust source for each file beneath `folder`.
fn list(folder: &Path, address: &str, assets: &mut String) -> Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let address = format!("{address}/{}", entry.file_name().display());
        let path = entry.path();
        if path.is_dir() {
            list(&path, &address, assets)?;
        } else {
            write!(assets, "({address:?}, include_bytes!({path:?})),")?;
        }
    }
    Ok(())
}
