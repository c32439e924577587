"""Asks `convene verify` about a change, and reads its answer."""

import json
import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from .project import Project
from .shell import note, run

NO_VERDICT = "no verdict"
TIME_FACTOR = 4
LEAST_EXTRA_SECONDS = 60


@dataclass(frozen=True)
class Answer:
    verdict: str
    summary: str
    seconds: float
    check_seconds: float = 0
    # What the checks showed, before anything was decided about changed tests.
    is_proven: bool = False
    changed_tests: int = 0
    hunks: int = 0
    hunks_out_of_time: int = 0

    @property
    def is_verified(self) -> bool:
        return self.verdict == "verified"

    @property
    def limit_seconds(self) -> float:
        checks = self.check_seconds
        return max(checks * TIME_FACTOR, checks + LEAST_EXTRA_SECONDS)


@dataclass(frozen=True)
class Convene:
    program: Path
    # Where each whole answer is saved.
    keep: Path | None

    def verify(self, project: Project, name: str, allow: bool = False) -> Answer:
        command = ["nice", str(self.program), "verify", "--json"]
        command += ["--check", project.package.check]
        command += ["--changes-tests", "**"] if allow else []
        with TemporaryDirectory(prefix="convene-home-") as home:
            started = time.monotonic()
            done = run(command, project.folder, {"CONVENE_HOME": home})
            seconds = time.monotonic() - started
        if self.keep:
            self.keep.mkdir(parents=True, exist_ok=True)
            file = self.keep / f"{name.replace('/', '+').replace(' ', '-')}.json"
            file.write_text(done.stdout, encoding="utf-8")
        try:
            answer = json.loads(done.stdout)
            checks, proof = answer["evidence"]["checks"], answer["evidence"]["proof"]
        except (ValueError, KeyError, TypeError):
            note(f"{name}: {(done.stdout + done.stderr)[-2000:]}")
            return Answer(NO_VERDICT, NO_VERDICT, seconds)
        return Answer(
            verdict=answer["verdict"],
            summary=answer["summary"],
            is_proven=proof["conclusion"]["type"] == "proven",
            changed_tests=len(proof["changedTests"]),
            hunks=len(proof["hunks"]),
            hunks_out_of_time=sum(
                hunk["state"].get("why") == "out_of_time" for hunk in proof["hunks"]
            ),
            check_seconds=sum(check["millis"] for check in checks) / 1000,
            seconds=seconds,
        )
