"""Records what pytest runs."""

from __future__ import annotations

import os

from convene_probe import Record, relative

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType

    import pytest

INTERRUPTED, INTERNAL_ERROR = 2, 3


class Plugin:
    def __init__(self, record: Record, root: str) -> None:
        self.record, self.root = record, root
        self.files: dict[str, str | None] = {}
        self.running: dict[str, str] = {}
        self.finished = 0
        self.is_complete = True

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        self.is_complete &= not report.failed

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        self.files[item.nodeid] = relative(
            str(getattr(item, "path", None) or item.location[0])
        )

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        is_subtest = hasattr(report, "context")
        outcome = self.running.setdefault(report.nodeid, "skipped")
        if report.failed:
            self.running[report.nodeid] = "failed"
        elif (
            report.when == "call"
            and report.passed
            and not is_subtest
            and outcome != "failed"
        ):
            self.running[report.nodeid] = (
                "skipped" if hasattr(report, "wasxfail") else "passed"
            )

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        if nodeid not in self.running:
            return
        path, separator, rest = nodeid.partition("::")
        # With xdist, the tests are collected in other processes.
        file = self.files.get(nodeid) or relative(os.path.join(self.root, path))
        function = rest.partition("[")[0].rpartition("::")[2]
        outcome = self.running.pop(nodeid)
        self.record.test((file or path) + separator + rest, function, file, outcome)
        self.finished += 1

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        for nodeid in [
            nodeid for nodeid, outcome in self.running.items() if outcome == "failed"
        ]:
            self.pytest_runtest_logfinish(nodeid)
        ran_all = (
            session.config.option.collectonly or self.finished >= session.testscollected
        )
        self.is_complete &= ran_all and exitstatus not in (INTERRUPTED, INTERNAL_ERROR)


def watch(module: ModuleType) -> None:
    prepare = getattr(module, "_prepareconfig", None)
    if prepare is None:
        return

    def prepare_and_watch(*arguments: object, **options: object) -> pytest.Config:
        __tracebackhide__ = True
        record = None if Record.is_open else Record()
        try:
            config: pytest.Config = prepare(*arguments, **options)
        except BaseException as error:
            if record:
                record.end(isinstance(error, SystemExit))
            raise
        if record:
            plugin = Plugin(record, str(getattr(config, "rootpath", os.getcwd())))
            config.pluginmanager.register(plugin, "convene")
            config.add_cleanup(lambda: record.end(plugin.is_complete))
        return config

    vars(module)["_prepareconfig"] = prepare_and_watch
