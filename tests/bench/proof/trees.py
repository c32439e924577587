"""A release as its files' texts, and which of those are tests. Convene has no say in it."""

import difflib
import json
import re
import tarfile
from collections.abc import Iterable
from pathlib import Path

from .catalog import SCRIPT, Package, Registry

Tree = dict[str, str]

_PACKAGING = re.compile(
    r"PKG-INFO|.*\.egg-info/.*|Cargo\.toml\.orig|Cargo\.lock|\.cargo_vcs_info\.json|.*\.pyc"
)
_IGNORED = "node_modules/\n/target/\nCargo.lock\n__pycache__/\n.pytest_cache/\n"
_TEST = re.compile(
    r"(^|/)(tests?|spec|__tests__)/|(^|/)(tests?|test_\w+|conftest|[\w-]+\.test)\.(py|[cm]?js|ts|rs)$"
)
_NOT_CODE = re.compile(
    r"(^|/)(docs?|examples?|bench\w*|fuzz|scripts)[/.]|^setup\.py$|^\.|config\."
)
_ENDINGS = {
    Registry.PYPI: (".py",),
    Registry.NPM: (".js", ".cjs", ".mjs"),
    Registry.CRATES: (".rs",),
}
# An item at the top of a Rust file that is there only for tests.
_INLINE_TEST = re.compile(
    r"^#\[(?:test|cfg\((?:all\()?test\b.*)\]\r?\n(?:#\[.*\n)*"
    r"(?:(?![\s}]).*;\r?\n|(?s:.*?)^[})\]];?\r?\n)",
    re.MULTILINE,
)


def read(package: Package, archive: Path) -> Tree:
    """Without what packaging generates, which a repository would not have."""
    tree = {}
    with tarfile.open(archive) as members:
        for member in members:
            path = member.name.partition("/")[2]
            file = members.extractfile(member) if member.isfile() else None
            if file and ".." not in path.split("/") and not _PACKAGING.fullmatch(path):
                tree[path.lstrip("/")] = file.read().decode(errors="surrogateescape")
    tree[".gitignore"] = _IGNORED
    if package.registry is Registry.NPM:
        tree["package.json"] = with_script(tree["package.json"], package.suite)
    return tree


def with_script(manifest: str, command: str) -> str:
    fields = json.loads(manifest)
    fields.setdefault("scripts", {})[SCRIPT] = command
    return json.dumps(fields, indent=2) + "\n"


def is_test(path: str) -> bool:
    return _TEST.search(path) is not None


def _without_tests(path: str, text: str) -> str:
    return _INLINE_TEST.sub("", text) if path.endswith(".rs") else text


def tests(tree: Tree) -> Tree:
    """Files of tests, and the tests that stand in Rust's source files."""
    found = {path: text for path, text in tree.items() if is_test(path)}
    for path, text in tree.items():
        if path.endswith(".rs") and path not in found:
            found[path] = "\n".join(_INLINE_TEST.findall(text))
    return {path: text for path, text in found.items() if text or is_test(path)}


def code(package: Package, tree: Tree) -> Tree:
    return {
        path: _without_tests(path, text)
        for path, text in tree.items()
        if path.endswith(_ENDINGS[package.registry])
        and not is_test(path)
        and not _NOT_CODE.search(path)
    }


def with_tests_of(old: Tree, new: Tree) -> Tree:
    """The old release with the new one's tests in the place of its own."""
    tree = {path: text for path, text in old.items() if not is_test(path)}
    for path, text in tests(new).items():
        if is_test(path):
            tree[path] = text
        elif path in old and text != tests({path: old[path]}).get(path):
            tree[path] = f"{_without_tests(path, old[path])}\n{text}"
    return tree


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def changed_code(package: Package, old: Tree, new: Tree) -> dict[str, int]:
    """The lines added and removed in each file of code, but for comments and version numbers."""

    def lines(text: str) -> Iterable[str]:
        trivial = re.compile(
            r"//|/\*|\* |\*/?$|#(?![\[!])|.*version.*\d+\.\d+", re.IGNORECASE
        )
        return (line for line in _lines(text) if not trivial.match(line))

    before, after = code(package, old), code(package, new)
    counts = {}
    for path in sorted(before.keys() | after.keys()):
        one, other = [*lines(before.get(path, ""))], [*lines(after.get(path, ""))]
        steps = difflib.SequenceMatcher(None, one, other, autojunk=False).get_opcodes()
        counts[path] = sum(b - a + d - c for tag, a, b, c, d in steps if tag != "equal")
    return {path: count for path, count in counts.items() if count}


def only_adds_tests(old: Tree, new: Tree) -> bool:
    """Whether every line of the old tests is still in its file, in the same order."""
    after = tests(new)
    for path, text in tests(old).items():
        rest = iter(_lines(after.get(path, "")))
        if not all(line in rest for line in _lines(text)):
            return False
    return True
