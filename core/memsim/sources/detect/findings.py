"""What a system tells about itself, before any of it is matched to the catalogue."""

import subprocess
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

TIME_LIMIT_S = 10
HARD_DISK_GB_S = 0.15


class Card(NamedTuple):
    name: str
    total_mib: int | None = None
    free_mib: int | None = None  # Before any engine has opened the GPU.
    pcie_gen: int | None = None
    pcie_lanes: int | None = None
    capability: float | None = None
    integrated: bool = False  # Its `total_mib` is then RAM that the firmware set aside.
    ids: tuple[int, ...] = ()  # Keys of `Findings.used_mib` that cards of this name have had.


class Module(NamedTuple):
    """A stick of RAM, or a soldered chip."""

    size: int
    kind: str  # "DDR5", "LPDDR5"...
    rate: int  # MT/s as it runs, which may be less than it is sold for.
    bits: int
    place: str  # The firmware's names for its bank and slot.


@dataclass(frozen=True)
class Findings:
    cards: tuple[Card, ...] = ()
    used_mib: Mapping[int, int] = field(default_factory=dict)
    modules: tuple[Module, ...] = ()
    usable_ram: int | None = None
    cores: int | None = None
    ssd: str | float | None = None
    ssd_guess: str | None = None  # Why `ssd` is not certain.


Probe = Callable[[], Findings]


def output_of(*command: str) -> bytes:
    hidden = getattr(subprocess, "CREATE_NO_WINDOW", 0)  # Or a console flashes up on Windows.
    return subprocess.check_output(
        command, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL, timeout=TIME_LIMIT_S, creationflags=hidden
    )


def nvme(pcie_gen: int) -> str:
    return f"nvme-gen{min(max(pcie_gen, 3), 5)}"
