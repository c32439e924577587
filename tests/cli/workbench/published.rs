//! The same on published projects, with packages from the real registries.

use super::*;

/// `fetch` fills the project, and installs it as its user would.
async fn published(model: &ModelServer, coder: &str, fetch: &str) -> Stage {
    let stage = project(model, coder, &[]).await;
    stage.sh(fetch).await;
    stage.commit().await;
    stage
}

fn edit(path: &str, old: &str, new: &str) -> Step {
    ("edit_file", json!({ "path": path, "old": old, "new": new }))
}

#[tokio::test]
#[ignore = "needs the npm registry"]
async fn an_npm_package_is_added_to_concat_map() {
    let test = "var concatMap = require('../');\nrequire('tape')('a set is spread', function (t) {
    t.deepEqual(concatMap([1], function (x) { return new Set([x, 2]) }), [1, 2]);\n    t.end();\n});\n";
    let steps = vec![
        run("npm install is-set@2"),
        edit(
            "index.js",
            "if (isArray(x))",
            "if (require('is-set')(x)) x = Array.from(x);\n        if (isArray(x))",
        ),
        write("test/set.js", test),
    ];
    let model = doing(vec![(
        task(
            "A",
            &[],
            &["package.json", "index.js", "test/**"],
            "npm test",
        ),
        steps,
    )])
    .await;
    let fetch = "tar --strip-components=1 -xzf ../$(cd ..; npm pack --silent concat-map@0.0.1); npm install";
    let stage = published(
        &model,
        "",
        &format!("echo node_modules > .gitignore; {fetch}"),
    )
    .await;
    let (_, run) = stage.verified().await;
    has(
        &stage.read("package-lock.json").unwrap(),
        "node_modules/is-set",
    );
    assert_eq!(run["install"], "npm install");
    stage.sh("! npm test; npm install; npm test").await;
}

#[tokio::test]
#[ignore = "needs PyPI, and a published package that scripts/test-real fetches"]
async fn a_pip_package_is_added_to_more_itertools() {
    let code = "from natsort import natsorted\n\n\ndef natural_first(items):\n    return natsorted(items)[0]\n";
    let test = "from more_itertools.natural import natural_first\n\n\ndef test_first():\n    assert natural_first(['a10', 'a9', 'b']) == 'a9'\n";
    let steps = vec![
        edit(
            "pyproject.toml",
            "[project]\n",
            "[project]\ndependencies = [\"natsort>=8\"]\n",
        ),
        write("more_itertools/natural.py", code),
        write("tests/test_natural.py", test),
    ];
    let writes = [
        "pyproject.toml",
        "more_itertools/natural.py",
        "tests/test_natural.py",
    ];
    for (prepare, python) in [
        (
            "python3 -m venv .venv; .venv/bin/pip install -q pytest",
            ".venv/bin/python",
        ),
        ("true", "python3"),
    ] {
        let model = doing(vec![(
            task("A", &[], &writes, "pytest -q tests/test_natural.py"),
            steps.clone(),
        )])
        .await;
        let fetch = format!(
            "tar --strip-components=1 -xzf \"$CONVENE_TEST_PACKAGE\"; echo .venv > .gitignore; {prepare}"
        );
        let stage = published(&model, "", &fetch).await;
        let (_, run) = stage.verified().await;
        assert_eq!(
            run["install"],
            format!("{python} -m pip install \"natsort>=8\"")
        );
        stage.sh(&format!("! {python} -c 'import natsort'")).await;
    }
}

#[tokio::test]
#[ignore = "needs crates.io"]
async fn a_crate_is_added_to_strsim() {
    let code = "\n/// The distance as text.\npub fn levenshtein_text(a: &str, b: &str) -> String {
    itoa::Buffer::new().format(levenshtein(a, b)).to_owned()\n}\n";
    let test = "#[test]\nfn text() {\n    assert_eq!(strsim::levenshtein_text(\"kitten\", \"sitting\"), \"3\");\n}\n";
    let steps = vec![
        run("cargo add itoa@1"),
        run(&format!("cat >> src/lib.rs <<'END'{code}END")),
        write("tests/text.rs", test),
    ];
    let check = "cargo test --locked --tests";
    let model = doing(vec![(
        task("A", &[], &["Cargo.toml", "src/**", "tests/**"], check),
        steps,
    )])
    .await;
    let fetch = "cd ..; cargo new -q fetch; cd fetch; cargo add -q strsim@=0.11.1; cargo vendor -q; cd ../my*
cp -r ../fetch/vendor/strsim/. .; echo target > .gitignore; cargo generate-lockfile";
    let stage = published(&model, "", fetch).await;
    stage.verified().await;
    has(&stage.read("Cargo.lock").unwrap(), "name = \"itoa\"");
}

#[tokio::test]
#[ignore = "needs the npm registry"]
async fn a_vite_apps_console_error_is_found_in_chromium_mended_and_shown() {
    const ADDRESS: &str = "http://localhost:5173/";
    let test = "import test from 'node:test'\nimport assert from 'node:assert'\nimport { setupCounter } from './src/counter.js'
test('it starts at 0', () => {\n  const button = { addEventListener() {} }\n  setupCounter(button)\n  assert.match(button.innerHTML, /is 0/)\n})\n";
    let steps = vec![
        serve("npm run dev"),
        run(&format!(
            "curl -sf --retry 60 --retry-delay 1 --retry-connrefused -o /dev/null {ADDRESS}"
        )),
        open(ADDRESS),
        edit("src/counter.js", "setCount(0)", "setCounter(0)"),
        write("counter.test.js", test),
        open(ADDRESS),
        ("browser", json!({"action": "click", "target": "#counter"})),
        browser("screenshot"),
    ];
    let model = doing(vec![(
        task("A", &[], &["src/**", "*.test.js"], "node --test"),
        steps,
    )])
    .await;
    let fetch = "cd ..; tar -xzf $(npm pack --silent create-vite@6.5.0); cd my*; cp -r ../package/template-vanilla/. .
mv _gitignore .gitignore; sed -i 's/setCounter(0)/setCount(0)/' src/counter.js";
    let stage = published(&model, "sees_images = true", fetch).await;
    let (ended, run) = stage.verified().await;
    ended.tells("Each copy first runs: npm install");
    let work = last(&model, "execute");
    has(
        &work.tool_results[2],
        "error: Uncaught ReferenceError: setCount is not defined",
    );
    has(&work.tool_results[6], "button \"count is 1\"");
    assert_eq!(work.images.len(), 1);
    let screenshot = crate::fixture::only(&run["tasks"][0]["evidence"]["screenshots"]);
    assert_eq!(
        (&screenshot["image"]["name"], &screenshot["consoleErrors"]),
        (&json!(ADDRESS), &json!(0))
    );
}
