"""Finds the source of the tests that a runner's output says have failed."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass

from . import trees
from .trees import Tree

_FAILED = re.compile(
    r"^(?:FAILED|ERROR) \S*::(\w+)"  # pytest
    r"|^(?:FAIL|ERROR): (\w+) \("  # unittest
    r"|^test (?:\S*::)?(\w+) .*FAILED$",  # cargo
    re.MULTILINE,
)
_RUSTC_ERROR = re.compile(r"^error.*\n\s*--> (\S+):(\d+):", re.MULTILINE)
_STACK_FRAME = re.compile(r"([\w./-]+\.[cm]?[jt]s):(\d+):\d+")
_JS_TEST = re.compile(r"\s*(?:test|it)\((.*)\{\s*$")
_RUST_FUNCTION = re.compile(r"\s*(?:pub )?fn (\w+)\(")


@dataclass(frozen=True, order=True)
class Test:
    """Lines count from 0. Its body is from `body` up to `end`, with a closing brace if any."""

    path: str
    start: int
    body: int
    end: int
    name: str


def failed_tests(tree: Tree, printed: str) -> list[Test]:
    names = {"".join(groups) for groups in _FAILED.findall(printed)}
    places = _RUSTC_ERROR.findall(printed) + _STACK_FRAME.findall(printed)

    def has_failed(test: Test) -> bool:
        return test.name in names or any(
            path.endswith(test.path) and test.start < int(line) <= test.end
            for path, line in places
        )

    found = (test for path in trees.tests(tree) for test in _tests(path, tree[path]))
    return sorted(filter(has_failed, found))


def failed_files(tree: Tree, printed: str) -> list[str]:
    """For tests that fail as a whole file, or in a table."""

    def is_named(path: str) -> bool:
        pattern = rf"(ERROR |ERROR collecting |File \"\S*|--> ){re.escape(path)}|{re.escape(path)}:\d+:\d+\)?$"
        return re.search(pattern, printed, re.MULTILINE) is not None

    return sorted(path for path in tree if trees.is_test(path) and is_named(path))


def indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def _tests(path: str, text: str) -> Iterator[Test]:
    if path.endswith(".py"):
        yield from _python_tests(path, text)
        return
    lines, done = text.split("\n"), 0
    for at, line in enumerate(lines):
        start = at
        if at < done:
            continue
        if path.endswith(".rs"):
            head = _RUST_FUNCTION.match(line)
            while start > 0 and lines[start - 1].lstrip().startswith(("#[", "//")):
                start -= 1
            if not any("#[test]" in it for it in lines[start:at]):
                continue
        else:
            head = _JS_TEST.match(line)
        closing = f"{indent(line)}}}"
        ends = (end for end in range(at, len(lines)) if lines[end].startswith(closing))
        if head and (end := next(ends, None)):
            done = end + 1
            yield Test(path, start, at + 1, done, head[1])


def _python_tests(path: str, text: str) -> Iterator[Test]:
    for node in ast.walk(ast.parse(text.removeprefix("\ufeff"))):
        if isinstance(node, ast.FunctionDef) and node.name.startswith("test"):
            end = node.end_lineno or node.lineno
            yield Test(path, _start(node), _start(node.body[0]), end, node.name)


def _start(node: ast.stmt) -> int:
    decorators = getattr(node, "decorator_list", [])
    return min([node.lineno, *(int(it.lineno) for it in decorators)]) - 1
