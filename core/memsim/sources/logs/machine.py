"""The machine that a log describes."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from memsim.engines.platform import default_backend, gpu_budgets
from memsim.hardware.gpus import Gpu
from memsim.hardware.recognise import could_be, is_card, recognise
from memsim.sources.detect.ram import installed_gib
from memsim.sources.reading import Draft
from memsim.units import GIB, MIB

_MOST_GPUS = 64
_SAME_RAM = 0.1
_WINDOWS = r"\b[A-Z]:\\|\.dll\b| for Windows"
_LINUX = r"\.so\b| for Linux| for x86_64-linux"


class LoggedGpu(NamedTuple):
    label: str  # "CUDA0"
    name: str
    total: int | None
    free: int | None


def adopt_gpus(draft: Draft, logged: Sequence[LoggedGpu]) -> dict[str, int]:
    """The machine gets the log's GPUs, keeping its own where they are the same. Returns each one's index by label."""
    machine, logged = draft.scenario.machine, logged[:_MOST_GPUS]
    own, gpus = list(machine.gpus), {}
    for each in logged:
        if gpu := _take(own, each) or _recognised(each, draft.notes):
            gpus[each.label] = gpu
    if len(gpus) > 1:  # A chip that shares the RAM can't stand beside cards.
        gpus = {label: gpu for label, gpu in gpus.items() if not gpu.unified} or dict([next(iter(gpus.items()))])
    if not gpus:
        draft.notes += [f"MemSim does not know the log's {each.name}, so the GPUs stay." for each in logged[:1]]
        return in_order(draft, (each.label for each in logged))
    draft.notes += [f"The log's {each.name} is left out." for each in logged if each.label not in gpus]
    set_gpus(draft, tuple(gpus.values()))
    return {label: index for index, label in enumerate(gpus)}


def in_order(draft: Draft, labels: Iterable[str]) -> dict[str, int]:
    """Where a log does not tell which GPUs they are, they are taken to be the machine's."""
    return dict(zip(sorted(set(labels) - {"ram"}), range(len(draft.scenario.machine.gpus)), strict=False))


def free_by_index(logged: Iterable[LoggedGpu], indexes: Mapping[str, int]) -> dict[int, int]:
    return {indexes[gpu.label]: gpu.free for gpu in logged if gpu.label in indexes and gpu.free}


def set_gpus(draft: Draft, gpus: tuple[Gpu, ...]) -> None:
    if gpus != draft.scenario.machine.gpus:
        draft.scenario = draft.scenario.with_machine(gpus=gpus)
        draft.notes.append(f"As in the log, the machine now has {', '.join(gpu.name for gpu in gpus) or 'no GPU'}.")


def adopt_host(draft: Draft, text: str, usable_ram: int | None, gpus: Sequence[LoggedGpu]) -> None:
    """Where the size of the RAM is not logged, what a unified chip's GPU may take tells it."""
    machine = draft.scenario.machine
    if any(gpu.vendor == "Apple" for gpu in machine.gpus):
        system = "macos"
    else:
        signs = (("windows", _WINDOWS), ("linux", _LINUX))
        system = next((name for name, sign in signs if re.search(sign, text[: MIB // 8])), machine.system)
    if system != machine.system:
        draft.scenario = draft.scenario.with_machine(os=system)
        draft.notes.append(f"As in the log, the system is now {system}.")

    ram_gib = installed_gib((), usable_ram, 0)[0] if usable_ram and usable_ram >= GIB else None
    if machine.unified and not ram_gib and (limit := next((gpu.free for gpu in gpus), None)):

        def miss(size: float) -> int:
            return abs(gpu_budgets(machine.changed(ram_gib=size), default_backend(machine))[0].free - limit)

        ram_gib = min(machine.ram_gib, *machine.gpus[0].unified_sizes_gib, key=miss)
    if ram_gib and abs(ram_gib - machine.ram_gib) > _SAME_RAM * ram_gib:
        draft.scenario = draft.scenario.with_machine(ram_gib=ram_gib)
        draft.notes.append(f"As in the log, the machine now has {ram_gib:g} GiB of RAM.")


def _take(own: list[Gpu], logged: LoggedGpu) -> Gpu | None:
    index = next((index for index, gpu in enumerate(own) if could_be(gpu, logged.name, _mib(logged.total))), None)
    if index is None or (not own[index].unified and (logged.free or 0) > own[index].memory_mib * MIB):
        return None
    return own.pop(index)


def _recognised(logged: LoggedGpu, notes: list[str]) -> Gpu | None:
    match = recognise(logged.name, _mib(logged.total))
    if not logged.total and (not match or (not match.gpu.unified and (logged.free or 0) > match.gpu.memory_mib * MIB)):
        match = recognise(logged.name, _mib(logged.free))  # The larger board of that name, or the least that it has.
    if not match or not (match.listed or match.gpu.unified or is_card(logged.name)):
        return None
    notes += [f"The speed of the {match.gpu.name} is taken to be that of {match.gpu.id}."] * (not match.listed)
    return match.gpu


def _mib(size: int | None) -> int | None:
    return size // MIB if size else None
