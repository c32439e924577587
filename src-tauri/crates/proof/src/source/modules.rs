//! Rust files that are built only for tests, which their `mod` line in another file says.

use std::collections::HashMap;

use crate::syntax::{Language, Syntax};

/// Each file that may declare the module at `path`, or one around it, with that module's name.
pub fn declarers(path: &str) -> Vec<(String, &str)> {
    let mut module = (path.strip_suffix("/mod.rs")).or_else(|| path.strip_suffix(".rs"));
    let mut found = Vec::new();
    while let Some(inner) = module {
        module = inner.rsplit_once('/').map(|(folder, _)| folder);
        let (folder, name) = inner.split_at(module.map_or(0, |outer| outer.len() + 1));
        let beside = ["lib.rs", "main.rs", "mod.rs"].map(|file| format!("{folder}{file}"));
        let above = module.map(|outer| format!("{outer}.rs"));
        found.extend(beside.into_iter().chain(above).map(|file| (file, name)));
    }
    found
}

/// The modules that a file declares for tests alone, and that have files of their own.
pub fn test_modules(text: &str) -> Vec<String> {
    let syntax = (text.contains("test")).then(|| Syntax::parse(Language::Rust, text));
    let Some(syntax) = syntax.flatten() else {
        return Vec::new();
    };
    let mut is_for_tests = HashMap::new();
    for item in syntax.root().parts() {
        if item.kind() == "mod_item" && item.field("body").is_none() {
            *is_for_tests.entry(item.field_text("name")).or_insert(true) &= item.is_inline_test();
        }
    }
    is_for_tests.retain(|_, is| *is);
    is_for_tests.into_keys().map(str::to_owned).collect()
}
