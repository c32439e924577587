//! Tells code that does not build from code that does the wrong thing, by what its check printed.

use regex::Regex;

use super::Trial;
use crate::report::Outcome;

/// Whichever file they name: a broken file can well be noticed in one that uses it.
const BUILD_FAILED: &str = r"(?mx)
    ^error:\ could\ not\ compile
  | ^error\[E\d+\]
  | ^FAIL\s.*\[(build|setup)\ failed\]$
  | \berror\ TS\d+:
  | COMPILATION\ ERROR | Compilation\ failed
  | ^ImportError:\ cannot\ import\ name
  | does\ not\ provide\ an\ export\ named";
/// `FILE` stands for the file, after any folders.
const SYNTAX_ERROR: &str = r#"(?mx)
    File\ "FILE",\ line\ \d+\n(.*\n){0,3}.*\b(Syntax|Indentation|Tab)Error\b
  | FILE:\d+\n(.*\n){0,4}SyntaxError\b
  | SyntaxError:\ FILE"#;
const DIAGNOSTIC: &str = r"(?mx)
    ^(vet:\ )?FILE:\d+:\d+:\ ([^wn]|w[^a]|n[^o])   # Go, ruff, flake8 and C, but for warnings and notes
  | ^\s*FILE(:\d+){1,2}(:|\ -)\ error\b            # javac, mypy and pyright
  | ^\[ERROR\]\ FILE:\[?\d+
  | ^(error|[A-Z]+\d+\ |[a-z-]+:\ ).*\n\s*-->\ FILE:\d+  # rustc, clippy and ruff
  | ^FILE\n\s+\d+:\d+\s+(error|warning)\s(.*\n)+.*\ \([1-9]\d*\ errors?,  # ESLint
  | ^FILE(:\d+:\d+)?\ (lint/|parse\ |format\ )     # Biome
  | ^([Ww]ould\ reformat:?|Diff\ in|\[warn\])\ FILE";
/// An error in the file's own top level while another was importing it.
const IMPORT_FAILED: &str = r#"(?mx)
    ^\s+File\ .*\n(\s{4}.*\n)*\s+File\ "FILE",\ line\ \d+,\ in\ <module>
  | ^FILE:\d+:\ in\ <module>                       # pytest, in brief and at length
  | ^>\s+(import|from)\ .*\n(.*\n){1,4}(_\ )+_?\n(([^_\n].*)?\n)*?FILE:\d+:
  | at\ Object\.<anonymous>\ \(FILE:\d+:\d+\)\n(\s+at\ .*\n)*\s+at\ (Module\.)?require\ "#;
/// The same in an ES module, which looks alike whether it was imported or run.
const MODULE_FAILED: &str = r"at file://FILE:\d+:\d+\n\s+at ModuleJob\.run";

pub(super) fn failed_to_build(trial: &Trial, path: &str) -> bool {
    let result = &trial.result;
    if result.passed() || result.exit.is_runaway() {
        return false;
    }
    // A tool that runs in a folder of the project names the file from there.
    let name = path.rsplit('/').next().unwrap_or(path);
    let escaped: String = name
        .chars()
        .map(|c| format!(r"\x{{{:x}}}", c as u32))
        .collect();
    let file = format!(r"(?:[^\s\x22][^\n\x22]*?[/\\]|/)?{escaped}");
    // Warnings have the form of errors, but are not why it failed.
    let output = format!("\n{}", result.output).replace("\nwarning: ", "\nWarning: ");
    let shows = |pattern: &str| {
        let pattern = Regex::new(&pattern.replace("FILE", &file));
        let pattern = pattern.inspect_err(|error| tracing::warn!(%error, path, "no pattern"));
        pattern.is_ok_and(|pattern| pattern.is_match(&output))
    };
    let tests = trial.report.iter().flat_map(|report| report.tests.values());
    let has_failed_test = tests.into_iter().any(|it| *it == Outcome::Failed);
    match (
        trial.report.as_ref().is_some_and(|it| it.load_failed),
        has_failed_test,
    ) {
        // A file of bare assertions is no test to node:test, but it has run.
        (true, false) => !output.contains("ERR_ASSERTION"),
        // A test may import the file only once it runs.
        (false, true) => shows(SYNTAX_ERROR) || shows(IMPORT_FAILED),
        _ => {
            [BUILD_FAILED, SYNTAX_ERROR, DIAGNOSTIC, IMPORT_FAILED]
                .into_iter()
                .any(shows)
                || (!result.command.contains(name) && shows(MODULE_FAILED))
        }
    }
}
