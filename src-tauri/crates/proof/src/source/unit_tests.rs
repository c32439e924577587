mod grafts;

use super::*;

fn checks(commands: &[&str]) -> Vec<String> {
    commands.iter().map(|&command| command.to_owned()).collect()
}

#[test]
fn tests_are_known_by_their_paths() {
    let paths = "tests/data/a.json test/a.js src/__tests__/a.tsx spec/a_spec.rb pkg/testdata/in.txt \
        src/__snapshots__/a.snap __mocks__/fs.js src/test/java/A.java test_calc.py calc_test.py tests.py \
        test.js src/a.test.ts a.spec.js a_test.go FooTest.java src/a/tests.rs test.sh App.Tests/A.cs";
    for path in paths.split_whitespace() {
        assert_eq!(role(path, "", &[]), Role::Test, "{path}");
    }
}

#[test]
fn the_text_decides_where_a_name_only_sounds_like_a_test() {
    for (path, text, expected) in [
        ("latest.py", "assert x", Role::Product),
        ("contest.js", "", Role::Product),
        ("src/testing_utils/a.py", "x = 1", Role::Product),
        ("spec/openapi.yaml", "should: describe", Role::Product),
        ("src/Testimonial.tsx", "assert(a)", Role::Product),
        (
            "src/main/java/a/test/SpeedTest.java",
            "class A { void f() { assert x; } }",
            Role::Product,
        ),
        (
            "src/test_runner.rs",
            "pub fn run() {}\n#[cfg(test)] mod t { #[test] fn a() {} }",
            Role::Product,
        ),
        (
            "test_link.py",
            "def test_link(host):\n    return ping(host)\n",
            Role::Product,
        ),
        ("src/parse_tests.rs", "#[test] fn a() {}", Role::Test),
        (
            "src/fixtures.rs",
            "#![cfg(test)]\npub fn a() {}",
            Role::Test,
        ),
        ("spec/calc.js", "it('adds', () => {})", Role::Test),
    ] {
        assert_eq!(role(path, text, &[]), expected, "{path}");
    }
}

#[test]
fn runners_are_settings_and_the_scripts_that_test() {
    let paths = "tests/conftest.py pytest.ini tox.ini noxfile.py sitecustomize.py pytest.py unittest/__init__.py \
        jest.config.cjs vitest.config.ts .mocharc.yml src/setupTests.ts .config/nextest.toml";
    for path in paths.split_whitespace() {
        assert_eq!(role(path, "", &[]), Role::Runner, "{path}");
    }
    for (path, text, check, expected) in [
        ("ci.sh", "python -m pytest -q", "sh ci.sh", Role::Runner),
        (
            "scripts/check",
            "#!/bin/sh\n./app | grep 1",
            "./scripts/check",
            Role::Runner,
        ),
        ("run-checks.sh", "node --test", "npm test", Role::Runner),
        ("ci.ini", "", "pytest -c ci.ini", Role::Runner),
        (
            "hello.sh",
            "test -n \"$1\" && echo hi",
            "sh hello.sh | grep hi",
            Role::Product,
        ),
        ("release.sh", "cargo test", "cargo test", Role::Product),
        ("app/pytest.py", "", "pytest", Role::Product),
    ] {
        assert_eq!(role(path, text, &checks(&[check])), expected, "{path}");
    }
}

#[test]
fn programs_are_told_from_documents_and_data() {
    assert!(["a/b.c", "x.R", "run.sh"].into_iter().all(is_program));
    assert!(
        !["README.md", "a.json", "c", "a.py/LICENSE"]
            .into_iter()
            .any(is_program)
    );
}

fn found(path: &str, text: &str) -> Vec<String> {
    let name = |test: TestCase| [test.within, vec![test.function]].concat().join("/");
    tests(path, text).into_iter().map(name).collect()
}

#[test]
fn tests_are_found_in_each_language() {
    let python = "def helper(): pass\nclass TestA:\n    @mark\n    async def test_a(self):\n        def test_no(): pass\n";
    assert_eq!(found("a.py", python), ["TestA/test_a"]);
    assert!(tests("a.py", python)[0].text.starts_with("@mark"));
    let script = "describe('s', () => { it.skip('it\\'s', f); test.each([1])('b %i', () => {}); xit(`c`, f) });
        test('d', async (t) => { await t.test('e', () => {}); /x/.test('no'); re.test('no') });";
    assert_eq!(
        found("a.ts", script),
        ["s/it's", "s/b %i", "s/c", "d", "d/e"]
    );
    let rust = "mod m { #[tokio::test(flavor = \"x\")]\n// Why.\nasync fn a() {} fn no() {}
        proptest! { #[test]\n fn b(x in 0..9u8) { f(x); } } }";
    assert_eq!(found("a.rs", rust), ["m/a", "m/b"]);
    let go = "package a\nfunc TestA(t *T) {}\nfunc Testify() {}\nfunc TestMain(m *M) {}\nfunc Example() {}\nfunc FuzzB(f *F) {}\n";
    assert_eq!(found("a_test.go", go), ["TestA", "Example", "FuzzB"]);
    assert_eq!(
        found("A.java", "class A { @Test void a() {} void no() {} }"),
        ["A/a"]
    );
    assert!(found("a.rb", "it 'a' do end").is_empty());
}

fn tokens(path: &str, text: &str) -> String {
    tests(path, text).remove(0).tokens
}

#[test]
fn tokens_outlast_renaming_and_formatting() {
    for (path, old, new) in [
        (
            "a.py",
            "def test_a():\n  assert f('x', 1) == 2\n",
            "\u{feff}class TestB:\r\n    def test_b(self):\r\n        # Why.\r\n        assert (\r\n f(\"x\", 1,) == 2)\r\n",
        ),
        (
            "a.js",
            "it('a', t => { f('x') })",
            "describe('s', () => { it(\"b\", (t) => {\n  f(\"x\");\n}); });",
        ),
        (
            "a.rs",
            "#[test] fn a() { f(1); }",
            "#[cfg(test)] mod m { #[test]\nfn b() {\n f(\n1,\n); } }",
        ),
    ] {
        assert_eq!(tokens(path, old), tokens(path, new), "{path}");
    }
}

#[test]
fn tokens_change_when_a_test_is_skipped_or_bent() {
    let python = "def test_a():\n  if x:\n    f()\n  assert (a + b) * c\n";
    let java = "class A { @Test void a() {} }";
    for (path, old, new) in [
        ("a.py", python, format!("@pytest.mark.skip\n{python}")),
        (
            "a.py",
            python,
            format!("pytestmark = pytest.mark.skip\n{python}"),
        ),
        ("a.py", python, python.replace("  assert", "    assert")),
        ("a.py", python, python.replace("(a + b)", "a + b")),
        ("a.js", "it('a', f)", "it.skip('a', f)".to_owned()),
        (
            "a.js",
            "it('a', f)",
            "describe.skip('s', () => { it('a', f) })".to_owned(),
        ),
        (
            "a.rs",
            "#[test] fn a() {}",
            "#[ignore] #[test] fn a() {}".to_owned(),
        ),
        ("A.java", java, format!("@Disabled {java}")),
        (
            "a.go",
            "func Example() {\n// Output: 1\n}",
            "func Example() {\n// Output: 2\n}".to_owned(),
        ),
    ] {
        assert_ne!(tokens(path, old), tokens(path, &new), "{new}");
    }
}

#[test]
fn changed_names_hold_a_changed_line() {
    let old =
        "import a\nN = 1\nclass C:\n    def f(self):\n        x = 1\n        g()\ndef h(): pass\n";
    assert_eq!(
        changed_names("a.py", old, &old.replace("x = 1", "x = 2")),
        ["f", "C"]
    );
    assert_eq!(
        changed_names("a.py", old, &old.replace("        g()\n", "")),
        ["f", "C"]
    );
    assert_eq!(
        changed_names("a.py", old, &old.replace("N = 1", "N = 2")),
        ["N"]
    );
    assert_eq!(
        changed_names("a.py", old, &old.replace("import a", "import b")),
        ["N", "C", "f", "h"]
    );
    assert_eq!(
        changed_names("a.js", "", "exports.add = (a) => a;"),
        ["add"]
    );
    assert_eq!(
        changed_names("a.rs", "", "impl<T> S<T> { fn f() {} }\n#[test] fn t() {}"),
        ["S", "f"]
    );
    assert_eq!(changed_names("src/util.c", "", "int x;"), ["util.c"]);
}
