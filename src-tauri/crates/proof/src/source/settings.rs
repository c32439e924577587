//! Grafts the test settings of manifests and of tools' own files.

use std::{collections::BTreeSet, ops::Range};

use toml_edit::{DocumentMut, Item, Table, Value};

use super::apply;
use crate::syntax::among;

pub fn pyproject(product: &str, tests: &str) -> Option<String> {
    toml(
        product,
        tests,
        &["tool.pytest", "tool.tox", "project.entry-points.pytest11"],
    )
}

pub fn cargo_manifest(product: &str, tests: &str) -> Option<String> {
    // Part of a manifest is of no use, and Cargo refuses it.
    if product.trim().is_empty() || tests.trim().is_empty() {
        return None;
    }
    let paths = [
        "test",
        "package.autotests",
        "profile.test",
        "lib.test",
        "lib.doctest",
        "lib.harness",
    ];
    let grafted = toml(product, tests, &paths);
    let mut own: DocumentMut = grafted.as_deref().unwrap_or(product).parse().ok()?;
    let other: DocumentMut = tests.parse().ok()?;
    let mut changed = grafted.is_some();
    for kind in ["bin", "example", "bench"] {
        let targets = own.get_mut(kind).and_then(Item::as_array_of_tables_mut);
        for target in targets.into_iter().flat_map(|targets| targets.iter_mut()) {
            let mut others = other
                .get(kind)
                .and_then(Item::as_array_of_tables)
                .into_iter()
                .flatten();
            let twin = others.find(|twin| meaning(twin.get("name")) == meaning(target.get("name")));
            // A bench or an example that is new needs its own `harness`.
            if twin.is_none() && kind != "bin" {
                continue;
            }
            for key in ["test", "doctest", "harness"] {
                let wanted = twin.and_then(|twin| twin.get(key));
                if meaning(target.get(key)) != meaning(wanted) {
                    changed = true;
                    match wanted {
                        Some(wanted) => target.insert(key, wanted.clone()),
                        None => target.remove(key),
                    };
                }
            }
        }
    }
    changed.then(|| own.to_string())
}

pub fn cargo_config(product: &str, tests: &str) -> Option<String> {
    toml(
        product,
        tests,
        &[
            "alias",
            "target.*.runner",
            "build.rustc-wrapper",
            "build.rustc",
            "build.rustdoc",
        ],
    )
}

/// Takes the values at these dotted paths, in which `*` is any key, from `tests`.
fn toml(product: &str, tests: &str, paths: &[&str]) -> Option<String> {
    let mut own: DocumentMut = product.parse().ok()?;
    let other: DocumentMut = tests.parse().ok()?;
    let mut changed = false;
    for path in paths {
        let path: Vec<_> = path.split('.').collect();
        changed |= copy(own.as_item_mut(), Some(other.as_item()), &path);
    }
    changed.then(|| own.to_string())
}

/// Says whether anything changed.
fn copy(own: &mut Item, other: Option<&Item>, path: &[&str]) -> bool {
    let Some((step, rest)) = path.split_first() else {
        return false;
    };
    let keys: BTreeSet<String> = match *step {
        "*" => [Some(&*own), other]
            .into_iter()
            .flatten()
            .filter_map(Item::as_table_like)
            .flat_map(|table| table.iter().map(|(key, _)| key.to_owned()))
            .collect(),
        key => [key.to_owned()].into(),
    };
    let inline = own.is_inline_table();
    let Some(table) = own.as_table_like_mut() else {
        return false;
    };
    let mut changed = false;
    for key in keys {
        let wanted = other.and_then(|other| other.get(&key));
        let new = if rest.is_empty() {
            if meaning(table.get(&key)) == meaning(wanted) {
                continue;
            }
            wanted.cloned()
        } else if let Some(inner) = table.get_mut(&key) {
            changed |= copy(inner, wanted, rest);
            continue;
        } else {
            let mut inner = Table::new();
            inner.set_implicit(true);
            let mut inner = Item::Table(inner);
            if !copy(&mut inner, wanted, rest) {
                continue;
            }
            Some(inner)
        };
        changed = true;
        table.remove(&key);
        // As a value it cannot be mixed up with the tables around it, whose order it does not share.
        let new = match new {
            Some(item) if inline || rest.is_empty() => item.into_value().ok().map(Item::Value),
            new => new,
        };
        if let Some(new) = new {
            table.insert(&key, new);
        }
    }
    changed
}

/// The same for the same data, however it is written.
fn meaning(item: Option<&Item>) -> Option<serde_json::Value> {
    fn data(value: &Value) -> serde_json::Value {
        match value {
            Value::String(text) => text.value().as_str().into(),
            Value::Integer(number) => (*number.value()).into(),
            Value::Float(number) => (*number.value()).into(),
            Value::Boolean(flag) => (*flag.value()).into(),
            Value::Datetime(time) => time.value().to_string().into(),
            Value::Array(values) => values.iter().map(data).collect(),
            Value::InlineTable(table) => table
                .iter()
                .map(|(key, value)| (key, data(value)))
                .collect(),
        }
    }
    item?.clone().into_value().ok().as_ref().map(data)
}

pub fn setup_cfg(product: &str, tests: &str) -> Option<String> {
    swap(product, tests, product.len(), |text| {
        let mut inside = false;
        lines_where(text, |line| {
            if let Some(section) = line.strip_prefix('[') {
                inside = among(
                    section.split(']').next().unwrap_or(""),
                    "tool:pytest pytest nosetests",
                );
            }
            inside && !line.trim_start().starts_with(['#', ';'])
        })
    })
}

pub fn npmrc(product: &str, tests: &str) -> Option<String> {
    swap(product, tests, product.len(), |text| {
        lines_where(text, |line| {
            let key = line
                .split('=')
                .next()
                .unwrap_or("")
                .trim()
                .replace('_', "-");
            among(
                key.trim_matches(['"', '\'']),
                "script-shell node-options if-present ignore-scripts",
            )
        })
    })
}

pub fn pom(product: &str, tests: &str) -> Option<String> {
    let plugins = |text: &str| {
        let mut plugins = elements(text, "plugin");
        plugins.retain(|plugin| {
            ["maven-surefire-plugin", "maven-failsafe-plugin"]
                .iter()
                .any(|name| text[plugin.clone()].contains(name))
        });
        plugins
    };
    let properties = |text: &str| {
        let Some(all) = elements(text, "properties").into_iter().next() else {
            return Vec::new();
        };
        let names = "skipTests skipITs maven.test.skip maven.test.failure.ignore testFailureIgnore test groups excludedGroups";
        let mut found: Vec<_> = names
            .split(' ')
            .flat_map(|name| elements(text, name))
            .filter(|found| all.contains(&found.start))
            .collect();
        found.sort_by_key(|found| found.start);
        found
    };
    let step = |text: &str, find: &dyn Fn(&str) -> Vec<Range<usize>>, holders: &[&str]| {
        if same(text, &find(text), tests, &find(tests)) {
            return None;
        }
        let mut text = text.to_owned();
        for pair in holders.windows(2) {
            if !text.contains(&format!("</{}>", pair[1])) {
                let at = text.rfind(&format!("</{}>", pair[0]))?;
                text.insert_str(at, &format!("<{0}></{0}>", pair[1]));
            }
        }
        let at = text.find(&format!("</{}>", holders.last()?))?;
        swap(&text, tests, at, find)
    };
    let first = step(product, &plugins, &["project", "build", "plugins"]);
    step(
        first.as_deref().unwrap_or(product),
        &properties,
        &["project", "properties"],
    )
    .or(first)
}

fn elements(text: &str, name: &str) -> Vec<Range<usize>> {
    let (open, close) = (format!("<{name}>"), format!("</{name}>"));
    let mut found: Vec<Range<usize>> = Vec::new();
    for (start, _) in text.match_indices(&open) {
        if found.last().is_none_or(|last| last.end <= start) {
            let Some(length) = text[start..].find(&close) else {
                break;
            };
            found.push(start..start + length + close.len());
        }
    }
    found
}

pub fn gradle(product: &str, tests: &str) -> Option<String> {
    swap(product, tests, product.len(), |text| {
        let mut depth = 0;
        lines_where(text, |line| {
            let heads = [
                "test {",
                "test{",
                "test.",
                "tasks.test",
                "tasks.named('test'",
                "tasks.named(\"test\"",
                "tasks.named<Test>",
                "tasks.withType(Test",
                "tasks.withType<Test>",
            ];
            let inside = depth > 0 || heads.iter().any(|head| line.starts_with(head));
            if inside {
                depth =
                    (depth + line.matches('{').count()).saturating_sub(line.matches('}').count());
            }
            inside
        })
    })
}

/// The runs of lines that `keep` picks.
fn lines_where(text: &str, mut keep: impl FnMut(&str) -> bool) -> Vec<Range<usize>> {
    let (mut found, mut at) = (Vec::<Range<usize>>::new(), 0);
    for line in text.split_inclusive('\n') {
        if keep(line) {
            match found.last_mut() {
                Some(last) if last.end == at => last.end += line.len(),
                _ => found.push(at..at + line.len()),
            }
        }
        at += line.len();
    }
    found
}

fn same(product: &str, ours: &[Range<usize>], tests: &str, theirs: &[Range<usize>]) -> bool {
    let squeezed = |text: &str, pieces: &[Range<usize>]| -> String {
        pieces
            .iter()
            .flat_map(|piece| text[piece.clone()].split_whitespace())
            .collect()
    };
    squeezed(product, ours) == squeezed(tests, theirs)
}

/// Puts the pieces that `find` picks in `tests` in the place of the product's, or else at `end`.
fn swap(
    product: &str,
    tests: &str,
    end: usize,
    find: impl Fn(&str) -> Vec<Range<usize>>,
) -> Option<String> {
    let (ours, theirs) = (find(product), find(tests));
    if same(product, &ours, tests, &theirs) {
        return None;
    }
    let at = ours.first().map_or(end, |first| first.start);
    let pieces: Vec<_> = theirs
        .into_iter()
        .map(|piece| tests[piece].trim_end())
        .collect();
    let mut edits: Vec<_> = ours
        .into_iter()
        .map(|piece| (piece, String::new()))
        .collect();
    if !pieces.is_empty() {
        let lead = if at == 0 || product[..at].ends_with('\n') {
            ""
        } else {
            "\n"
        };
        edits.push((at..at, format!("{lead}{}\n", pieces.join("\n"))));
    }
    Some(apply(product, edits))
}
