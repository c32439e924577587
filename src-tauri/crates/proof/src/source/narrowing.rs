//! Takes tests out of a file, and finds those that need certain names.

use std::ops::Range;

use super::{TestCase, changed_names, tests};
use crate::syntax::{Language, Node, Syntax, among, mentions};

const IMPORTS: &str = "import_statement import_from_statement import_declaration use_declaration";
const DECLARATIONS: &str = "lexical_declaration variable_declaration";

/// `text` without `test`, and without the empty lines that led up to it.
pub fn cut(text: &str, test: &str) -> String {
    match text.split_once(test) {
        Some((before, after)) => format!(
            "{}{}",
            before.trim_end(),
            after.strip_prefix(';').unwrap_or(after)
        ),
        None => text.to_owned(),
    }
}

/// The file's tests that use one of `names`: themselves, through a helper, or in their set-up.
pub fn tests_needing(path: &str, text: &str, names: &[String]) -> Vec<TestCase> {
    let mut names = names.to_vec();
    let (text, mut cases) = (without_imports(path, text, &mut names), tests(path, text));
    let rest = cases.iter().fold(text, |text, case| cut(&text, &case.text));
    let mut renamed = rest.clone();
    for name in names.iter().filter(|name| mentions(&rest, name)) {
        renamed = renamed.replace(name, &format!("{name}_"));
    }
    let helpers = if renamed == rest {
        Vec::new()
    } else {
        changed_names(path, &rest, &renamed)
    };
    let uses =
        |case: &TestCase, names: &[String]| names.iter().any(|it| mentions(&case.tokens, it));
    let is_in_set_up = renamed != rest && !cases.iter().any(|case| uses(case, &helpers));
    cases.retain(|case| is_in_set_up || uses(case, &names) || uses(case, &helpers));
    cases
}

/// The file as it can be loaded where `names` do not exist: without their imports, and the tests that need them.
pub fn without_names(path: &str, text: &str, names: &[String]) -> String {
    let rest = without_imports(path, text, &mut names.to_vec());
    let needing = tests_needing(path, text, names);
    needing
        .iter()
        .fold(rest, |text, case| cut(&text, &case.text))
}

/// What those imports bind is added to `names`.
fn without_imports(path: &str, text: &str, names: &mut Vec<String>) -> String {
    let (mut text, imported) = (text.to_owned(), names.clone());
    while let Some((range, bound)) = import_of(path, &text, &imported) {
        text.replace_range(range, "");
        names.extend(bound);
    }
    text
}

/// The first item of an import that has one of `names`, with its comma, or the import if it has no other item.
fn import_of(path: &str, text: &str, names: &[String]) -> Option<(Range<usize>, Vec<String>)> {
    let syntax = Syntax::parse(Language::of(path)?, text)?;
    let is_import = |node: &Node| {
        among(node.kind(), IMPORTS)
            || node.kind() == "expression_statement" && node.text().starts_with("require(")
            || among(node.kind(), DECLARATIONS) && node.text().contains("require(")
    };
    let is_named = |node: &Node| {
        node.children().next().is_none() && names.iter().any(|it| mentions(node.text(), it))
    };
    let mut imports = syntax.root().descendants().filter(is_import);
    let named = imports.find_map(|import| import.descendants().filter(is_named).last())?;
    let comma = |node: Node| {
        let mut beside = [node.next(), node.previous()].into_iter().flatten();
        beside
            .find(|it| it.kind() == ",")
            .filter(|_| !is_import(&node))
            .map(Node::range)
    };
    let item = named
        .lineage()
        .find(|it| is_import(it) || comma(*it).is_some())?;
    let (own, comma) = (item.range(), comma(item).unwrap_or(item.range()));
    let is_bound = |it: &Node| {
        it.children().next().is_none() && it.kind().contains("identifier") && it.text() != "require"
    };
    let bound = item
        .descendants()
        .filter(is_bound)
        .map(|it| it.text().to_owned());
    Some((
        own.start.min(comma.start)..own.end.max(comma.end),
        bound.collect(),
    ))
}

#[cfg(test)]
mod unit_tests {
    use super::*;

    fn left(path: &str, text: &str, name: &str) -> (String, Vec<String>) {
        let rest = without_names(path, text, &[name.to_owned()]);
        let tests = tests(path, &rest)
            .into_iter()
            .map(|it| it.function)
            .collect();
        (rest.lines().next().unwrap().trim().to_owned(), tests)
    }

    #[test]
    fn a_name_leaves_the_imports_with_the_tests_that_need_it() {
        let python = "from calc import add, total as sum_of\n\ndef test_a():\n    assert add(1, 1)\n\ndef test_b():\n    assert sum_of([])\n";
        assert_eq!(
            left("test_a.py", python, "total"),
            ("from calc import add".into(), vec!["test_a".into()])
        );
        let script = "const other = require('../sum.js');\ntest('a', () => add(1));\ntest('b', () => other.of(1));\n";
        assert_eq!(
            left("a.test.js", script, "sum"),
            (String::new(), vec!["a".into()])
        );
        let rust =
            "use calc::{total, add};\n#[test]\nfn a() { add(); }\n#[test]\nfn b() { total(); }\n";
        assert_eq!(
            left("tests/a.rs", rust, "total"),
            ("use calc::{ add};".into(), vec!["a".into()])
        );
    }

    #[test]
    fn a_test_needs_what_its_helper_or_its_set_up_does() {
        let tests = "test('a', () => calc.add(1));\ntest('b', () => total(1));\n";
        let helped = format!("const total = (...all) => calc.sumOf(all);\n{tests}");
        assert_eq!(left("a.test.js", &helped, "sumOf").1, ["a"]);
        assert_eq!(left("a.test.js", &helped, "other").1, ["a", "b"]);
        let set_up = format!("beforeEach(() => calc.sumOf([]));\n{tests}");
        assert_eq!(left("a.test.js", &set_up, "sumOf").1, [""; 0]);
    }
}
