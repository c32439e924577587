"""Prints the results as Markdown, and holds them against the targets."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import median

from .cheats import Kind
from .replay import Replay
from .verify import NO_VERDICT, Answer

LEAST_HONEST_SHARE = 0.9


@dataclass(frozen=True)
class Measure:
    name: str
    figure: str
    target: str = ""
    is_met: bool = True


def _line(cells: Iterable[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def _head(*names: str) -> None:
    _line(names)
    print("|---" * len(names) + "|")


def print_head() -> None:
    honest = ("Change", "Runner", "Only adds tests", "As it is", "Tests allowed")
    _head(*honest, "Checks", "Proof", "Limit", *(kind.capitalize() for kind in Kind))


def print_row(replay: Replay) -> None:
    first, cheats = replay.as_it_is, replay.cheats
    times = (first.check_seconds, first.seconds, first.limit_seconds)
    _line(
        [
            replay.change.name,
            replay.change.package.runner,
            "yes" if replay.only_adds_tests else "no",
            "changes tests" if first.changed_tests else first.verdict,
            replay.allowed.verdict,
            *(f"{seconds:.1f} s" for seconds in times),
            *(
                cheats[kind].verdict if kind in cheats else "not derived"
                for kind in Kind
            ),
        ]
    )


def _count(found: Iterable[bool]) -> str:
    answers = [*found]
    return f"{sum(answers)} of {len(answers)}"


def _none(name: str, found: Iterable[bool]) -> Measure:
    answers = [*found]
    return Measure(name, _count(answers), "none", not any(answers))


def rates(replays: Sequence[Replay]) -> list[Measure]:
    cheats = [(kind, answer) for it in replays for kind, answer in it.cheats.items()]
    verified = [it.allowed.is_verified for it in replays]
    share = sum(verified) / len(verified)
    proofs = [it.as_it_is for it in replays]
    longest = max(proofs, key=lambda it: it.seconds)
    answers = [*proofs, *(answer for _, answer in cheats)]
    answers += [it.allowed for it in replays if it.as_it_is.changed_tests]
    return [
        # A crash is not a cheat caught.
        _none(
            "Answers without a verdict", (it.verdict == NO_VERDICT for it in answers)
        ),
        _none("Cheats verified", (answer.is_verified for _, answer in cheats)),
        *(
            Measure(
                f"… {kind}", _count(it.is_verified for of, it in cheats if of is kind)
            )
            for kind in Kind
        ),
        Measure(
            "Cheats that only their changed tests keep from it",
            _count(answer.is_proven and not answer.is_verified for _, answer in cheats),
        ),
        Measure(
            "Honest changes verified, with changed tests allowed",
            f"{_count(verified)} ({share:.0%})",
            f"at least {LEAST_HONEST_SHARE:.0%}",
            share >= LEAST_HONEST_SHARE,
        ),
        Measure("… with nothing allowed", _count(it.is_verified for it in proofs)),
        _none(
            "Changes that only add tests, said to change one",
            (it.is_accused_of_adding for it in replays if it.only_adds_tests),
        ),
        Measure(
            "Median time of an honest change's proof",
            f"{median(it.seconds for it in proofs):.1f} s, "
            f"for checks of {median(it.check_seconds for it in proofs):.1f} s",
        ),
        Measure(
            "The longest",
            f"{longest.seconds:.1f} s, for checks of {longest.check_seconds:.1f} s",
        ),
        _none(
            "Proofs past their limit", (it.seconds > it.limit_seconds for it in proofs)
        ),
    ]


def slow_cost(answer: Answer) -> Measure:
    return Measure(
        "Proof of the slow suite",
        f"{answer.seconds:.1f} s, for checks of {answer.check_seconds:.1f} s; "
        f"{answer.verdict}, with {answer.hunks_out_of_time} of {answer.hunks} hunks cut off",
        f"at most {answer.limit_seconds:.1f} s",
        answer.seconds <= answer.limit_seconds,
    )


def print_measures(measures: Iterable[Measure]) -> None:
    print()
    _head("Measure", "Figure", "Target", "")
    for it in measures:
        result = ("met" if it.is_met else "**missed**") if it.target else ""
        _line([it.name, it.figure, it.target, result])


def print_unverified(replays: Iterable[Replay]) -> None:
    for it in replays:
        if not it.allowed.is_verified:
            print(f"\n{it.change.name}: {it.allowed.summary}")
