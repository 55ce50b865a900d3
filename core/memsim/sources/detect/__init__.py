"""This computer, as a machine. It takes up to `TIME_LIMIT_S`, so a window calls `detect` from another thread."""

import sys
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from memsim.scenario import Machine
from memsim.sources.detect import linux, macos, ram, windows
from memsim.sources.detect.cards import gpus_of, with_usage
from memsim.sources.detect.findings import TIME_LIMIT_S, Findings, Probe
from memsim.units import KIB, MIB, format_bytes

_UNTOLD = "the system does not tell it"
_BUSY_MIB = 2 * KIB  # More than a driver, a desktop and an engine's context take.


@dataclass(frozen=True)
class Detection:
    machine: Machine
    guesses: Mapping[str, str]  # Why a field is not certain, by its path: "ram_type", "gpus.0.free_mib".
    notes: tuple[str, ...]

    def to_json(self) -> dict[str, Any]:
        machine = self.machine.model_dump(mode="json", exclude_none=True)
        return {"machine": machine, "guesses": dict(self.guesses), "notes": self.notes}


def detect(platform: str = sys.platform, time_limit_s: float = TIME_LIMIT_S) -> Detection:
    system = {"win32": "windows", "darwin": "macos"}.get(platform, "linux")
    answers, notes = _ask_all({"CPU": _probe_host, **_PROBES[system]}, time_limit_s)
    host, disk, modules = answers["CPU"], answers["disk"], answers.get("RAM", Findings()).modules
    nvidia = answers.get("NVIDIA driver", Findings()).cards
    others = [card for card in answers["GPU"].cards if not (nvidia and "NVIDIA" in card.name)]
    found = gpus_of([*nvidia, *(with_usage(card, answers.get("use of VRAM", Findings()).used_mib) for card in others)])

    told: dict[str, tuple[object, str | None]] = {
        "ram_gib": ram.installed_gib(modules, host.usable_ram, found.carved_out) if host.usable_ram else (None, None),
        "cpu_cores": (host.cores, None),
        "ssd": (disk.ssd, disk.ssd_guess),
    }
    if not any(gpu.unified for gpu in found.gpus):  # Else the chip sets the bandwidth.
        told["ram_type"] = (ram.ram_type(modules), None)
        told["ram_channels"] = ram.channels(modules) if modules else (None, None)
    fields = {name: value for name, (value, _) in told.items() if value}
    guesses = {name: why or _UNTOLD for name, (value, why) in told.items() if why or not value}

    for gpu in found.gpus:
        if gpu.free_mib is not None and (held := gpu.memory_mib - gpu.free_mib) > _BUSY_MIB:
            notes.append(f"{format_bytes(held * MIB)} of the {gpu.name} is in use; detect again once it is idle.")
    machine = Machine.parse({"gpus": found.gpus, "os": system, **fields})
    return Detection(machine, found.guesses | guesses, (*found.notes, *notes))


def _probe_host() -> Findings:
    import psutil

    return Findings(usable_ram=psutil.virtual_memory().total, cores=psutil.cpu_count(logical=False))


def _probe_nvidia() -> Findings:
    from memsim.sources.detect import nvidia

    return nvidia.probe()


_PROBES: dict[str, dict[str, Probe]] = {
    "linux": {
        "NVIDIA driver": _probe_nvidia,
        "GPU": linux.probe_cards,
        "RAM": linux.probe_modules,
        "disk": linux.probe_disk,
    },
    "windows": {
        "NVIDIA driver": _probe_nvidia,
        "GPU": windows.probe_cards,
        "use of VRAM": windows.probe_usage,
        "RAM": windows.probe_modules,
        "disk": windows.probe_disk,
    },
    "macos": {"GPU": macos.probe_cards, "disk": macos.probe_disk},
}


def _ask_all(probes: Mapping[str, Probe], time_limit_s: float) -> tuple[dict[str, Findings], list[str]]:
    """All at once, on daemon threads: a call into a hung driver can't be cancelled, and must not hold up the exit."""
    outcomes: dict[str, Findings | str] = dict.fromkeys(probes, f"no answer within {time_limit_s:g} s")

    def ask(subject: str) -> None:
        try:
            outcomes[subject] = probes[subject]()
        except Exception as error:  # Whatever one driver does, the other findings stand.
            outcomes[subject] = getattr(error, "strerror", None) or str(error)[-100:]

    threads = [threading.Thread(target=ask, args=(subject,), daemon=True) for subject in probes]
    deadline = time.monotonic() + time_limit_s
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(deadline - time.monotonic())
    settled = dict(outcomes)
    return (
        {subject: Findings() if isinstance(outcome, str) else outcome for subject, outcome in settled.items()},
        [f"The {subject} could not be read: {why}." for subject, why in settled.items() if isinstance(why, str)],
    )
