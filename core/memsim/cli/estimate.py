"""`memsim estimate`."""

import argparse
import json
from pathlib import Path
from typing import Any

from memsim.cli.report import report
from memsim.cli.scenario_flags import add_scenario_flags, scenario_from_flags, scenario_with_flags
from memsim.errors import InputError
from memsim.estimate import estimate
from memsim.sources.files import parse_object, read_json_text


def add_commands(commands: "argparse._SubParsersAction[Any]") -> None:
    summary = "where a model sits, how fast it runs and what to type"
    parser = commands.add_parser("estimate", help=summary, usage="%(prog)s [FILE] [flags]", allow_abbrev=False)
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument("--batch", type=Path, metavar="FILE", help="a scenario on each line in, a line of JSON out")
    parser.set_defaults(run=run, flags=["--json", "--batch", *add_scenario_flags(parser)])


def run(options: argparse.Namespace) -> None:
    if options.batch:
        _run_batch(options)
        return
    answer = estimate(scenario_from_flags(options))
    print(json.dumps(answer.to_json(), indent=2) if options.json else report(answer))


def _run_batch(options: argparse.Namespace) -> None:
    if options.file:
        raise InputError("give a scenario file or --batch, not both")
    for number, line in enumerate(read_json_text(options.batch).split("\n"), start=1):
        if not line.strip():
            continue
        try:
            scenario = scenario_with_flags(parse_object(line, f"line {number}"), options.batch.parent, options)
            print(json.dumps(estimate(scenario).to_json()))
        except InputError as error:
            print(json.dumps({"error": str(error)}))
