"""Records what unittest runs."""

from __future__ import annotations

import os
import sys

from convene_probe import Record, relative

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import ModuleType
    from unittest import TestCase, TestResult, TestSuite, TextTestRunner

OUTCOMES = {
    "addSuccess": "passed",
    "addFailure": "failed",
    "addError": "failed",
    "addUnexpectedSuccess": "failed",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
}


class Run:
    def __init__(self) -> None:
        self.record = Record()
        self.outcomes: dict[int, str] = {}
        # Of the test that is running.
        self.skipped_subtests: list[str] = []
        self.has_passed_subtest = False
        self.is_complete = True

    def listen(self, result: TestResult) -> TestResult:
        def after(method: str, note: Callable[..., None]) -> None:
            original = getattr(result, method, None)
            if original is None:
                return

            def call(*arguments: object, **options: object) -> object:
                note(*arguments)
                return original(*arguments, **options)

            setattr(result, method, call)

        def noting(outcome: str) -> Callable[..., None]:
            return lambda test, *_: self.note(test, outcome)

        for method, outcome in OUTCOMES.items():
            after(method, noting(outcome))
        after("addSubTest", self.note_subtest)
        after("stopTest", self.stop)
        return result

    def note(self, test: TestCase, outcome: str) -> None:
        # These stand in for a module, or for the fixture of a class or module.
        if type(test).__module__ in ("unittest.loader", "unittest.suite"):
            self.is_complete &= outcome != "failed" or is_missing(test)
        elif type(test).__name__ == "_SubTest":
            if outcome == "skipped":
                self.skipped_subtests.append(test.id())
        elif self.outcomes.get(id(test)) != "failed":
            self.outcomes[id(test)] = outcome

    def note_subtest(self, test: TestCase, _subtest: TestCase, error: object) -> None:
        self.has_passed_subtest |= error is None
        if error is not None:
            self.note(test, "failed")

    def stop(self, test: TestCase) -> None:
        if type(test).__module__ == "unittest.loader":
            return
        path = getattr(sys.modules.get(type(test).__module__), "__file__", None)
        name = test.id()
        if path and name.startswith("__main__."):
            name = name.replace(
                "__main__", os.path.splitext(os.path.basename(path))[0], 1
            )
        function = name.partition("(")[0].rpartition(".")[2]
        # unittest gives no outcome for a test of which a part was skipped.
        unsaid = "passed" if self.has_passed_subtest else "skipped"
        self.record.test(
            name, function, relative(path), self.outcomes.pop(id(test), unsaid)
        )
        for subtest in self.skipped_subtests:
            part = subtest.replace(test.id(), name, 1)
            self.record.test(part, function, relative(path), "skipped")
        self.skipped_subtests, self.has_passed_subtest = [], False


def is_missing(test: TestCase) -> bool:
    """Whether the stand-in is for a name that does not exist, and not for one that is broken."""
    error, name = (
        getattr(test, "_exception", None),
        getattr(test, "_testMethodName", ""),
    )
    last_line = str(error).strip().rpartition("\n")[2]
    is_named = (
        last_line.endswith((f"'{name}'", f".{name}'"))
        and "No module named" in last_line
    )
    return isinstance(error, AttributeError) or (
        is_named and "in <module>" not in str(error)
    )


def watch(module: ModuleType) -> None:
    original: Callable[[TextTestRunner, TestSuite], TestResult] = (
        module.TextTestRunner.run
    )

    def run_and_watch(runner: TextTestRunner, test: TestSuite) -> TestResult:
        if Record.is_open:
            return original(runner, test)
        run, make, is_complete = Run(), runner._makeResult, False
        vars(runner)["_makeResult"] = lambda: run.listen(make())
        try:
            total = test.countTestCases() if hasattr(test, "countTestCases") else 0
            result = original(runner, test)
            is_complete = run.is_complete and not (
                result.shouldStop and result.testsRun < total
            )
            return result
        finally:
            del vars(runner)["_makeResult"]
            run.record.end(is_complete)

    module.TextTestRunner.run = run_and_watch


def never_began(script: str, error: BaseException) -> None:
    """Python is ending with `error`. If it was to run tests, they could not be loaded."""
    is_runner = sys.argv[0].endswith(" -m unittest")
    if not is_runner and os.path.isfile(script):
        with open(script, "rb") as file:
            is_runner = b"unittest.main(" in file.read(1 << 20)
    if is_runner:
        Record().end(str(error).startswith("Start directory is not importable"))
