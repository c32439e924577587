//! What `cargo test` prints. Stable Rust has no other report.

mod binary;

use std::collections::{HashMap, HashSet};

use self::binary::Results;
use super::{Outcome, ReportBuilder, ReportError, TestId};

/// Before a line of `cargo.awk`'s own, and before one of Cargo's.
const NOTE: char = '\u{1}';
const OWN: char = '\u{2}';
/// How Cargo says that what was named is not there.
const MISSING: [&str; 7] = [
    "no test target",
    "no bin target",
    "no example target",
    "no library targets",
    "did not match any packages",
    "not found in workspace",
    "could not find `Cargo.toml`",
];

/// Cargo's line for one test binary, and what follows it.
struct Section<'a> {
    header: &'a str,
    text: &'a str,
}

pub(super) fn read_record(record: &str, builder: &mut ReportBuilder) -> Result<(), ReportError> {
    let mut notes = record
        .split(&format!("\n{NOTE}"))
        .collect::<Vec<_>>()
        .into_iter();
    let first = notes.next().unwrap_or_default();
    let (folder, output) = first.split_once('\n').unwrap_or((first, ""));
    let folder = builder.inside(
        "",
        folder
            .trim_start_matches(NOTE)
            .trim_start_matches("folder "),
    );
    let (mut status, mut lists) = (None, HashMap::new());
    for note in notes {
        let (line, rest) = note.split_once('\n').unwrap_or((note, ""));
        status = line.strip_prefix("exit ").or(status);
        let names: HashSet<_> = rest
            .lines()
            .filter_map(|it| it.strip_suffix(": test"))
            .collect();
        lists.extend(
            line.strip_prefix("list ")
                .filter(|_| !names.is_empty())
                .map(|it| (it, names)),
        );
    }
    let sections = sections(output, |line| line.strip_prefix(OWN));
    let is_missing = MISSING.iter().any(|words| output.contains(words));
    let could_build = status == Some("0") || !sections.is_empty() || is_missing;
    builder.ran(status.is_some() && could_build);
    add(&sections, &folder.unwrap_or_default(), &lists, builder)
}

/// Reads the output of a Cargo that no shim stood before: on Windows, or one that is named by its full path.
pub(super) fn read_output(output: &str, builder: &mut ReportBuilder) -> Result<(), ReportError> {
    let sections = sections(output, Some);
    let has_names = |it: &Section| Results::of(it.text, None).is_none_or(|it| !it.is_terse);
    if !output.contains("\nrunning ") || sections.is_empty() || !sections.iter().all(has_names) {
        return Ok(());
    }
    // Without --no-fail-fast, it has stopped at the first binary that failed.
    let has_stopped =
        output.contains("\nerror: test failed") && !output.contains(" failed:\n    `");
    builder.ran(!has_stopped);
    add(&sections, "", &HashMap::new(), builder)
}

fn sections<'a>(output: &'a str, own: fn(&'a str) -> Option<&'a str>) -> Vec<Section<'a>> {
    let (mut headers, mut at) = (Vec::new(), 0);
    for line in output.split_inclusive('\n') {
        headers.extend(
            own(line)
                .filter(|it| is_header(it))
                .map(|it| (it.trim(), at, at + line.len())),
        );
        at += line.len();
    }
    let ends = headers.iter().skip(1).map(|next| next.1).chain([at]);
    let section = |(&(header, _, start), end): (&(&'a str, usize, usize), usize)| Section {
        header,
        text: &output[start..end],
    };
    headers.iter().zip(ends).map(section).collect()
}

/// Whether a line begins a test binary's run. With `--verbose`, Cargo also says that it is running the compiler and
/// build scripts.
fn is_header(line: &str) -> bool {
    let is_build = ["--crate-name", "build-script-build", "build_script_build"]
        .iter()
        .any(|it| line.contains(it));
    (line.starts_with("     Running ") && !is_build) || line.starts_with("   Doc-tests ")
}

fn add(
    sections: &[Section],
    folder: &str,
    lists: &HashMap<&str, HashSet<&str>>,
    builder: &mut ReportBuilder,
) -> Result<(), ReportError> {
    for section in sections {
        if section.header.starts_with("Doc-tests") {
            add_doc_tests(section.text, folder, builder)?;
            continue;
        }
        let (source, binary) = target(section.header);
        let root = crate_root(source, binary, folder, builder);
        let label = root.as_deref().unwrap_or(source);
        let Some(results) = Results::of(section.text, lists.get(binary)) else {
            // A program with a harness of its own is one test, and its exit status is the result.
            let outcome = match section.text.contains("error: test failed") {
                true => Outcome::Failed,
                false => Outcome::Passed,
            };
            let function = label
                .rsplit('/')
                .next()
                .unwrap_or(label)
                .trim_end_matches(".rs");
            let (name, function) = (label.to_owned(), function.to_owned());
            builder.add(
                TestId {
                    name,
                    function,
                    file: root.clone(),
                },
                outcome,
            )?;
            continue;
        };
        if results.is_terse {
            return Err(ReportError::unreadable("the tests are not named"));
        }
        builder.ran(results.is_complete);
        let mut files = HashMap::new();
        for (name, outcome) in results.tests {
            let (module, function) = name.rsplit_once("::").unwrap_or(("", name));
            let find = || {
                root.as_deref()
                    .map(|root| module_file(root, module, builder))
            };
            let id = TestId {
                name: format!("{label}::{name}"),
                function: function.to_owned(),
                file: files.entry(module).or_insert_with(find).clone(),
            };
            builder.add(id, outcome)?;
        }
    }
    Ok(())
}

/// Rustdoc runs those that it can merge first, and then the others.
fn add_doc_tests(text: &str, folder: &str, builder: &mut ReportBuilder) -> Result<(), ReportError> {
    let runs = Results::of_each(text);
    builder.ran(!runs.is_empty() && runs.iter().all(|run| run.is_complete));
    let mut tests = Vec::new();
    for (name, outcome) in runs.into_iter().flat_map(|run| run.tests) {
        let (name, line) = name.rsplit_once("(line ").unwrap_or((name, ""));
        let line = line.split(')').next().and_then(|it| it.parse::<u32>().ok());
        tests.push((
            name.trim_end_matches([' ', '-']).replace('\\', "/"),
            line,
            outcome,
        ));
    }
    tests.sort_by(|a, b| (&a.0, a.1).cmp(&(&b.0, b.1)));
    for (name, _, outcome) in tests {
        let (path, item) = name.split_once(" - ").unwrap_or((&name, ""));
        let id = TestId {
            function: item.rsplit("::").next().unwrap_or(item).to_owned(),
            file: find_above(folder, path, builder),
            name,
        };
        builder.add(id, outcome)?;
    }
    Ok(())
}

/// `Running unittests src/lib.rs (target/debug/deps/calc-1f)` gives the two paths. With
/// `--verbose`, Cargo shows the binary's command line instead.
fn target(header: &str) -> (&str, &str) {
    let rest = header.trim_start_matches("Running ");
    let rest = rest.trim_start_matches("unittests ");
    if let Some(command) = rest.strip_prefix('`') {
        let command = command.trim_start_matches('\'');
        let name = command.rfind("/deps/").map_or(0, |at| at + "/deps/".len());
        let length = command[name..].find([' ', '`', '\'']).unwrap_or_default();
        let binary = &command[..name + length];
        return (binary[name..].split('-').next().unwrap_or_default(), binary);
    }
    let (source, binary) = rest.split_once(" (").unwrap_or((rest, ""));
    (source, binary.trim_end_matches(')'))
}

/// Cargo names it from its package. The list of sources beside the binary names it from the workspace.
fn crate_root(source: &str, binary: &str, folder: &str, builder: &ReportBuilder) -> Option<String> {
    let listed = || {
        let binary = builder.inside(folder, binary.trim_end_matches(".exe"))?;
        let list = ReportBuilder::head(&builder.observed.tree, &format!("{binary}.d")).ok()?;
        let sources = list.split_once(".d: ")?.1;
        find_above(
            &binary,
            &sources[..sources.find(".rs")? + 3].replace(r"\ ", " "),
            builder,
        )
    };
    listed().or_else(|| find_above(folder, source, builder))
}

/// `path` from `folder`, or from the nearest folder above that has it.
fn find_above(folder: &str, path: &str, builder: &ReportBuilder) -> Option<String> {
    let above = folder.rmatch_indices('/').map(|(end, _)| &folder[..end]);
    let folders = [folder].into_iter().chain(above).chain([""]);
    let mut paths = folders.filter_map(|folder| builder.inside(folder, path));
    paths.find(|path| builder.observed.tree.has_file(path))
}

/// The file of the innermost of the modules that has one.
fn module_file(root: &str, module: &str, builder: &ReportBuilder) -> String {
    let folder = &root[..root.rfind('/').map_or(0, |end| end + 1)];
    let path = module.replace("::", "/");
    let outer = path.rmatch_indices('/').map(|(end, _)| &path[..end]);
    let modules = [path.as_str()]
        .into_iter()
        .chain(outer)
        .filter(|it| !it.is_empty());
    let mut files =
        modules.flat_map(|it| [format!("{folder}{it}.rs"), format!("{folder}{it}/mod.rs")]);
    let file = files.find(|file| builder.observed.tree.has_file(file));
    file.unwrap_or_else(|| root.to_owned())
}
