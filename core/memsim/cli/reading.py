"""`memsim read`."""

import argparse
import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from memsim.cli.report import report
from memsim.cli.scenario_flags import add_scenario_flags, base_for_text
from memsim.cli.table import table
from memsim.errors import InputError
from memsim.estimate import estimate
from memsim.scenario import Scenario
from memsim.sources.files import read_text
from memsim.sources.pasted import WHAT_IS_READ, read_pasted
from memsim.sources.reading import Reading
from memsim.sources.scenario_file import write_scenario


def add_commands(commands: "argparse._SubParsersAction[Any]") -> None:
    parser = commands.add_parser(
        "read",
        help="turn a command, a Modelfile or a log into a scenario",
        usage="%(prog)s TEXT [FILE] [flags]",
        description=f"TEXT holds {WHAT_IS_READ}. FILE and the flags give what it does not tell, such as the machine.",
        allow_abbrev=False,
    )
    parser.add_argument("text", type=Path, metavar="TEXT", help="a text file, or - for standard input")
    parser.add_argument("--save", type=Path, metavar="FILE", help="write the scenario to this file")
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.set_defaults(run=run, flags=["--save", "--json", *add_scenario_flags(parser)])


def run(options: argparse.Namespace) -> None:
    if options.save and options.save.resolve() == options.text.resolve():
        raise InputError(f"--save would overwrite {options.text}, the text that is read")
    base, has_model = base_for_text(options.text, options)
    reading = read_pasted(read_text(options.text), base)
    if not reading.names_model and not has_model:
        raise InputError(f"MemSim can't tell the model from this {reading.kind}; add --model")
    if flags := _overruled(options, base, reading.scenario):
        note = f"The text overrules {', '.join(flags)}. To change what it sets, --save it and use memsim estimate."
        reading = replace(reading, notes=(note, *reading.notes))

    answer = estimate(reading.scenario)
    if options.save:
        write_scenario(options.save, reading.scenario)
    if options.json:
        print(json.dumps(reading.to_json() | {"estimate": answer.to_json()}, indent=2))
    else:
        print(summary(reading), report(answer), sep="\n\n")


def _overruled(options: argparse.Namespace, base: Scenario, now: Scenario) -> list[str]:
    """The flags for the model and the engine that were given in vain."""

    def by_key(scenario: Scenario) -> dict[str, object]:
        return dict(scenario) | {f"engine.{name}": value for name, value in scenario.engine}

    asked, got = by_key(base), by_key(now)
    lost = [key for key in asked if vars(options).get(key) is not None and asked[key] != got.get(key)]
    names = {"engine.name": "engine", "engine.version": "engine_version"}
    return ["--" + names.get(key, key).removeprefix("engine.").replace("_", "-") for key in lost]


def summary(reading: Reading) -> str:
    lines = [f"Read as: {reading.kind}", *(f"Note: {note}" for note in reading.notes)]
    if reading.unmodelled:
        lines += ["Not modelled:", *(f"  {flag}" for flag in reading.unmodelled)]
    if reading.comparison:
        rows = [
            (each.label, each.show(each.logged), each.show(each.estimated), "" if each.agrees else "differs")
            for each in reading.comparison
        ]
        lines += ["", table([("", "Engine", "MemSim", ""), *rows], figures=(1, 2))]
    return "\n".join([*lines, *(f"Likely cause: {cause}" for cause in reading.causes)])
