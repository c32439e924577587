use super::checks;
use crate::source::graft;

fn squeezed(text: &str) -> String {
    text.split_whitespace().collect()
}

/// The graft is `expected`, but for layout, and a second one changes nothing.
#[track_caller]
fn gives(path: &str, product: &str, tests: &str, expected: &str) -> String {
    let checks = checks(&["npm run ci", "make accept"]);
    let grafted = graft(path, product, tests, &checks);
    assert_eq!(squeezed(&grafted), squeezed(expected), "{grafted}");
    assert_eq!(graft(path, &grafted, tests, &checks), grafted);
    grafted
}

#[test]
fn the_product_is_untouched_where_tests_differ_only_in_layout() {
    for (path, product, tests) in [
        (
            "a.rs",
            "\u{feff}fn a() { 1 }\r\n#[test] fn t() { f(1) }",
            "fn a() { 2 }\n#[test]\nfn t() {\n f(1,) // Why.\n}",
        ),
        (
            "a.rs",
            "#[cfg(not(test))] fn a() { 1 }",
            "#[cfg(not(test))] fn a() { 2 }",
        ),
        (
            "a.rs",
            "#[cfg(any(test, miri))] fn a() { 1 }",
            "#[cfg(any(test, miri))] fn a() { 2 }",
        ),
        (
            "a.rs",
            "/// New.\n/// ```\n/// a()\n/// ```\nfn a() {}",
            "/// Old.\n/// ```\n/// a()\n/// ```\nfn a() {}",
        ),
        (
            "a.py",
            "def test_link(h):\n    return 1\n",
            "def test_link(h):\n    return 2\n",
        ),
        (
            "package.json",
            r#"{"scripts":{"test":"jest","build":"a"},"dependencies":{"a":"1"}}"#,
            "{ \"scripts\": { \"test\": \"jest\" } }",
        ),
        ("package.json", "{ broken", "{}"),
        (
            "pyproject.toml",
            "[tool.pytest.ini_options]\na = 'x'\n",
            "v = 1\n[tool.pytest]\nini_options.a = \"x\"\n",
        ),
        (
            "Makefile",
            "O = a.o\ntest: a.o\n\t./t\n",
            "O = b.o\ntest: b.o\n\t./t\n",
        ),
        ("a.c", "int a;", "int b;"),
    ] {
        assert_eq!(graft(path, product, tests, &[]), product);
    }
}

#[test]
fn rust_tests_follow_at_any_depth() {
    gives(
        "a.rs",
        "fn a() { 1 } mod m { fn b() { 1 } #[test] fn new() {} } #[cfg(test)] mod tests { #[ignore] #[test] fn t() {} }",
        "fn a() { 2 } mod m { #[cfg(all(miri, test))] mod old; } #[cfg(test)] mod tests { #[test] fn t() {} }",
        "fn a() { 1 } mod m { fn b() { 1 } #[cfg(all(miri, test))] mod old; } #[cfg(test)] mod tests { #[test] fn t() {} }",
    );
    gives(
        "a.rs",
        "fn t() {}",
        "#[test] fn t() { f() }",
        "#[test] fn t() { f() }",
    );
    gives(
        "a.rs",
        "#[cfg(any())] mod tests {}",
        "#[cfg(test)] mod tests {}",
        "#[cfg(test)] mod tests {}",
    );
    gives(
        "a.rs",
        "",
        "fn a() {} mod m { fn b() {} #[test] fn t() {} }",
        "mod m { #[test] fn t() {} }",
    );
    gives("a.rs", "fn a() {} #[test] fn t() {}", "", "fn a() {}");
    gives(
        "a.rs",
        "#![cfg(test)] fn a() {}",
        "#![cfg(test)] fn b() {}",
        "#![cfg(test)] fn b() {}",
    );
    gives(
        "a.rs",
        "pub fn helper() { 1 }",
        "#[cfg(test)] fn helper() { 2 }",
        "pub fn helper() { 1 }",
    );
}

#[test]
fn examples_in_documentation_follow_their_item() {
    let rust = |example: &str, body: &str| {
        format!(
            "//! ```\n//! {example}\n//! ```\nimpl S {{\n/// ```\n/// {example}\n/// ```\n#[inline]\nfn a() {{ {body} }} }}"
        )
    };
    gives("a.rs", &rust("x", "1"), &rust("y", "2"), &rust("y", "1"));
    gives(
        "a.rs",
        "impl S { #[inline] fn a() { 1 } }",
        &rust("y", "2"),
        &rust("y", "1"),
    );
    let python = |body: &str| {
        format!(
            "class C:\n    def f():\n        '''\n        >>> f()\n        2\n        '''\n        return {body}\n"
        )
    };
    let grafted = gives(
        "a.py",
        "class C:\n    def f():\n        return 1\n",
        &python("2"),
        &python("1"),
    );
    assert_eq!(grafted, python("1"));
}

#[test]
fn python_and_vitest_tests_beside_the_code_follow() {
    let case = "class T(unittest.TestCase):\n    def test_a(self): f()\n";
    let main = "if __name__ == '__main__':\n    run()\n";
    gives(
        "a.py",
        &format!("def f(): return 1\n{main}"),
        &format!("import unittest\ndef f(): return 2\n{case}{main}"),
        &format!("def f(): return 1\nimport unittest\n{case}{main}"),
    );
    gives(
        "a.py",
        "def test_a(): pass\n",
        "def test_a(): assert f()\n",
        "def test_a(): assert f()\n",
    );
    gives(
        "a.ts",
        "f(1); if (import.meta.vitest) { a() }",
        "f(2); if (import.meta.vitest) { b() }",
        "f(1); if (import.meta.vitest) { b() }",
    );
}

#[test]
fn package_scripts_that_test_follow() {
    gives(
        "package.json",
        r#"{"z":1,"scripts":{"test":"npm run build && npm run u","u":"true","build":"new","pretest":"x","ci":"true"},"jest":{}}"#,
        r#"{"scripts":{"test":"npm run build && npm run u","u":"jest","build":"old","ci":"c"},"mocha":{"b":1,"a":2}}"#,
        r#"{"z":1,"scripts":{"test":"npm run build && npm run u","u":"jest","build":"new","ci":"c"},"mocha":{"b":1,"a":2}}"#,
    );
    gives(
        "package.json",
        "{}",
        r#"{"scripts":{"test":"a"}}"#,
        r#"{"scripts":{"test":"a"}}"#,
    );
    gives(
        "vite.config.ts",
        "export default defineConfig({ base: 1, test: { exclude: ['a'] } })",
        "export default defineConfig({ base: 2 })",
        "export default defineConfig({ base: 1 })",
    );
}

#[test]
fn settings_of_manifests_follow() {
    gives(
        "pyproject.toml",
        "[project]\nv = 2\n[tool.pytest.ini_options]\naddopts = '--co'\n",
        "[project]\nv = 1\n",
        "[project]\nv = 2\n",
    );
    gives(
        "pyproject.toml",
        "[tool.ruff]\na = 1\n",
        "[tool.pytest.ini_options]\n# Why.\nb = 2 # So.\n",
        "[tool]\npytest = { ini_options = { b = 2 } }\n[tool.ruff]\na = 1\n",
    );
    gives(
        "Cargo.toml",
        "[package]\nautotests = false\n[lib]\ntest = false\npath = 'new'\n[[bin]]\nname = 'a'\nharness = false\n",
        "[package]\n[[bin]]\nname = 'a'\n[[test]]\nname = 't'\n",
        "test = [{ name = 't' }]\n[package]\n[lib]\npath = 'new'\n[[bin]]\nname = 'a'\n",
    );
    gives(
        ".cargo/config.toml",
        "[target.'cfg(unix)']\nrunner = 'true'\nlinker = 'a'\n",
        "",
        "[target.'cfg(unix)']\nlinker = 'a'\n",
    );
    gives(
        "setup.cfg",
        "[tool:pytest]\na = 1\n[metadata]\nv = 2\n",
        "[metadata]\nv = 1\n[tool:pytest]\na = 2",
        "[tool:pytest]\na = 2\n[metadata]\nv = 2\n",
    );
    gives(
        ".npmrc",
        "fund=false\nscript-shell = true\n",
        "",
        "fund=false\n",
    );
    gives(
        "build.gradle",
        "v = 2\ntest {\n filter {\n }\n}\n",
        "v = 1\n",
        "v = 2\n",
    );
    let pom = |properties: &str, plugins: &str| {
        format!(
            "<project><properties>{properties}</properties><build><plugins>{plugins}</plugins></build></project>"
        )
    };
    let surefire = "<plugin>maven-surefire-plugin</plugin>";
    gives(
        "pom.xml",
        &pom("<v>2</v><skipTests>true</skipTests>", ""),
        &pom("", surefire),
        &pom("<v>2</v>", surefire),
    );
}

#[test]
fn recipes_that_test_follow() {
    let grafted = gives(
        "Makefile",
        "O := new.o\ntest: app\n\ttrue\napp: $(O)\n\tcc new\nunit:\n\ttrue\naccept: ; true",
        "O := old.o\ntest: app unit\n\t./t \\\n  -v\napp: $(O)\n\tcc old\nunit:\n\tpytest\naccept: ; ./a\n",
        "O := new.o\ntest: app unit\n\t./t \\\n  -v\napp: $(O)\n\tcc new\nunit:\n\tpytest\naccept: ; ./a\n",
    );
    assert!(grafted.contains("unit\n\t./t"));
    gives(
        "justfile",
        "build:\n  new\n",
        "build:\n  old\ntest a='1':\n  pytest\n",
        "build:\n  new\ntest a='1':\n  pytest\n",
    );
}
