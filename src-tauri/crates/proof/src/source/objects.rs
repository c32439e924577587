//! Grafts the test settings that are members of an object: in `package.json` and Vite's config.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{apply, commands};
use crate::syntax::{Language, Node, Syntax};

const RUNNER_KEYS: [&str; 8] = [
    "jest", "mocha", "ava", "vitest", "tap", "jasmine", "nyc", "c8",
];
const LAUNCHERS: &str = "npm pnpm yarn bun node run-s run-p npm-run-all concurrently";
/// Each one that differs costs a parse. Past this, all the scripts are taken together.
const MAX_SCRIPTS: usize = 32;

pub fn package(product: &str, tests: &str, checks: &[String]) -> Option<String> {
    let [product, tests] =
        [product, tests].map(|text| if text.trim().is_empty() { "{}" } else { text });
    let own: Value = serde_json::from_str(product).ok()?;
    let other: Value = serde_json::from_str(tests).ok()?;
    let mut scripts = test_scripts(&[&own["scripts"], &other["scripts"]], checks);
    scripts.retain(|name| own["scripts"][name] != other["scripts"][name]);
    let mut keys: Vec<_> = RUNNER_KEYS
        .into_iter()
        .filter(|key| own[key] != other[key])
        .collect();
    if scripts.is_empty() && keys.is_empty() {
        return None;
    }
    // In brackets JSON is JavaScript, whose tree tells where each member is. Their order can matter.
    let (mut text, tests) = (format!("({product})"), format!("({tests})"));
    let source = Syntax::parse(Language::JavaScript, &tests)?;
    let source = first_object(source.root())?;
    if scripts.len() > MAX_SCRIPTS {
        scripts.clear();
        keys.push("scripts");
    }
    let mut set = |inside: Option<&str>, key: &str, member: Option<String>| {
        let syntax = Syntax::parse(Language::JavaScript, &text)?;
        let mut object = first_object(syntax.root())?;
        if let Some(inside) = inside {
            object = members(object, inside).last()?.field("value")?;
        }
        text = set_member(object, key, member.as_deref());
        Some(())
    };
    for key in keys {
        set(
            None,
            key,
            members(source, key)
                .last()
                .map(|member| member.text().to_owned()),
        )?;
    }
    if !scripts.is_empty() && !own["scripts"].is_object() {
        set(None, "scripts", Some("\"scripts\": {}".to_owned()))?;
    }
    for name in scripts {
        let member = other["scripts"]
            .get(&name)
            .map(|command| format!("{}: {command}", Value::from(&*name)));
        set(Some("scripts"), &name, member)?;
    }
    Some(text.get(1..text.len() - 1)?.to_owned())
}

/// The scripts that test, in either version.
fn test_scripts(versions: &[&Value], checks: &[String]) -> BTreeSet<String> {
    let all: BTreeSet<&str> = versions
        .iter()
        .filter_map(|scripts| scripts.as_object())
        .flat_map(|scripts| scripts.keys().map(String::as_str))
        .collect();
    let bodies = |name: &str| -> Vec<&str> {
        versions
            .iter()
            .filter_map(|scripts| scripts[name].as_str())
            .collect()
    };
    let called = |command: &str| -> Vec<&str> {
        let words = commands::arguments(command, LAUNCHERS);
        words
            .filter_map(|word| all.get(word.trim_start_matches("npm:")).copied())
            .collect()
    };
    let mut chosen: BTreeSet<&str> = all
        .iter()
        .copied()
        .filter(|name| *name == "test" || name.starts_with("test:"))
        .collect();
    chosen.extend(checks.iter().flat_map(|check| called(check)));
    let mut pending: Vec<_> = chosen.iter().copied().collect();
    while let Some(name) = pending.pop() {
        for next in bodies(name).into_iter().flat_map(called) {
            let direct = |name| {
                commands::sounds_like_test(name)
                    || bodies(name).into_iter().any(commands::runs_tests)
            };
            if !chosen.contains(next)
                && (direct(next) || bodies(next).into_iter().flat_map(called).any(direct))
            {
                chosen.insert(next);
                pending.push(next);
            }
        }
    }
    chosen.insert("test");
    chosen
        .into_iter()
        .flat_map(|name| ["pre", "", "post"].map(|hook| format!("{hook}{name}")))
        .collect()
}

pub fn vite(language: Language, product: &str, tests: &str) -> Option<String> {
    let own = Syntax::parse(language, product)?;
    let other = Syntax::parse(language, tests)?;
    let (object, source) = (config(own.root()), config(other.root()));
    let [mine, theirs] = [object, source].map(|object| members(object?, "test").last());
    let spelled = |member: Option<Node>| member.map(|member| member.spelling(&|_| false));
    if spelled(mine) == spelled(theirs) {
        return None;
    }
    let member = theirs.map(Node::text);
    match object {
        Some(object) => Some(set_member(object, "test", member)),
        None if product.trim().is_empty() => Some(format!("export default {{ {} }};\n", member?)),
        None => None,
    }
}

/// The outermost object with a `test`, or else the one that is exported.
fn config(root: Node) -> Option<Node> {
    let outermost = |node: &Node| {
        node.kind() == "object"
            && !node
                .lineage()
                .any(|outer| outer.kind() == "pair" || outer.kind() == "array")
    };
    let mut objects = root.descendants().filter(outermost);
    objects
        .find(|object| members(*object, "test").next().is_some())
        .or_else(|| {
            let exports = |item: &Node| {
                item.text().starts_with("export default")
                    || item.text().starts_with("module.exports")
            };
            root.parts()
                .find(exports)
                .and_then(first_object)
                .or_else(|| first_object(root))
        })
}

fn first_object(root: Node) -> Option<Node> {
    root.descendants().find(|node| node.kind() == "object")
}

fn members<'a>(object: Node<'a>, key: &str) -> impl Iterator<Item = Node<'a>> {
    object.parts().filter(move |member| {
        let name = member.field("key").unwrap_or(*member);
        name.unquoted() == key
            || serde_json::from_str::<String>(name.text()).is_ok_and(|name| name == key)
    })
}

/// The whole file, with `member` in the place of those that have this key.
fn set_member(object: Node, key: &str, member: Option<&str>) -> String {
    let old: Vec<_> = members(object, key).collect();
    let edit = match (&old[..], member) {
        ([old], Some(member)) => (old.range(), member.to_owned()),
        _ => {
            let kept = object.parts().filter(|part| {
                old.binary_search_by_key(&part.index, |old| old.index)
                    .is_err()
            });
            let kept: Vec<_> = kept.map(Node::text).chain(member).collect();
            (object.range(), format!("{{\n{}\n}}", kept.join(",\n")))
        }
    };
    apply(object.syntax.text, vec![edit])
}
