//! Gives the Windows program the manifest that lets it use long paths.

use std::{env, io, path};

const MANIFEST: &str = "../../packaging/windows.manifest";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed={MANIFEST}");
    if env::var("CARGO_CFG_TARGET_ENV").is_ok_and(|linker| linker == "msvc") {
        let manifest = path::absolute(MANIFEST)?;
        println!("cargo::rustc-link-arg-bins=/MANIFEST:EMBED");
        println!(
            "cargo::rustc-link-arg-bins=/MANIFESTINPUT:{}",
            manifest.display()
        );
    }
    Ok(())
}
