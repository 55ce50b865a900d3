"""`memsim calibrate`."""

import argparse
import json
from pathlib import Path
from typing import Any

from memsim.cli.scenario_flags import add_scenario_flags, base_for_text
from memsim.cli.table import table
from memsim.errors import InputError
from memsim.scenario import Machine
from memsim.sources.benchmarks import READERS, Calibrated, calibrate
from memsim.sources.files import describe, read_text
from memsim.sources.machines import load_machine, save_machine


def add_commands(commands: "argparse._SubParsersAction[Any]") -> None:
    parser = commands.add_parser(
        "calibrate",
        help="correct a machine's speeds with a benchmark that it ran",
        usage="%(prog)s RESULT [FILE] [flags]",
        description=f"RESULT holds the output of {', '.join(READERS)}. FILE and the flags give the machine, and the "
        "model and settings where RESULT does not. With --machine NAME, that kept machine is calibrated.",
        allow_abbrev=False,
    )
    parser.add_argument("result", nargs="?", type=Path, metavar="RESULT", help="a file, or - for standard input")
    parser.add_argument("--save", metavar="NAME", help="keep the calibrated machine under this name")
    parser.add_argument("--undo", action="store_true", help="take the calibration off --machine NAME")
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.set_defaults(run=run, flags=["--save", "--undo", "--json", *add_scenario_flags(parser)])


def run(options: argparse.Namespace) -> None:
    if options.undo:
        if options.machine is None or options.result:
            raise InputError("--undo takes --machine NAME, and no result")
        machine = load_machine(options.machine).changed(calibration=None)
        name = save_machine(options.machine, machine)
        print(
            json.dumps({"machine": _to_json(machine)}, indent=2) if options.json else f"{name} is not calibrated now."
        )
        return

    calibrated = _calibrate(options)
    machine = calibrated.reading.scenario.machine
    if options.save is not None:
        outcome = f"Kept as {save_machine(options.save, machine)!r}, for --machine."
    elif options.machine is not None:  # Flags that describe the run are no change to the kept machine.
        kept = load_machine(options.machine).changed(calibration=machine.calibration)
        outcome = f"{save_machine(options.machine, kept)} is calibrated; --undo takes that off."
    else:
        outcome = "Nothing was kept. Add --save NAME, or use the machine from --json in a scenario."
    print(json.dumps(_report_json(calibrated), indent=2) if options.json else f"{_report(calibrated)}\n{outcome}")


def _calibrate(options: argparse.Namespace) -> Calibrated:
    if options.result is None:
        raise InputError(f"give a file with the output of {', '.join(READERS)}")
    base, has_model = base_for_text(options.result, options)
    calibrated = calibrate(read_text(options.result), base)
    if calibrated is None:
        raise InputError(f"{describe(options.result)} is not the output of {', '.join(READERS)}")
    if not calibrated.reading.names_model and not has_model:
        raise InputError(f"MemSim can't tell the model from this {calibrated.reading.kind}; add --model")
    return calibrated


def _report(calibrated: Calibrated) -> str:
    rows = [
        (each.label, *map(each.show, (each.logged, each.estimated, now)))
        for each, now in zip(calibrated.reading.comparison, calibrated.corrected, strict=True)
    ]
    heading = ("", "Measured", "Predicted", "Calibrated")
    left_out = [f"Not modelled: {each}" for each in calibrated.reading.unmodelled]
    return "\n".join([table([heading, *rows], figures=(1, 2, 3)), "", *calibrated.reading.notes, *left_out])


def _report_json(calibrated: Calibrated) -> dict[str, Any]:
    reading = calibrated.reading
    results = [
        {"test": each.label, "unit": each.unit, "measured": each.logged, "predicted": each.estimated, "calibrated": now}
        for each, now in zip(reading.comparison, calibrated.corrected, strict=True)
    ]
    return {"results": results, "notes": reading.notes, "machine": _to_json(reading.scenario.machine)}


def _to_json(machine: Machine) -> dict[str, Any]:
    return machine.model_dump(mode="json", exclude_none=True)
