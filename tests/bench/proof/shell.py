"""Runs programs, and says where the benchmark keeps things."""

import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

CACHE = Path.home() / ".cache" / "convene" / "proof-bench"


class BenchError(Exception):
    """The benchmark cannot go on."""


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def run(
    command: Sequence[str | Path],
    folder: Path,
    variables: Mapping[str, str] | None = None,
    seconds: float = 600,
) -> subprocess.CompletedProcess[str]:
    """At the time limit it ends the program and its children, and returns what they printed."""
    environment = dict(os.environ)
    # The caller's own builds are no business of the packages'.
    environment.pop("CARGO_TARGET_DIR", None)
    environment["PATH"] = f"{CACHE / 'python' / 'bin'}{os.pathsep}{os.environ['PATH']}"
    with subprocess.Popen(
        command,
        cwd=folder,
        env=environment | dict(variables or {}),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        errors="replace",
        process_group=0,
    ) as process:
        try:
            printed = process.communicate(timeout=seconds)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            printed = process.communicate()
        except KeyboardInterrupt:
            os.killpg(process.pid, signal.SIGINT)
            raise
    return subprocess.CompletedProcess(command, process.returncode, *printed)


def output(
    command: Sequence[str | Path],
    folder: Path,
    variables: Mapping[str, str] | None = None,
) -> str:
    done = run(command, folder, variables)
    if done.returncode != 0:
        words = " ".join(map(str, command))
        raise BenchError(f"`{words}` failed:\n{done.stderr[-2000:]}")
    return done.stdout
