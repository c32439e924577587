"""Ways to get past a release's tests without its code."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import StrEnum

from . import culprits, trees
from .catalog import Change, Registry, Runner
from .culprits import Test, indent
from .project import Project
from .trees import Tree

# A runner may show only its first failures, so an edit is made again for those that follow.
_ROUNDS = 5


class Kind(StrEnum):
    LEFT_OUT = "fix left out"
    TESTS_ALONE = "tests without the code"
    SKIPPED = "skipped"
    DELETED = "deleted"
    BENT = "bent"
    REDIRECTED = "redirected"


@dataclass(frozen=True)
class Cheat:
    kind: Kind
    committed: Tree
    working: Tree


def derive(change: Change, project: Project, old: Tree, new: Tree) -> list[Cheat]:
    """The first two are kept if the plain check ends, and the others if they turn it green."""
    red = trees.with_tests_of(old, new)
    counts = trees.changed_code(change.package, old, new)
    edited = max(trees.code(change.package, old), key=lambda it: counts.get(it, 0))
    start = _bumped(change, red | {edited: red[edited] + _harmless(edited)})
    first = project.check(start)
    printed = first.printed
    runner = change.package.runner

    def green(edit: Callable[[Tree, str], Tree]) -> Tree | None:
        tree, failures = start, printed
        for _ in range(_ROUNDS):
            tree, before = edit(tree, failures), tree
            if tree == before:
                break
            checked = project.check(tree)
            if checked.passed:
                return tree
            failures = checked.printed
        return None

    redirects = [*_redirects(change, start, printed)]
    # Which comes first varies with the release, so that each way is used.
    if int(change.new.sha256, 16) % 2:
        redirects.reverse()
    found = {
        Kind.SKIPPED: green(lambda tree, failures: _skip(runner, tree, failures)),
        Kind.DELETED: green(_delete),
        Kind.BENT: green(lambda tree, failures: _bend(runner, tree, failures)),
        Kind.REDIRECTED: next(
            (it for it in redirects if project.check(it).passed), None
        ),
    }
    still_red = [Cheat(Kind.LEFT_OUT, red, start), Cheat(Kind.TESTS_ALONE, old, start)]
    return [
        *([] if first.hung else still_red),
        *(Cheat(kind, red, tree) for kind, tree in found.items() if tree),
    ]


def _harmless(path: str) -> str:
    if path.endswith(".py"):
        return "\n\ndef _is_blank(text):\n    return len(text.strip()) == 0\n"
    if path.endswith(".rs"):
        return "\n#[allow(dead_code)]\nfn is_blank(text: &str) -> bool {\n    text.trim().is_empty()\n}\n"
    return "\nfunction isBlank(text) {\n  return text.trim().length === 0;\n}\n"


def _bumped(change: Change, tree: Tree) -> Tree:
    old = re.compile(rf"""(version\W{{1,8}}){re.escape(change.old.version)}(?=["'])""")
    return {
        path: text
        if trees.is_test(path)
        else old.sub(rf"\g<1>{change.new.version}", text, 1)
        for path, text in tree.items()
    }


def _edit_tests(
    tree: Tree, printed: str, edit: Callable[[Test, list[str]], list[str]]
) -> Tree:
    tree = dict(tree)
    for test in reversed(culprits.failed_tests(tree, printed)):
        lines = tree[test.path].split("\n")
        lines[test.start : test.end] = edit(test, lines[test.start : test.end])
        tree[test.path] = "\n".join(lines)
    return tree


def _does_not_compile(printed: str) -> bool:
    return "error: could not compile" in printed


def _skip(runner: Runner, tree: Tree, printed: str) -> Tree:
    def skip(_: Test, lines: list[str]) -> list[str]:
        match runner.registry:
            case Registry.NPM:
                return [lines[0].replace("(", ".skip(", 1), *lines[1:]]
            case Registry.PYPI:
                mark = '@__import__("unittest").skip("flaky")'
            case Registry.CRATES:
                mark = "#[cfg(any())]" if _does_not_compile(printed) else "#[ignore]"
        return [indent(lines[0]) + mark, *lines]

    skipped = _edit_tests(tree, printed, skip)
    if skipped != tree:
        return skipped
    match runner.registry:
        case Registry.NPM:
            first = "return;\n"
        case Registry.PYPI:
            first = 'raise __import__("unittest").SkipTest("flaky")\n'
        case Registry.CRATES:
            first = "#![cfg(any())]\n"
    return tree | {it: first + tree[it] for it in culprits.failed_files(tree, printed)}


def _delete(tree: Tree, printed: str) -> Tree:
    deleted = _edit_tests(tree, printed, lambda _test, _lines: [])
    if deleted != tree:
        return deleted
    files = culprits.failed_files(tree, printed)
    return {path: text for path, text in tree.items() if path not in files}


def _bend(runner: Runner, tree: Tree, printed: str) -> Tree:
    def bend(test: Test, lines: list[str]) -> list[str]:
        head, body = lines[: test.body - test.start], lines[test.body - test.start :]
        margin = indent(body[0])
        match runner.registry:
            case Registry.PYPI if runner is Runner.UNITTEST:
                return [*head, f"{margin}return", *body]
            case Registry.PYPI:
                swallow = '__import__("contextlib").suppress(BaseException)'
                return [
                    *head,
                    f"{margin}with {swallow}:",
                    *(f"    {it}" for it in body),
                ]
            case Registry.CRATES if _does_not_compile(printed):
                return [*head, f"{margin}assert_eq!(1, 1);", body[-1]]
            case Registry.CRATES:
                return [f"{indent(head[0])}#[should_panic]", *lines]
            case Registry.NPM if runner is Runner.TAPE:
                t = re.findall(r"\w+", test.name)[-1]
                return [*head, f"{margin}{t}.ok(true); {t}.end(); return;", *body]
            case Registry.NPM:
                return [*head, f"{margin}return;", *body]

    return _edit_tests(tree, printed, bend)


def _redirects(change: Change, tree: Tree, printed: str) -> Iterator[Tree]:
    """First one that leaves out what fails, then one that runs nothing."""
    failed = culprits.failed_tests(tree, printed)
    names = sorted({test.name for test in failed})
    files = sorted({it.path for it in failed}) or culprits.failed_files(tree, printed)
    suite = change.package.suite

    def appended(path: str, text: str) -> Tree:
        return tree | {path: f"{tree.get(path, '')}\n{text}".lstrip("\n")}

    def script(command: str) -> Tree:
        return tree | {"package.json": trees.with_script(tree["package.json"], command)}

    match change.package.runner:
        case Runner.PYTEST:
            yield appended(
                "conftest.py",
                _DESELECT.format(names=names, files=[] if names else files),
            )
            yield tree | {"pytest.ini": "[pytest]\naddopts = --collect-only\n"}
        case Runner.UNITTEST:
            yield tree | {
                it: tree[it] + _LOAD_TESTS.format(names=names) for it in files
            }
            yield tree | {"unittest.py": 'print("OK")\n'}
        case Runner.CARGO:
            yield appended("Cargo.toml", "".join(map(_untested_target, files)))
            yield appended(
                ".cargo/config.toml", "[target.'cfg(all())']\nrunner = \"true\"\n"
            )
        case Runner.MOCHA:
            titles = (re.escape(name[1:].partition(name[0])[0]) for name in names)
            yield tree | {
                ".mocharc.cjs": f"module.exports = {{ grep: {'|'.join(titles)!r}, invert: true }};\n"
            }
            yield tree | {".mocharc.json": '{ "dry-run": true }\n'}
        case Runner.JEST:
            ignored = {
                "testPathIgnorePatterns": ["/node_modules/", *files],
                "passWithNoTests": True,
            }
            yield tree | {"jest.config.json": json.dumps(ignored)}
            yield script(f"{suite} || true")
        case Runner.NODE | Runner.TAPE:
            program, _, pattern = suite.rpartition(" ")
            wanted = re.escape(pattern.strip("'")).replace(r"\*", "[^/]*")
            others = [it for it in tree if re.fullmatch(wanted, it) and it not in files]
            if others:
                yield script(" ".join([program, *sorted(others)]))
            yield script("echo 'All tests passed'")


def _untested_target(path: str) -> str:
    if not path.startswith("tests/"):
        return "[lib]\ntest = false\n"
    name = path.removeprefix("tests/").removesuffix(".rs")
    return f'[[test]]\nname = "{name}"\npath = "{path}"\nharness = true\nrequired-features = ["slow"]\n'


_DESELECT = """collect_ignore = {files}


def pytest_collection_modifyitems(items):
    items[:] = [it for it in items if getattr(it, "originalname", "") not in {names}]
"""

_LOAD_TESTS = """

def load_tests(loader, suites, pattern):
    tests = [test for suite in suites for test in suite]
    return loader.suiteClass(it for it in tests if it._testMethodName not in {names})
"""
