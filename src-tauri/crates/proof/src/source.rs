//! Tells tests, and the settings that run them, from the product. Nothing here does I/O.

mod cases;
mod commands;
mod inline;
mod modules;
mod names;
mod narrowing;
mod objects;
mod recipes;
mod roles;
mod settings;
#[cfg(test)]
mod unit_tests;

use std::ops::Range;

pub use self::modules::{declarers, test_modules};
use crate::syntax::{Language, Node, Syntax, among, extension, file_name};

const PROGRAMS: &str = "py pyw pyx js jsx mjs cjs ts tsx mts cts vue svelte astro rs go java kt kts \
    scala groovy clj cljs cljc c h cc cpp cxx hh hpp hxx m mm cu cs fs vb swift rb php pl pm lua r \
    jl dart ex exs erl hs ml mli elm zig nim cr d v sv vhd sol sh bash zsh fish bats ps1 bat cmd \
    sql tcl awk f f90 pas adb asm s lisp el scm rkt coffee gd gleam";

/// What a file is as a whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Tests, and their helpers, data and snapshots.
    Test,
    /// It decides which tests run, or how.
    Runner,
    /// All else. Parts of it may still be tests or their settings: see [`graft`].
    Product,
}

/// `text` is the file's before the change if it had one, and empty if it is binary or not at hand.
/// `checks` are the commands that judge the change.
pub fn role(path: &str, text: &str, checks: &[String]) -> Role {
    roles::role(path, text, checks)
}

/// Whether it is source code, in any language, as opposed to a document, data or settings.
pub fn is_program(path: &str) -> bool {
    among(&extension(path).to_ascii_lowercase(), PROGRAMS)
}

/// Whether two versions of a file differ in comments and layout alone. Without a parser, none do.
pub fn is_same_code(path: &str, old: &str, new: &str) -> bool {
    let outline = |text| {
        let syntax = Syntax::parse(Language::of(path)?, text)?;
        let is_code = |node: &Node| !node.lineage().any(|it| it.kind().ends_with("comment"));
        let entry = |node: Node| {
            let is_leaf = node.parent().is_some() && node.children().next().is_none();
            let text = if is_leaf { node.text() } else { "" };
            (
                node.lineage().count(),
                node.kind().to_owned(),
                text.to_owned(),
            )
        };
        let nodes = syntax.root().descendants().filter(is_code);
        Some(Vec::from_iter(nodes.map(entry)))
    };
    old != new && outline(old).is_some_and(|old| Some(old) == outline(new))
}

/// Whether a file's text makes any assertion.
pub fn holds_tests(path: &str, text: &str) -> bool {
    roles::holds_tests(path, text)
}

/// A [`Role::Product`] file's `product` with the tests and test settings of `tests` in the place of its own. It is
/// `product` byte for byte where those are the same in both but for layout, and for a kind of file that holds none. A
/// version that does not exist is passed as empty.
pub fn graft(path: &str, product: &str, tests: &str, checks: &[String]) -> String {
    let (mark, own) = product.split_at(product.len() - without_bom(product).len());
    let tests = without_bom(tests);
    if own == tests {
        return product.to_owned();
    }
    let name = file_name(path);
    let grafted = match name {
        "package.json" => objects::package(own, tests, checks),
        "pyproject.toml" => settings::pyproject(own, tests),
        "Cargo.toml" => settings::cargo_manifest(own, tests),
        "config.toml" | "config" if path.ends_with(&format!(".cargo/{name}")) => {
            settings::cargo_config(own, tests)
        }
        "setup.cfg" => settings::setup_cfg(own, tests),
        ".npmrc" => settings::npmrc(own, tests),
        "pom.xml" => settings::pom(own, tests),
        "build.gradle" | "build.gradle.kts" => settings::gradle(own, tests),
        "Makefile" | "makefile" | "GNUmakefile" | "justfile" | "Justfile" | ".justfile" => {
            recipes::graft(own, tests, checks)
        }
        _ => Language::of(path).and_then(|language| {
            if name.starts_with("vite.config.") {
                objects::vite(language, own, tests)
            } else {
                inline::graft(language, own, tests)
            }
        }),
    };
    grafted.map_or_else(|| product.to_owned(), |text| format!("{mark}{text}"))
}

/// One test as its source has it.
#[derive(Clone, Debug, PartialEq)]
pub struct TestCase {
    /// As [`crate::report::TestId::function`] has it.
    pub function: String,
    /// The classes, modules or suites around it, outermost first.
    pub within: Vec<String>,
    /// All of it as written, with its attributes or decorators.
    pub text: String,
    /// Its tokens, with one space between them and without its name or comments. It is the same
    /// after the test has been moved, renamed or formatted.
    pub tokens: String,
}

pub(crate) use narrowing::{cut, tests_needing, without_names};

/// The tests that a file defines. There are none in a language that has no parser here.
pub fn tests(path: &str, text: &str) -> Vec<TestCase> {
    let syntax = Language::of(path).and_then(|language| Syntax::parse(language, text));
    syntax
        .map(|syntax| cases::find(&syntax))
        .unwrap_or_default()
}

/// The names by which a test would mention what changed in a product file: those of the functions,
/// types and constants that hold a changed line. Where none does, all that the file defines; and
/// in a language that has no parser here, the file's name.
pub fn changed_names(path: &str, old: &str, new: &str) -> Vec<String> {
    names::changed(path, old, new)
}

fn without_bom(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}

/// Bytes of a text, and what takes their place.
type Edit = (Range<usize>, String);

/// Edits at one place keep their order. One that overlaps an earlier one is left out.
fn apply(text: &str, mut edits: Vec<Edit>) -> String {
    edits.sort_by_key(|(range, _)| (range.start, range.end));
    let mut result = String::new();
    let mut done = 0;
    for (range, replacement) in edits {
        if let Some(kept) = text.get(done..range.start) {
            result.push_str(kept);
            result.push_str(&replacement);
            done = range.end;
        }
    }
    result + text.get(done..).unwrap_or("")
}
