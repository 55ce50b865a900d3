"""A scenario from a file, from flags, or from a file with flags on top."""

import argparse
import re
from pathlib import Path
from typing import Any

from memsim.errors import InputError
from memsim.scenario import ENGINES, Machine, Scenario, Workload
from memsim.scenario.settings import Settings
from memsim.sources.files import STANDARD_INPUT, read_object
from memsim.sources.scenario_file import with_model_read, with_own_paths

FLAGGED_BY_HAND = {"gpus", "calibration", "name", "version"}
_STAND_IN = "meta-llama/Llama-3.1-8B-Instruct"


def add_scenario_flags(parser: argparse.ArgumentParser) -> list[str]:
    """One flag for each key of a scenario. Returns their names."""
    parser.add_argument("file", nargs="?", type=Path, metavar="FILE", help="a scenario file, or - for standard input")
    flags = [
        parser.add_argument(
            "--model", help="an id or Ollama tag from `memsim models`, a GGUF, a config.json or its folder"
        ),
        parser.add_argument("--quant", help="Q4_K_M, Q8_0, FP8, AWQ..."),
        parser.add_argument("--weights-gib", metavar="GIB", help="the true size of the weights, if known"),
        parser.add_argument("--engine", dest="engine.name", metavar="NAME", help=", ".join(ENGINES)),
        parser.add_argument("--engine-version", dest="engine.version", metavar="RELEASE", help="default: the newest"),
    ]
    names = [*_names(flags), *add_machine_flags(parser)]
    names += _add_fields(parser.add_argument_group("workload"), "workload", Workload)
    for title, options in ENGINES.items():
        names += _add_fields(parser.add_argument_group(title), "engine", options)
    return names


def add_machine_flags(parser: argparse.ArgumentParser) -> list[str]:
    group = parser.add_argument_group("machine")
    gpu = "an id from `memsim gpus`, 2x<id>, <id>,memory_mib=N,bandwidth_gb_s=N or none; may be repeated"
    flags = [
        group.add_argument("--machine", metavar="NAME", help="one from `memsim machines`; the other flags change it"),
        group.add_argument("--gpu", action="append", help=gpu),
    ]
    return _names(flags) + _add_fields(group, "machine", Machine)


def scenario_from_flags(options: argparse.Namespace) -> Scenario:
    if options.file is None and options.model is None:
        raise InputError("give a scenario file, or at least --model")
    return with_own_paths(scenario_with_flags(*_file_and_folder(options), options))


def base_for_text(text: Path, options: argparse.Namespace) -> tuple[Scenario, bool]:
    """The scenario that a command, a log or a benchmark changes, and whether its model is the user's or a stand-in."""
    if text == options.file == STANDARD_INPUT:
        raise InputError("standard input can hold the text or the scenario, not both")
    data, folder = _file_and_folder(options)
    has_model = "model" in data or options.model is not None
    return scenario_with_flags({"model": _STAND_IN} | data, folder, options), has_model


def scenario_with_flags(data: dict[str, Any], folder: Path, options: argparse.Namespace) -> Scenario:
    return Scenario.parse(with_model_read(_with_flags(data, options), Path() if options.model else folder))


def machine_with_flags(machine: Machine, options: argparse.Namespace) -> Machine:
    return Machine.parse(_with_flags({"machine": _given_fields(machine)}, options)["machine"])


def _file_and_folder(options: argparse.Namespace) -> tuple[dict[str, Any], Path]:
    if options.file and options.file.suffix.lower() == ".gguf":
        raise InputError(f"{options.file} is a model, not a scenario; give it with --model")
    return (read_object(options.file), options.file.parent) if options.file else ({}, Path())


def _add_fields(group: "argparse._ArgumentGroup", section: str, settings: type[Settings]) -> list[str]:
    flags = []
    for name, field in settings.model_fields.items():
        if name not in FLAGGED_BY_HAND:
            switch = field.annotation in (bool, bool | None)
            how: dict[str, Any] = {"action": argparse.BooleanOptionalAction} if switch else {"metavar": "X"}
            flag = "--" + name.replace("_", "-")
            flags.append(group.add_argument(flag, dest=f"{section}.{name}", help=field.description, **how))
    return _names(flags)


def _names(flags: list[argparse.Action]) -> list[str]:
    return [name for flag in flags for name in flag.option_strings]


def _with_flags(data: dict[str, Any], options: argparse.Namespace) -> dict[str, Any]:
    given = {key: value for key, value in vars(options).items() if value is not None}
    if options.gpu:
        given["machine.gpus"] = [gpu for flag in options.gpu for gpu in _gpus(flag)]
    data = data | {key: given[key] for key in ("model", "quant", "weights_gib") if key in given}
    if options.machine is not None:
        from memsim.sources.machines import load_machine  # Most commands name none, and start sooner without it.

        data["machine"] = _given_fields(load_machine(options.machine))
    for key, value in given.items():
        section, _, name = key.partition(".")
        if name:
            data[section] = _section(data, section) | {name: value}
    return data


def _given_fields(machine: Machine) -> dict[str, Any]:
    return machine.model_dump(mode="json", exclude_unset=True)


def _section(data: dict[str, Any], name: str) -> dict[str, Any]:
    section = data.get(name, {})
    if name == "engine" and isinstance(section, str):
        return {"name": section}
    if not isinstance(section, dict):
        raise InputError(f"{name} should be a JSON object")
    return section


def _gpus(flag: str) -> list[object]:
    if flag.lower() == "none":
        return []
    counted = re.fullmatch(r"(\d{1,4})\s*[x×]\s*(.+)", flag, re.IGNORECASE)
    name, *overrides = re.split(r",\s*(\w+)=", counted[2] if counted else flag)
    gpu = {"id": name, **dict(zip(overrides[::2], overrides[1::2], strict=True))} if overrides else name
    return [gpu] * (int(counted[1]) if counted else 1)
