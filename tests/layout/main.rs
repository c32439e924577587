//! Holds the source to the rule that no modules import each other in a circle, but for a module
//! and its own children.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
    sync::LazyLock,
};

use regex::Regex;

/// A path from a crate's root, such as `["turn", "brief"]`.
type Route = Vec<String>;

/// The source of each module of one crate.
struct Crate(BTreeMap<Route, String>);

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

/// Comments, and unit tests, which end a file.
static LEFT_OUT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^\s*//.*$|#\[cfg\(test\)\]\s*mod \w+ \{(?s:.*)"));
static PATHS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\buse (\w+::[^;]+);|\b((?:crate|super)(?:::\w+)+)"));
static INNERMOST_GROUP: LazyLock<Regex> = LazyLock::new(|| pattern(r"((?:\w+::)*)\{([^{}]*)\}"));

/// Each path of a `use`, with its groups written out.
fn expand(tree: &str) -> Vec<String> {
    let mut tree = tree.to_owned();
    while let Some(group) = INNERMOST_GROUP.captures(&tree) {
        let items = group[2]
            .split(',')
            .map(str::trim)
            .filter(|it| !it.is_empty());
        let paths = Vec::from_iter(items.map(|item| format!("{}{item}", &group[1])));
        tree = tree.replacen(&group[0], &paths.join(","), 1);
    }
    let paths = tree
        .split(',')
        .filter_map(|it| it.split_whitespace().next());
    paths.map(str::to_owned).collect()
}

impl Crate {
    fn read(folder: &Path, route: &[String], modules: &mut BTreeMap<Route, String>) {
        for entry in fs::read_dir(folder).expect("the source is in the repository") {
            let path = entry.expect("its files can be listed").path();
            let name = path.file_stem().unwrap_or_default().display().to_string();
            let own = match name.as_str() {
                "lib" | "main" if route.is_empty() => Vec::new(),
                _ => [route, &[name]].concat(),
            };
            if path.is_dir() {
                Self::read(&path, &own, modules);
            } else if path.extension().is_some_and(|it| it == "rs") {
                let text = fs::read_to_string(&path).expect("the source is UTF-8");
                *modules.entry(own).or_default() += &LEFT_OUT.replace_all(&text, "");
            }
        }
    }

    /// All within the crate that `module` names.
    fn paths(&self, module: &Route) -> Vec<Route> {
        let found = PATHS.captures_iter(&self.0[module]);
        let paths = found.flat_map(|it| expand(it.extract::<1>().1[0]));
        let absolute = |path: String| {
            let mut route = module.clone();
            for (place, name) in path.split("::").enumerate() {
                match name {
                    "crate" => route.clear(),
                    "super" => drop(route.pop()),
                    "self" => {}
                    _ => route.push(name.to_owned()),
                }
                // It begins with the name of another crate.
                if place == 0 && !self.0.contains_key(&route) {
                    return None;
                }
            }
            Some(route)
        };
        paths.filter_map(absolute).collect()
    }

    /// The module that defines what `path` names, through any re-exports.
    fn owner(&self, path: &[String], paths: &BTreeMap<&Route, Vec<Route>>) -> Route {
        let length = (0..=path.len()).rfind(|it| self.0.contains_key(&path[..*it]));
        let (module, rest) = path.split_at(length.unwrap_or_default());
        let Some(name) = rest.first() else {
            return module.to_vec();
        };
        for import in &paths[&module.to_vec()] {
            let Some((last, source)) = import.split_last() else {
                continue;
            };
            let defines = |text: &String| {
                let kinds = ["struct", "enum", "fn", "type", "trait", "const"];
                let words = Vec::from_iter(text.split(|c: char| !c.is_alphanumeric() && c != '_'));
                words
                    .windows(2)
                    .any(|it| it[1] == name && kinds.contains(&it[0]))
            };
            if last == name && source != module {
                return self.owner(import, paths);
            } else if last == "*" && self.0.get(source).is_some_and(defines) {
                return source.to_vec();
            }
        }
        module.to_vec()
    }

    /// The modules that are in a circle, or that one leads through to another.
    fn circles(&self) -> Vec<String> {
        let paths = BTreeMap::from_iter(self.0.keys().map(|it| (it, self.paths(it))));
        let mut imports = BTreeSet::new();
        for (module, named) in &paths {
            let owners = named.iter().map(|path| self.owner(path, &paths));
            let others = owners.filter(|it| !it.starts_with(module) && !module.starts_with(it));
            imports.extend(others.map(|other| (module.join("::"), other.join("::"))));
        }
        loop {
            let (from, to): (BTreeSet<_>, BTreeSet<_>) = imports.iter().cloned().unzip();
            let before = imports.len();
            imports.retain(|it| to.contains(&it.0) && from.contains(&it.1));
            if imports.len() == before {
                return from.into_iter().collect();
            }
        }
    }
}

#[test]
fn no_modules_import_each_other_in_a_circle() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let crates = fs::read_dir(root.join("src-tauri/crates")).unwrap();
    let crates = crates.map(|it| it.unwrap().path());
    for folder in crates.chain([root.join("src-tauri"), root.join("ui")]) {
        let mut modules = BTreeMap::new();
        Crate::read(&folder.join("src"), &[], &mut modules);
        assert_eq!(Crate(modules).circles(), [""; 0], "{}", folder.display());
    }
}

#[test]
fn a_circle_is_found_through_groups_and_re_exports() {
    let circles = |last: &str| {
        let modules = [
            (vec![], "pub use a::*; pub use b::B;"),
            (
                vec!["a"],
                "use crate::{B, b::{self, child::Child}}; pub struct A;",
            ),
            (
                vec!["b"],
                "use self::child::Child; fn f() { super::c::g() }",
            ),
            (vec!["b", "child"], "use super::B;"),
            (vec!["c"], last),
        ];
        let owned = |(route, text): (Vec<&str>, &str)| {
            (
                route.into_iter().map(str::to_owned).collect(),
                text.to_owned(),
            )
        };
        Crate(modules.map(owned).into()).circles()
    };
    assert_eq!(circles("use crate::A;"), ["a", "b", "c"]);
    assert_eq!(circles("use std::a::A;"), [""; 0]);
}
