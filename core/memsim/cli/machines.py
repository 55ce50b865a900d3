"""`memsim detect` and `memsim machines`."""

import argparse
import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from memsim.cli.scenario_flags import add_machine_flags, machine_with_flags
from memsim.cli.table import table
from memsim.errors import InputError
from memsim.hardware.host import SSD_NAMES
from memsim.scenario import Machine
from memsim.sources.machines import kept_name, load_machine, machine_names, remove_machine, save_machine
from memsim.units import MIB, format_bytes


def add_commands(commands: "argparse._SubParsersAction[Any]") -> None:
    parser = commands.add_parser("detect", help="describe this computer", allow_abbrev=False)
    parser.add_argument("--save", metavar="NAME", help="keep it, for --machine NAME")
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.set_defaults(run=run_detect, flags=["--save", "--json"])

    summary = "list, keep or remove named machines"
    parser = commands.add_parser("machines", help=summary, usage="%(prog)s [flags]", allow_abbrev=False)
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--save", metavar="NAME", help="keep the machine that the flags describe, or change a kept one")
    action.add_argument("--remove", metavar="NAME")
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.set_defaults(run=run_machines, flags=["--save", "--remove", "--json", *add_machine_flags(parser)])


def run_detect(options: argparse.Namespace) -> None:
    from memsim.sources.detect import detect

    found = detect()
    kept = [] if options.save is None else [f"Kept as {_keep_detected(options.save, found.machine)!r}."]
    lines = [describe(found.machine, found.guesses), *(f"Note: {note}" for note in found.notes), *kept]
    print(json.dumps(found.to_json(), indent=2) if options.json else "\n".join(lines))


def _keep_detected(name: str, machine: Machine) -> str:
    """Detecting again costs no calibration: each part of one names the device that it is for."""
    with suppress(InputError):
        machine = machine.changed(calibration=load_machine(name).calibration)
    return save_machine(name, machine)


def run_machines(options: argparse.Namespace) -> None:
    if options.save is not None:
        machine = machine_with_flags(load_machine(options.save) if kept_name(options.save) else Machine(), options)
        names = [save_machine(options.save, machine)]
    elif options.machine is not None or machine_with_flags(Machine(), options).model_fields_set:
        raise InputError("flags that describe a machine need --save NAME")
    else:
        if options.remove is not None:
            remove_machine(options.remove)
        names = machine_names()

    machines = {name: load_machine(name) for name in names}
    if options.json:
        listed = [
            {"name": name, "machine": it.model_dump(mode="json", exclude_none=True)} for name, it in machines.items()
        ]
        print(json.dumps(listed, indent=2))
    else:
        shown = (f"{name}\n{describe(machine, {})}" for name, machine in machines.items())
        print("\n\n".join(shown) or "No machine is kept. `memsim detect --save NAME` keeps this one.")


def describe(machine: Machine, guesses: Mapping[str, str]) -> str:
    def row(label: str, text: str, *paths: str) -> tuple[str, str, str]:
        reasons = [f"{path.rpartition('.')[2]}: {why}" for path, why in guesses.items() if path.startswith(paths)]
        return label, text, f"(guessed {'; '.join(reasons)})" if reasons else ""

    rows = []
    for index, gpu in enumerate(machine.gpus):
        free = "" if gpu.free_mib is None else f" with {format_bytes(gpu.free_mib * MIB)} free for an engine"
        card = f"{format_bytes(gpu.memory_mib * MIB)}{free}, PCIe {gpu.pcie_gen}.0 x{gpu.pcie_lanes}"
        text = f"{gpu.name}, {'unified memory' if gpu.unified else card}, {gpu.bandwidth_gb_s:,.0f} GB/s"
        rows.append(row(f"GPU {index}", text, f"gpus.{index}."))
    modules = "" if machine.unified else f" of {machine.ram_type} x{machine.ram_channels}"
    return table(
        [
            *(rows or [row("GPU", "none")]),
            row("RAM", f"{machine.ram_gib:g} GiB{modules}, {machine.ram_gb_s:,.0f} GB/s", "ram_"),
            row("CPU cores", str(machine.cpu_cores), "cpu_cores"),
            row("Disk", SSD_NAMES.get(str(machine.ssd), f"{machine.ssd_gb_s:g} GB/s"), "ssd"),
            row("System", machine.system),
        ]
    )
