//! What a whole file is, by its path and, where that is ambiguous, its text.

use super::{Role, TestCase, commands, is_program, tests};
use crate::syntax::{Language, Syntax, among, extension, file_name};

const TEST_FOLDERS: &str = "test tests __tests__ __test__ testdata test-data test_data __snapshots__ \
    __mocks__ __fixtures__ e2e cypress unittests unit_tests unit-tests integration_tests \
    integration-tests testsuite test-d tap-snapshots androidtest integrationtest testfixtures \
    commontest jvmtest goldens testutil testutils test_utils test-utils";
const TEST_HELPERS: &str = "testutil testutils test_util test_utils test-utils testUtils \
    testhelper testhelpers test_helper test_helpers test-helper test-helpers testHelpers";
const RUNNER_FILES: &str = "conftest.py pytest.ini .pytest.ini pytest.toml .pytest.toml tox.ini tox.toml \
    noxfile.py sitecustomize.py usercustomize.py .coveragerc .rspec phpunit.xml phpunit.xml.dist \
    mocha.opts .taprc jasmine.json junit-platform.properties testng.xml runtests.py run_tests.py";
/// Each is followed by a dot and any ending.
const RUNNER_STEMS: &str = "jest.config jest.setup jest-setup jest-preset jest.preset vitest.config \
    vitest.setup vitest-setup vitest.workspace vitest.projects .mocharc mocha.setup ava.config \
    karma.conf playwright.config cypress.config setupTests setup-tests setupJest setup-jest \
    test-setup test.setup .nycrc .c8rc";

pub fn role(path: &str, text: &str, checks: &[String]) -> Role {
    if is_runner(path, checks) {
        Role::Runner
    } else if in_test_folder(path, text) {
        Role::Test
    } else if is_check_script(path, text, checks) {
        Role::Runner
    } else if is_test_file(path, text, checks) {
        Role::Test
    } else {
        Role::Product
    }
}

fn is_runner(path: &str, checks: &[String]) -> bool {
    let name = file_name(path);
    let has_stem = |stem| {
        name.strip_prefix(stem)
            .is_some_and(|rest| rest.starts_with('.'))
    };
    // Python looks in the folder that it is started in before its own library.
    let first = path
        .strip_prefix("src/")
        .unwrap_or(path)
        .split('/')
        .next()
        .unwrap_or("");
    let shadows = among(
        first.trim_end_matches(".py"),
        "pytest _pytest unittest doctest pluggy",
    ) && extension(path) == "py"
        && !path.starts_with("src/_pytest/");
    among(name, RUNNER_FILES)
        || RUNNER_STEMS.split_ascii_whitespace().any(has_stem)
        || (name.starts_with("jest.") || name.starts_with("vitest.")) && name.contains(".config.")
        || path.ends_with(".config/nextest.toml")
        || shadows
        || checks.iter().any(|check| {
            let words: Vec<_> = commands::words(check)
                .flat_map(|word| word.split('='))
                .collect();
            words.windows(2).any(|pair| {
                among(pair[0], "-c --config --config-file --require --import")
                    && names(pair[1], path)
            }) && !among(name, "pyproject.toml setup.cfg package.json")
                && !name.starts_with("vite.config.")
                && extension(path) != "sh"
                && commands::runs_tests(check)
        })
}

/// Whether a word of a command is this file, from the project's root or a folder of it.
fn names(word: &str, path: &str) -> bool {
    let word = word.trim_start_matches("./");
    path.strip_suffix(word)
        .is_some_and(|folder| folder.is_empty() || folder.ends_with('/'))
}

fn is_run(path: &str, checks: &[String]) -> bool {
    checks
        .iter()
        .any(|check| commands::words(check).any(|word| names(word, path)))
}

fn in_test_folder(path: &str, text: &str) -> bool {
    let Some((folders, _)) = path.rsplit_once('/') else {
        return false;
    };
    let original = folders;
    let folders = folders.to_ascii_lowercase();
    // Beneath Maven's `src/main`, folders are packages.
    let folders = folders.split("src/main/").next().unwrap_or("");
    folders.split('/').any(|folder| match folder {
        "spec" | "specs" => {
            extension(path) == "rb"
                || is_program(path) && holds_tests(path, text)
                || folders
                    .split('/')
                    .any(|folder| among(folder, "fixtures support helpers"))
        }
        "testing" | "t" => {
            extension(path) == "t" || !tests(path, text).is_empty() && extension(path) != "rs"
        }
        "snapshots" => extension(path) == "snap",
        _ => {
            among(folder, TEST_FOLDERS)
                || folder.ends_with(".tests")
                || folder.ends_with(".test")
                || folder.ends_with("-snapshots")
        }
    }) || original.split('/').any(|folder| folder.ends_with("Tests"))
}

fn is_check_script(path: &str, text: &str, checks: &[String]) -> bool {
    let shebang = super::without_bom(text)
        .lines()
        .next()
        .filter(|line| line.starts_with("#!"));
    let shell = among(extension(path), "sh bash zsh ps1 bat cmd")
        || shebang.is_some_and(|line| {
            commands::words(line).any(|word| among(file_name(word), "sh bash zsh dash"))
        });
    let name = file_name(path);
    if !shell || among(name, "gradlew mvnw") {
        return false;
    }
    let named = commands::sounds_like_test(name) && !feeds_pipe(path, checks);
    // A check may also reach it through another script, so any two of the signs are enough.
    let signs = [named, is_run(path, checks), commands::runs_tests(text)];
    signs.into_iter().filter(|sign| *sign).count() >= 2
}

/// Whether a check looks at what the script prints, as it would at the product's.
fn feeds_pipe(path: &str, checks: &[String]) -> bool {
    !file_name(path).contains("test")
        && checks.iter().any(|check| {
            check.split_once('|').is_some_and(|(writer, reader)| {
                commands::words(writer).any(|word| names(word, path))
                    && commands::words(reader)
                        .next()
                        .is_some_and(|word| among(word, "grep diff cmp"))
            })
        })
}

fn is_test_file(path: &str, text: &str, checks: &[String]) -> bool {
    let name = file_name(path);
    let ending = extension(path);
    if among(ending, "snap ambr golden bats feature") {
        return true;
    }
    if !is_program(path) {
        return false;
    }
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    let ends = |endings: &str| endings.split(' ').any(|ending| stem.ends_with(ending));
    let starts = stem.starts_with("test_") || stem.starts_with("test-");
    let bare = among(stem, "test tests");
    match ending {
        "go" => stem.ends_with("_test"),
        "rs" => {
            let named = bare || starts || ends("_test _tests");
            if !named && !text.contains("#![cfg(") {
                return false;
            }
            Syntax::parse(Language::Rust, text).is_some_and(|syntax| {
                let root = syntax.root();
                // A module of tests has them at its top; the product has its own in an inner module.
                root.has_inner_test_cfg()
                    || stem == "tests"
                    || named
                        && root.parts().any(|item| item.has_test_attribute())
                        && !root
                            .parts()
                            .any(|item| item.parts().any(|part| part.text() == "pub"))
            })
        }
        _ if ends(".test .spec .test-d .cy .e2e .e2e-spec _spec _unittest")
            && (ending != "py" && !stem.ends_with("_spec") || holds_tests(path, text)) =>
        {
            true
        }
        _ if path.contains("src/main/") && among(ending, "java kt scala groovy") => false,
        _ if bare || among(stem, TEST_HELPERS) => true,
        _ if starts
            || ends("_test _tests -test -tests -spec Test Tests TestCase Spec IT")
            || stem
                .strip_prefix("Test")
                .is_some_and(|rest| rest.starts_with(char::is_uppercase)) =>
        {
            let conventional = starts || ends("_test Test Tests");
            conventional && text.trim().is_empty()
                || holds_tests(path, text)
                || conventional && is_run(path, checks)
                || among(ending, "sh bash")
        }
        // A script of assertions that a check runs, such as `check.py`.
        _ => {
            is_run(path, checks)
                && among(stem, "check checks verify smoke selftest")
                && holds_tests(path, text)
        }
    }
}

pub fn holds_tests(path: &str, text: &str) -> bool {
    const SIGNS: [&str; 7] = [
        "assert",
        "Assert",
        "expect(",
        "unittest",
        "pytest",
        "junit",
        "node:test",
    ];
    const UNPARSED_SIGNS: [&str; 10] = [
        "ASSERT",
        "EXPECT_",
        "@Test",
        "[Test",
        "[Fact",
        "TEST(",
        "TEST_CASE",
        "TestCase",
        "describe",
        "should",
    ];
    let has = |signs: &[&str]| signs.iter().any(|sign| text.contains(sign));
    // A product's `test_connection` is no test, so a Python test must also return nothing.
    let is_test = |test: &TestCase| extension(path) != "py" || !test.tokens.contains(" return ");
    has(&SIGNS)
        || Language::of(path).is_none() && has(&UNPARSED_SIGNS)
        || tests(path, text).iter().any(is_test)
}
