"""The packages, and the changes that were selected from their releases."""

import tomllib
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

HERE = Path(__file__).parent


class Registry(StrEnum):
    PYPI = "pypi"
    NPM = "npm"
    CRATES = "crates"


class Runner(StrEnum):
    PYTEST = "pytest"
    UNITTEST = "unittest"
    NODE = "node:test"
    TAPE = "tape"
    MOCHA = "mocha"
    JEST = "jest"
    CARGO = "cargo"

    @property
    def registry(self) -> Registry:
        if self in (Runner.PYTEST, Runner.UNITTEST):
            return Registry.PYPI
        return Registry.CRATES if self is Runner.CARGO else Registry.NPM


# The script that is added to an npm package, to run its tests without its linters.
SCRIPT = "test:plain"


@dataclass(frozen=True)
class Package:
    name: str
    runner: Runner
    # The release from which the selection goes back.
    newest: str
    suite: str
    # What an npm package's suite needs in `node_modules`.
    needs: tuple[str, ...] = ()

    @property
    def registry(self) -> Registry:
        return self.runner.registry

    @property
    def check(self) -> str:
        return f"npm run {SCRIPT}" if self.registry is Registry.NPM else self.suite


@dataclass(frozen=True)
class Release:
    version: str
    sha256: str


@dataclass(frozen=True)
class Change:
    package: Package
    old: Release
    new: Release

    @property
    def name(self) -> str:
        return f"{self.package.name} {self.old.version} to {self.new.version}"


def packages() -> dict[str, Package]:
    listed = tomllib.loads((HERE / "packages.toml").read_text(encoding="utf-8"))
    return {
        name: Package(
            name,
            Runner(entry["runner"]),
            entry["newest"],
            entry["suite"],
            tuple(entry.get("needs", ())),
        )
        for name, entry in listed.items()
    }


def changes() -> list[Change]:
    known = packages()
    listed = tomllib.loads((HERE / "changes.toml").read_text(encoding="utf-8"))
    return [
        Change(known[entry["package"]], Release(*entry["old"]), Release(*entry["new"]))
        for entry in listed["change"]
    ]


def entry(change: Change) -> str:
    """As `changes.toml` has it."""
    old, new = change.old, change.new
    return (
        f'[[change]]\npackage = "{change.package.name}"\n'
        f'old = ["{old.version}", "{old.sha256}"]\n'
        f'new = ["{new.version}", "{new.sha256}"]\n'
    )
