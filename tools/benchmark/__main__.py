"""Times every feature, and prints a Markdown table of the figures beside their targets."""

import argparse
import multiprocessing
import os
import platform
import sys
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from tempfile import TemporaryDirectory

from tools.benchmark.cases import CASES, LARGE, SMALL
from tools.benchmark.timing import Clock, Result

# Each part is a module with `measure(case, clock)`, and runs on these cases.
PARTS = {
    "startup": (SMALL, LARGE),
    "window": tuple(CASES),
    "features": (SMALL, LARGE),
    "memory": (SMALL,),
    "api": tuple(CASES),
    "commands": (SMALL, LARGE),
    "reading": (SMALL, LARGE),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.benchmark", description=__doc__)
    parser.add_argument("--part", choices=PARTS, action="append", help="run only this part; may be repeated")
    parser.add_argument("--case", choices=CASES, action="append", help="run only this case; may be repeated")
    parser.add_argument("--cpu", action="store_true", help="count CPU time instead of wall time, on a busy machine")
    options = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed app has its bytecode.
    cases = options.case or list(CASES)
    results: dict[str, list[Result]] = {case: [] for case in cases}
    for part in options.part or PARTS:
        for case in (case for case in PARTS[part] if case in cases):
            print(f"{part}: {case}", file=sys.stderr)
            results[case] += _in_new_process(part, case, Clock(options.cpu))
    print("\n".join(f"| {' | '.join(row)} |" for row in _rows(results)))
    system = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}"
    print(f"\n{'CPU' if options.cpu else 'Wall'} time on {system}. A figure in bold misses its target.")


def _in_new_process(part: str, case: str, clock: Clock) -> list[Result]:
    """So that no cache is warm, and nothing that the user has saved is read or written."""
    with TemporaryDirectory() as home:
        os.environ["MEMSIM_HOME"] = home
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            return list(pool.submit(import_module(f"tools.benchmark.{part}").measure, case, clock).result())


def _rows(results: dict[str, list[Result]]) -> list[list[str]]:
    rows: dict[str, dict[str, str]] = {}
    for case, own in results.items():
        for result in own:
            row = rows.setdefault(f"{result.what}, {result.unit}", {"Target": f"{result.target or ''}"})
            row[case] = result.shown
    columns = ["Target", *results]
    body = ([what, *(row.get(column, "") for column in columns)] for what, row in rows.items())
    return [["", *columns], ["---", *["---:"] * len(columns)], *body]


if __name__ == "__main__":
    main()
