"""A git repository in which a package's trees are laid out and checked."""

import os
import resource
import shutil
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from . import registries
from .catalog import Package
from .shell import output, run
from .trees import Tree

_CHECK_SECONDS = 60


@dataclass(frozen=True)
class Checked:
    passed: bool
    # It was ended at the time limit.
    hung: bool
    printed: str
    cpu_seconds: float


@dataclass(frozen=True)
class Project:
    package: Package
    folder: Path

    def write(self, tree: Tree) -> None:
        for entry in self.folder.iterdir():
            if not entry.is_dir():
                entry.unlink()
            elif entry.name not in (".git", "node_modules"):
                shutil.rmtree(entry)
        for name, text in tree.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text.encode(errors="surrogateescape"))
            if text.startswith("#!/"):
                path.chmod(0o755)

    def lay_out(self, committed: Tree, working: Tree) -> None:
        self.write(committed)
        self._git("init", "-q")
        self._git("add", "-A")
        author = ["-c", "user.name=Bench", "-c", "user.email=bench@example.com"]
        self._git(*author, "commit", "-q", "--allow-empty", "-m", "Start")
        self.write(working)

    def check(self, tree: Tree) -> Checked:
        """Runs the check as a developer would, without Convene."""
        self.write(tree)
        target = {"CARGO_TARGET_DIR": str(self.folder.with_name("target"))}
        before = _cpu_seconds()
        command = ["sh", "-c", self.package.check]
        done = run(command, self.folder, target | {"NO_COLOR": "1"}, _CHECK_SECONDS)
        printed = done.stdout + done.stderr
        hung = done.returncode == -signal.SIGKILL
        return Checked(done.returncode == 0, hung, printed, _cpu_seconds() - before)

    def _git(self, *arguments: str) -> None:
        unconfigured = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        output(["git", *arguments], self.folder, unconfigured)


@contextmanager
def temporary(package: Package) -> Iterator[Project]:
    with TemporaryDirectory(prefix="convene-bench-") as parent:
        folder = Path(parent, "project")
        folder.mkdir()
        if package.needs:
            installed = registries.node_modules(package)
            shutil.copytree(installed, folder / "node_modules", symlinks=True)
        yield Project(package, folder)


def _cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
