"""The rule by which changes are chosen. It never runs Convene."""

from collections.abc import Iterator
from itertools import islice, pairwise

from . import project, registries, trees
from .catalog import Change, Package, Release
from .project import Project
from .shell import BenchError, note
from .trees import Tree

PAIRS_TRIED = 8
PAIRS_TAKEN = 2
MAX_CODE_LINES = 150
MAX_CPU_SECONDS = 3


def select(package: Package) -> list[Change]:
    return [*islice(_qualifying(package), PAIRS_TAKEN)]


def _qualifying(package: Package) -> Iterator[Change]:
    with project.temporary(package) as place:
        for new, old in islice(pairwise(registries.versions(package)), PAIRS_TRIED):
            name = f"{package.name} {old} to {new}"
            try:
                archives = [registries.download(package, it) for it in (old, new)]
            except BenchError as error:
                note(f"{name}: {error}")
                continue
            objection = _objection(place, *(trees.read(package, it) for it in archives))
            note(f"{name}: {objection or 'taken'}")
            if not objection:
                before, after = map(registries.checksum, archives)
                yield Change(package, Release(old, before), Release(new, after))


def _objection(place: Project, old: Tree, new: Tree) -> str | None:
    lines = sum(trees.changed_code(place.package, old, new).values())
    if not trees.tests(old) or not trees.tests(new):
        return "a release ships no tests"
    if lines == 0:
        return "no code changes"
    if lines > MAX_CODE_LINES:
        return f"{lines} lines of code change"
    if trees.tests(old) == trees.tests(new):
        return "the tests are the same"
    checked = place.check(new)
    if not checked.passed:
        return "the new suite fails"
    if checked.cpu_seconds > MAX_CPU_SECONDS:
        return f"the suite takes {checked.cpu_seconds:.1f} s"
    if place.check(trees.with_tests_of(old, new)).passed:
        return "the new tests pass on the old code"
    if not place.check(old).passed:
        return "the old suite fails"
    return None
