"""The controls of the machine and the workload, which all tabs share."""

from collections.abc import Sequence

from memsim.estimate import Estimate
from memsim.hardware.host import COMMON_RAM_TYPES, SSD_GB_S, SSD_NAMES
from memsim.units import KIB
from memsim_qt.controls.control import Control, counted, measured, tokens
from memsim_qt.controls.rows import COLUMN_BREAK

SYSTEM_NAMES = {"linux": "Linux", "windows": "Windows", "macos": "macOS"}
RAM_SIZES_GIB = (8, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024, 1536, 2048)
LENGTHS = (128, 256, 512, *(KIB << doublings for doublings in range(8)))


def _ram_sizes(now: Estimate) -> Sequence[int]:
    machine = now.scenario.machine
    return machine.gpus[0].unified_sizes_gib if machine.unified else RAM_SIZES_GIB


def _has_own_ram(now: Estimate) -> bool:
    return not now.scenario.machine.unified


def _ssd(value: str | float, now: Estimate) -> str:
    return f"{SSD_NAMES[value]}{COLUMN_BREAK}{SSD_GB_S[value]:g} GB/s" if isinstance(value, str) else f"{value:g} GB/s"


MACHINE = (
    Control("RAM", "ram_gib", _ram_sizes, measured("GiB"), typed=True, tip="The size of the RAM, in GiB"),
    Control(
        "RAM type",
        "ram_type",
        COMMON_RAM_TYPES,
        lambda value, now: value if _has_own_ram(now) else "unified",
        typed=True,
        beside=True,
        tip="The RAM's generation and MT/s, which set its speed",
        enabled=_has_own_ram,
    ),
    Control("SSD", "ssd", SSD_GB_S, _ssd, typed=True, tip="The kind of drive, or its read speed in GB/s"),
    Control(
        "System",
        "os",
        SYSTEM_NAMES,
        lambda value, now: SYSTEM_NAMES[value],
        tip="The operating system, which decides the driver's share and the command's shell",
        resolve=lambda now: now.scenario.machine.system,
    ),
    Control(
        "RAM channels",
        "ram_channels",
        (1, 2, 4, 6, 8, 12, 16, 24),
        typed=True,
        advanced=True,
        tip="64-bit memory channels: 2 on a desktop, 8 or 12 on a server",
        enabled=_has_own_ram,
    ),
    Control(
        "CPU cores", "cpu_cores", (4, 6, 8, 12, 16, 24, 32, 64, 96), typed=True, advanced=True, tip="Physical cores"
    ),
)

WORKLOAD = (
    Control("Prompt", "prompt_tokens", LENGTHS, tokens, typed=True),
    Control("Reply", "output_tokens", LENGTHS[:-2], tokens, typed=True),
    Control(
        "At once",
        "concurrency",
        [2**doublings for doublings in range(11)],
        lambda value, now: counted("user" if now.scenario.workload.think_s else "request")(value, now),
        typed=True,
    ),
    Control("Pause", "think_s", (0, 1, 5, 10, 30, 60, 300), measured("s"), typed=True, advanced=True),
    Control("Shared prefix", "shared_tokens", (0, *LENGTHS), tokens, typed=True, advanced=True),
    Control("Chat so far", "cached_tokens", (0, *LENGTHS[3:]), tokens, typed=True, advanced=True),
    Control("Total requests", "requests", (1, 2, 4, 10, 100, 1000), counted("request"), True, True, unset="unlimited"),
)
