"""Waits for a test runner to be imported, and writes down what it finds.

Every Python that a check starts loads this, so it imports as little as it can.
"""

from __future__ import annotations

import atexit
import os
import sys
import time
from os.path import abspath, sep

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType

FOLDER = os.environ["CONVENE_TESTS"]
ROOT = os.path.join(os.environ.get("CONVENE_TESTS_ROOT", ""), "")
# Once the first is imported, the second's `watch` is given it.
WATCHERS = {"_pytest.config": "convene_pytest", "unittest.runner": "convene_unittest"}
VARIABLES = (
    "CONVENE_TESTS",
    "GOFLAGS",
    "NODE_OPTIONS",
    "PATH",
    "PYTEST_ADDOPTS",
    "PYTHONPATH",
)
BROKEN_PIPE = 141


class Record:
    """One run of one runner. While it lasts, the runners that its tests start are not watched."""

    count = 0
    is_open = False

    def __init__(self) -> None:
        from json.encoder import encode_basestring_ascii

        Record.count += 1
        Record.is_open = True
        name = f"{os.getpid():010}-{time.time_ns()}-{Record.count}.jsonl"
        path = os.path.join(FOLDER, "records", name)
        # Tests may replace any of these, or fork.
        self.quote, self.write, self.getpid = (
            encode_basestring_ascii,
            os.write,
            os.getpid,
        )
        self.owner = os.getpid()
        self.file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        self.hidden = {
            name: os.environ[name] for name in VARIABLES if name in os.environ
        }
        for name in self.hidden:
            hide(name)

    def test(self, name: str, function: str, file: str | None, outcome: str) -> None:
        fields = {"name": name, "function": function, "file": file, "outcome": outcome}
        pairs = (
            f'"{key}":{self.quote(text)}'
            for key, text in fields.items()
            if text is not None
        )
        self.line('{"test":{' + ",".join(pairs) + "}}")

    def end(self, is_complete: bool) -> None:
        if is_complete:
            self.line('"complete"')
        Record.is_open = False
        os.environ.update(self.hidden)

    def line(self, text: str) -> None:
        if self.getpid() != self.owner:
            return
        try:
            self.write(self.file, text.encode("utf-8", "replace") + b"\n")
        except OSError:
            # A test has closed it. The record stays incomplete, and the tests must go on.
            self.owner = 0


def hide(name: str) -> None:
    """Gives a variable the value that it would have had."""
    value, ours = os.environ.pop(name, ""), os.environ.get(f"CONVENE_TESTS_{name}", "")
    if ours:
        separator = os.pathsep if name.endswith("PATH") else " "
        value = value.replace(ours + separator, "").replace(ours, "")
    if value and name != "CONVENE_TESTS":
        os.environ[name] = value


def relative(path: str | None) -> str | None:
    """From the project's root, if it is inside."""
    path = abspath(path) if path else ""
    return path[len(ROOT) :].replace(sep, "/") if path.startswith(ROOT) else None


class Finder:
    """Finds nothing itself, but sees the runners' modules go by."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        watcher = WATCHERS.pop(name, None)
        if watcher is None:
            return None
        import importlib.machinery
        import importlib.util

        spec = importlib.util.find_spec(name)
        if spec and isinstance(spec.loader, importlib.machinery.SourceFileLoader):
            watch = load(watcher).watch
            execute: Callable[[ModuleType], None] = spec.loader.exec_module

            def execute_and_watch(module: ModuleType) -> None:
                execute(module)
                watch(module)

            vars(spec.loader)["exec_module"] = execute_and_watch
        return spec


def load(name: str) -> ModuleType:
    """A module beside this one, whatever has become of the search path."""
    sys.path.insert(0, os.path.dirname(__file__))
    try:
        return __import__(name)
    finally:
        del sys.path[0]


def has_lost_reader(error: BaseException | None) -> bool:
    if error is None:
        try:
            sys.stdout.flush()
        except BrokenPipeError:
            return True
        except (AttributeError, OSError, ValueError):
            return False
    if not isinstance(error, BrokenPipeError) or sys.platform == "win32":
        return False
    import select

    # It could have been any other pipe or socket.
    poll = select.poll()
    poll.register(1, select.POLLOUT)
    return any(events & (select.POLLERR | select.POLLHUP) for _, events in poll.poll(0))


def at_exit(script: str) -> None:
    if Record.count:
        return
    error: BaseException | None = getattr(sys, "last_value", None)
    if has_lost_reader(error):
        # As SIGPIPE ends other programs, which the check's shell knows for what it is.
        os._exit(BROKEN_PIPE)
    if error is not None:
        load("convene_unittest").never_began(script, error)


def install() -> None:
    if not os.access(os.path.join(FOLDER, "records"), os.W_OK):
        return
    # That report is for where this module is out of reach.
    hide("PYTEST_ADDOPTS")
    sys.meta_path.insert(0, Finder())
    atexit.register(at_exit, abspath(getattr(sys, "argv", [""])[0]))
