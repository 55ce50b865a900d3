"""`memsim estimate`."""

import argparse
import json
from pathlib import Path
from typing import Any

from memsim.cli.report import report
from memsim.cli.scenario_flags import add_scenario_flags, scenario_from_flags, scenario_with_flags
from memsim.cli.table import add_format_flags, render
from memsim.errors import InputError
from memsim.estimate import Estimate, estimate
from memsim.scenario import Scenario
from memsim.sources.files import parse_object, read_object, read_text
from memsim.sources.scenario_file import with_model_read


def add_commands(commands: "argparse._SubParsersAction[Any]") -> None:
    summary = "where a model sits, how fast it runs and what to type"
    parser = commands.add_parser("estimate", help=summary, usage="%(prog)s [FILE] [flags]", allow_abbrev=False)
    parser.add_argument(
        "--against", type=Path, action="append", metavar="FILE", help="compare with this; may be repeated"
    )
    parser.add_argument("--batch", type=Path, metavar="FILE", help="a scenario on each line in, a line of JSON out")
    parser.set_defaults(run=run, flags=["--against", "--batch", *add_format_flags(parser), *add_scenario_flags(parser)])


def run(options: argparse.Namespace) -> None:
    if options.batch:
        _run_batch(options)
        return
    answer = estimate(scenario_from_flags(options))
    if options.against or options.format == "csv":
        _print_comparison([answer, *map(_estimate_file, options.against or ())], options)
    elif options.format == "markdown":
        from memsim.advice.export import markdown_summary  # A plain estimate starts sooner without the advice.

        print(markdown_summary(answer))
    else:
        print(json.dumps(answer.to_json(), indent=2) if options.format == "json" else report(answer))


def _estimate_file(path: Path) -> Estimate:
    return estimate(Scenario.parse(with_model_read(read_object(path), path.parent)))


def _print_comparison(answers: list[Estimate], options: argparse.Namespace) -> None:
    from memsim.advice.tables import comparison_table

    if options.format == "json":
        print(json.dumps([answer.to_json() for answer in answers], indent=2))
        return
    names = [path.stem if path else "Scenario" for path in (options.file, *(options.against or ()))]
    print(render(comparison_table(answers, names), options.format))


def _run_batch(options: argparse.Namespace) -> None:
    if options.file:
        raise InputError("give a scenario file or --batch, not both")
    if options.against or options.format in ("csv", "markdown"):
        raise InputError("--batch prints JSON, and can't be combined with --against, --csv or --markdown")
    for number, line in enumerate(read_text(options.batch).split("\n"), start=1):
        if not line.strip():
            continue
        try:
            scenario = scenario_with_flags(parse_object(line, f"line {number}"), options.batch.parent, options)
            print(json.dumps(estimate(scenario).to_json()))
        except InputError as error:
            print(json.dumps({"error": str(error)}))
