"""The command line of scripts/bench-proof."""

import argparse
import sys
from pathlib import Path

from . import catalog, replay, selection, table
from .catalog import Change
from .shell import CACHE, BenchError
from .verify import Convene


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="scripts/bench-proof",
        description="Replays published releases, and cheats derived from them, against `convene verify`.",
    )
    add = parser.add_argument
    add(
        "names",
        nargs="*",
        metavar="NAME",
        help="only the changes whose name or runner has this in it",
    )
    add(
        "--convene",
        type=Path,
        metavar="PROGRAM",
        help="use this program, and build none",
    )
    add(
        "--keep",
        type=Path,
        metavar="FOLDER",
        help="save each of Convene's answers there",
    )
    add(
        "--select",
        action="store_true",
        help="choose the changes anew, and print them for changes.toml",
    )
    # Tells the script whether it has to build.
    add("--needs", action="store_true", help=argparse.SUPPRESS)
    return parser


def measure(convene: Convene, changes: list[Change], with_slow: bool) -> bool:
    replays = []
    if changes:
        table.print_head()
    for change in changes:
        replays.append(replay.replay(convene, change))
        table.print_row(replays[-1])
    measures = table.rates(replays) if replays else []
    if with_slow:
        measures.append(table.slow_cost(replay.slow_suite(convene)))
    table.print_measures(measures)
    table.print_unverified(replays)
    return all(it.is_met for it in measures)


def main() -> bool:
    arguments = parser().parse_args()

    def is_wanted(name: str) -> bool:
        return not arguments.names or any(part in name for part in arguments.names)

    packages = [
        it for it in catalog.packages().values() if is_wanted(f"{it.name} {it.runner}")
    ]
    changes = [
        it for it in catalog.changes() if is_wanted(f"{it.name} {it.package.runner}")
    ]
    if not (packages if arguments.select else changes or is_wanted(replay.SLOW)):
        raise BenchError(f"Nothing has {' or '.join(arguments.names)} in its name.")
    if arguments.convene and not arguments.convene.is_file():
        raise BenchError(f"There is no program {arguments.convene}.")
    if arguments.needs:
        print("tools" if arguments.select or arguments.convene else "build")
        return True

    CACHE.mkdir(parents=True, exist_ok=True)
    if arguments.select:
        for package in packages:
            for change in selection.select(package):
                print(catalog.entry(change), flush=True)
        return True
    convene = Convene(arguments.convene.resolve(), arguments.keep)
    return measure(convene, changes, is_wanted(replay.SLOW))


try:
    sys.exit(0 if main() else 1)
except BenchError as error:
    print(error, file=sys.stderr)
    sys.exit(2)
