"""What the stack shows: a bar for each device, and a segment for each kind of memory."""

from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from memsim.estimate import Estimate
from memsim.layout import DeviceMemory
from memsim.units import GIB, MIB, format_bytes, format_figure, format_seconds
from memsim.working import Part

MOST_SINGLE_GPUS = 2  # With more, neighbours that hold the same share one bar.


class Kind(NamedTuple):
    name: str
    colour: str  # From Okabe and Ito's set, which colour-blind people can tell apart.
    ink: str
    meaning: str
    part: Part


INK = "#10131a"
WEIGHTS = Kind("Weights", "#2f6fde", "#ffffff", "Attention, dense layers and embeddings", "weights")
EXPERTS = Kind("Experts", "#56b4e9", INK, "Routed experts: a token reads only those that it uses", "weights")
CONTEXT = Kind("Context", "#e69f00", INK, "The KV cache and recurrent state, reserved whether used or not", "context")
POOL = CONTEXT._replace(name="KV pool", meaning="The cache that all requests share")
COMPUTE = Kind("Compute", "#009e73", INK, "Working buffers for one step", "compute")
OVERHEAD = Kind("Overhead", "#8d94a3", INK, "The driver, the runtime, the system and host-side caches", "overhead")


@dataclass(frozen=True)
class Bar:
    device: str  # As `Layout.devices` names it.
    title: str
    subtitle: str
    segments: tuple[tuple[Kind, int], ...]
    capacity: int  # 0 for the SSD, whose size is unknown.
    span: int  # The bytes that the whole width stands for.
    is_gpu: bool = False
    context_shares: int = 1  # Slots that divide the context.
    context_in_use: float = 0.0
    empty: str = "Not used"

    @cached_property
    def used(self) -> int:
        return sum(size for _, size in self.segments)

    @property
    def shares(self) -> list[float]:
        return [size / self.span for _, size in self.segments]

    @cached_property
    def overflow(self) -> int:
        return max(0, self.used - self.capacity) if self.capacity else 0

    @property
    def total(self) -> str:
        if not self.capacity:
            return format_bytes(self.used) if self.used else ""
        return f"{in_gib(self.used)} of {in_gib(self.capacity)} GiB"


def in_gib(size: int) -> str:
    return f"{size / GIB:,.{0 if size >= 100 * GIB else 1}f}".removesuffix(".0")


def briefly(size: int) -> str:
    """For a label among sizes in GiB."""
    return in_gib(size) if size >= GIB / 20 else "<0.1"


def exactly(size: int) -> str:
    return f"{size / MIB:,.2f} MiB" + (f" ({size / GIB:,.2f} GiB)" if size >= GIB else "")


def gpu_names(first: int, count: int) -> str:
    return f"GPU {first}" if count == 1 else f"GPUs {first}–{first + count - 1}"


def bars_of(now: Estimate) -> tuple[Bar, ...]:
    layout, machine, speed = now.placement.layout, now.scenario.machine, now.speed
    pooled = not now.scenario.gguf
    divided = not (pooled or now.placement.settings.get("kv_unified"))

    def bar(device: str, title: str, subtitle: str, memory: DeviceMemory, is_gpu: bool = False) -> Bar:
        span = max(memory.capacity, memory.used, 1)
        shares = now.placement.limits.slots if divided else 1
        in_use = speed.cache_share if speed and pooled else 0.0
        return Bar(device, title, subtitle, _segments(memory, pooled), memory.capacity, span, is_gpu, shares, in_use)

    devices = list(zip(machine.gpus, layout.gpus, strict=True))
    runs = [list(run) for _, run in groupby(devices)] if len(devices) > MOST_SINGLE_GPUS else [[d] for d in devices]
    bars, first = [], 0
    for run in runs:
        gpu, memory = run[0]
        alone = "GPU's share" if machine.unified else "VRAM"
        title = alone if len(devices) == 1 else gpu_names(first, len(run)) + (", each" if len(run) > 1 else "")
        bars.append(bar(f"gpu{first}", title, gpu.name.removeprefix("Apple "), memory, is_gpu=True))
        first += len(run)
    if not pooled or not devices or layout.ram.weights or layout.ram.used > layout.ram.capacity:
        bars.append(
            bar(
                "ram",
                "Rest of RAM" if machine.unified else "RAM",
                f"{format_figure(machine.ram_gb_s, 3)} GB/s",
                layout.ram,
            )
        )
    if not pooled:
        empty = f"Nothing spills. Loading takes about {format_seconds(speed.load_s)}." if speed else Bar.empty
        span = max(now.scenario.weights.bytes, layout.ssd.used)
        segments = _segments(layout.ssd, pooled)
        bars.append(Bar("ssd", "SSD", f"{machine.ssd_gb_s:g} GB/s", segments, 0, span, empty=empty))
    return tuple(bars)


def _segments(memory: DeviceMemory, pooled: bool) -> tuple[tuple[Kind, int], ...]:
    sizes = (
        (WEIGHTS, memory.weights - memory.experts),
        (EXPERTS, memory.experts),
        (POOL if pooled else CONTEXT, memory.context),
        (COMPUTE, memory.compute),
        (OVERHEAD, memory.overhead),
    )
    return tuple((kind, size) for kind, size in sizes if size > 0)
