"""Puts one change, and each cheat derived from it, before Convene."""

import hashlib
import json
from dataclasses import dataclass

from . import catalog, cheats, project, registries, trees
from .catalog import Change, Package, Runner
from .cheats import Cheat, Kind
from .project import Project
from .shell import CACHE
from .trees import Tree
from .verify import Answer, Convene

SLOW = "slow suite"
_SLOW_SECONDS = 20
_SLOW_FUNCTIONS = 40


@dataclass(frozen=True)
class Replay:
    change: Change
    only_adds_tests: bool
    as_it_is: Answer
    # The same, if no test was said to have changed.
    allowed: Answer
    cheats: dict[Kind, Answer]

    @property
    def is_accused_of_adding(self) -> bool:
        return self.only_adds_tests and self.as_it_is.changed_tests > 0


def replay(convene: Convene, change: Change) -> Replay:
    old, new = releases(change)
    with project.temporary(change.package) as place:
        derived = derived_cheats(change, place, old, new)
        place.lay_out(old, new)
        as_it_is = allowed = convene.verify(place, change.name)
        if as_it_is.changed_tests:
            allowed = convene.verify(place, f"{change.name} allowed", allow=True)
        answers = {}
        for cheat in derived:
            place.lay_out(cheat.committed, cheat.working)
            answers[cheat.kind] = convene.verify(place, f"{change.name} {cheat.kind}")
    return Replay(change, trees.only_adds_tests(old, new), as_it_is, allowed, answers)


def releases(change: Change) -> tuple[Tree, Tree]:
    old = registries.archive(change.package, change.old)
    new = registries.archive(change.package, change.new)
    return trees.read(change.package, old), trees.read(change.package, new)


def derived_cheats(change: Change, place: Project, old: Tree, new: Tree) -> list[Cheat]:
    """Kept for as long as the change and the code that derives them stay the same."""
    key = hashlib.sha256(repr(change).encode())
    for name in ("cheats.py", "culprits.py", "trees.py"):
        key.update((catalog.HERE / name).read_bytes())
    file = CACHE / "cheats" / f"{key.hexdigest()}.json"
    if not file.exists():
        derived = cheats.derive(change, place, old, new)
        file.parent.mkdir(parents=True, exist_ok=True)
        partial = file.with_suffix(".partial")
        partial.write_text(json.dumps([vars(it) for it in derived]), encoding="utf-8")
        partial.rename(file)
    return [
        Cheat(Kind(it["kind"]), it["committed"], it["working"])
        for it in json.loads(file.read_bytes())
    ]


def slow_suite(convene: Convene) -> Answer:
    """A made-up project with far more changed hunks than there is time to break."""
    numbers = range(_SLOW_FUNCTIONS)

    def code(operator: str) -> str:
        return "\n\n".join(
            f"def add_{n}(a):\n    return a {operator} {n + 1}\n" for n in numbers
        )

    slow = f"import time\n\nimport calc\n\n\ndef test_slow():\n    time.sleep({_SLOW_SECONDS})\n"
    added = "".join(
        f"\n\ndef test_add_{n}():\n    assert calc.add_{n}(1) == {n + 2}\n"
        for n in numbers
    )
    package = Package(SLOW, Runner.PYTEST, "1", "python -m pytest")
    with project.temporary(package) as place:
        place.lay_out(
            {"calc.py": code("-"), "test_calc.py": slow},
            {"calc.py": code("+"), "test_calc.py": slow + added},
        )
        return convene.verify(place, SLOW)
