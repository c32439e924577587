//! Reads shell commands, as far as telling what they run.

use crate::syntax::{among, file_name};

const RUNNERS: &str = "pytest py.test unittest doctest nose2 nosetests tox nox jest vitest mocha _mocha ava \
    karma jasmine tap tape uvu nextest ctest rspec phpunit bats prove gotestsum --test";
/// These run tests when `test` follows.
const TOOLS: &str = "cargo go npm pnpm yarn bun deno make just mvn mvnw gradle gradlew dotnet mix \
    swift rake zig playwright manage.py";

pub fn words(command: &str) -> impl Iterator<Item = &str> {
    command
        .split(|c: char| c.is_whitespace() || "\"'`;&|()<>".contains(c))
        .filter(|word| !word.is_empty())
}

/// The simple commands of a script, less its comments.
pub fn commands(script: &str) -> impl Iterator<Item = &str> {
    script
        .lines()
        .filter(|line| !line.trim_start().starts_with('#'))
        .flat_map(|line| line.split([';', '&', '|']))
}

/// The words that follow one of `programs` in any command of a script.
pub fn arguments<'a>(script: &'a str, programs: &'a str) -> impl Iterator<Item = &'a str> {
    commands(script).flat_map(move |command| {
        words(command)
            .skip_while(move |word| !among(file_name(word), programs))
            .skip(1)
    })
}

pub fn runs_tests(script: &str) -> bool {
    commands(script)
        .filter(|command| !words(command).any(|word| among(word, "echo printf install")))
        .any(|command| {
            words(command).any(|word| among(file_name(word.trim_start_matches('@')), RUNNERS))
                || arguments(command, TOOLS).any(|word| word == "test" || word.starts_with("test:"))
        })
}

/// Whether one of the words of a name, such as `run-tests`, is about testing.
pub fn sounds_like_test(name: &str) -> bool {
    name.to_ascii_lowercase()
        .split(|c: char| !c.is_ascii_alphabetic())
        .any(|word| among(word, "test tests runtests unittest unittests selftest check checks spec specs e2e smoke verify"))
}
