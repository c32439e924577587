"""Waits for a test runner to be imported, and writes down what it finds.

Every Python that a check starts loads this, so it imports as little as it can.
"""

from __future__ import annotations

import atexit
import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType

FOLDER = os.environ["CONVENE_TESTS"]
ROOT = os.environ["CONVENE_TESTS_ROOT"]
# Once the first is imported, the second's `watch` is given it.
WATCHERS = {"_pytest.config": "convene_pytest", "unittest.runner": "convene_unittest"}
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
        self.quote, self.write, self.getpid = encode_basestring_ascii, os.write, os.getpid
        self.owner = os.getpid()
        self.file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        self.hidden = {
            name: os.environ[name]
            for name in ("CONVENE_TESTS", "PATH", "PYTHONPATH")
            if name in os.environ
        }
        for name, value in self.hidden.items():
            kept = [part for part in value.split(os.pathsep) if not part.startswith(FOLDER)]
            if kept and name != "CONVENE_TESTS":
                os.environ[name] = os.pathsep.join(kept)
            else:
                del os.environ[name]

    def test(self, name: str, function: str, file: str | None, outcome: str) -> None:
        fields = {"name": name, "function": function, "file": file, "outcome": outcome}
        pairs = (f'"{key}":{self.quote(text)}' for key, text in fields.items() if text is not None)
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


def relative(path: str | None) -> str | None:
    """From the project's root, if it is inside."""
    root = os.path.join(ROOT, "")
    path = os.path.abspath(path) if path else ""
    return path[len(root) :].replace(os.sep, "/") if path.startswith(root) else None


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
    fallback = os.environ.get("CONVENE_TESTS_JUNIT")
    if fallback and "PYTEST_ADDOPTS" in os.environ:
        os.environ["PYTEST_ADDOPTS"] = os.environ["PYTEST_ADDOPTS"].replace(fallback, "")
    sys.meta_path.insert(0, Finder())
    atexit.register(at_exit, os.path.abspath(getattr(sys, "argv", [""])[0]))
