"""A scenario from a file, from flags, or from a file with flags on top."""

import argparse
import re
from pathlib import Path
from typing import Any

from memsim.errors import InputError
from memsim.scenario import ENGINES, Machine, Scenario, Workload
from memsim.scenario.settings import Settings
from memsim.sources.files import read_object
from memsim.sources.scenario_file import with_model_read

SECTIONS: tuple[tuple[str, str, type[Settings]], ...] = (
    ("machine", "machine", Machine),
    ("workload", "workload", Workload),
    *((name, "engine", options) for name, options in ENGINES.items()),
)
FLAGGED_BY_HAND = {"gpus", "name", "version"}


def add_scenario_flags(parser: argparse.ArgumentParser) -> list[str]:
    """One flag for each key of a scenario. Returns their names."""
    parser.add_argument("file", nargs="?", type=Path, metavar="FILE", help="a scenario file, or - for standard input")
    flags = [
        parser.add_argument("--model", help="an id or Ollama tag from `memsim models`, a config.json or its folder"),
        parser.add_argument("--quant", help="Q4_K_M, Q8_0, FP8, AWQ..."),
        parser.add_argument("--weights-gib", metavar="GIB", help="the true size of the weights, if known"),
        parser.add_argument("--gpu", action="append", help="an id from `memsim gpus`, 2x<id> or none; may be repeated"),
        parser.add_argument("--engine", dest="engine.name", metavar="NAME", help=", ".join(ENGINES)),
        parser.add_argument("--engine-version", dest="engine.version", metavar="RELEASE", help="default: the newest"),
    ]
    for title, section, settings in SECTIONS:
        group = parser.add_argument_group(title)
        for name, field in settings.model_fields.items():
            if name not in FLAGGED_BY_HAND:
                switch = field.annotation in (bool, bool | None)
                how: dict[str, Any] = {"action": argparse.BooleanOptionalAction} if switch else {"metavar": "X"}
                flag = "--" + name.replace("_", "-")
                flags.append(group.add_argument(flag, dest=f"{section}.{name}", help=field.description, **how))
    return [name for flag in flags for name in flag.option_strings]


def scenario_from_flags(options: argparse.Namespace) -> Scenario:
    if options.file is None and options.model is None:
        raise InputError("give a scenario file, or at least --model")
    data = read_object(options.file) if options.file else {}
    return scenario_with_flags(data, options.file.parent if options.file else Path(), options)


def scenario_with_flags(data: dict[str, Any], folder: Path, options: argparse.Namespace) -> Scenario:
    given = {key: value for key, value in vars(options).items() if value is not None}
    if options.gpu:
        given["machine.gpus"] = [gpu for flag in options.gpu for gpu in _gpus(flag)]
    data = data | {key: given[key] for key in ("model", "quant", "weights_gib") if key in given}
    for key, value in given.items():
        section, _, name = key.partition(".")
        if name:
            data[section] = _section(data, section) | {name: value}
    return Scenario.parse(with_model_read(data, Path() if options.model else folder))


def _section(data: dict[str, Any], name: str) -> dict[str, Any]:
    section = data.get(name, {})
    if name == "engine" and isinstance(section, str):
        return {"name": section}
    if not isinstance(section, dict):
        raise InputError(f"{name} should be a JSON object")
    return section


def _gpus(flag: str) -> list[str]:
    if flag.lower() == "none":
        return []
    counted = re.fullmatch(r"(\d{1,4})\s*[x×]\s*(.+)", flag, re.IGNORECASE)
    return [counted[2]] * int(counted[1]) if counted else [flag]
