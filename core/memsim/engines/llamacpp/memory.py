"""From the engine's buffers to the whole machine: the driver's share, the system's, and what spills where."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from memsim.engines.llamacpp.host_caches import NO_HOST_CACHES, HostCaches
from memsim.engines.llamacpp.load import Buffers, Load
from memsim.engines.llamacpp.plan import Plan
from memsim.engines.platform import Budget, gpu_budgets, ram_budget
from memsim.layout import HOST, DeviceMemory, Layout
from memsim.scenario import Machine
from memsim.units import MIB
from memsim.working import Part, Term

PROCESS_BYTES = 200 * MIB  # The program, its libraries and the tokenizer: a round guess.
_PROJECTOR_COMPUTE_BYTES = 250 * MIB  # A round guess too: it depends on the largest image that the projector takes.
_WINDOWS_SHARED_SHARE = 0.5  # Of the RAM, what Windows lends to GPUs.


def projector_buffers(load: Load) -> Buffers:
    size = load.weights.vision_bytes
    return Buffers(weights=size, compute=_PROJECTOR_COMPUTE_BYTES if size else 0)


class Allocation(NamedTuple):
    """A layout, and how it came about."""

    layout: Layout
    machine: Machine
    load: Load
    plan: Plan
    buffers: Mapping[int, Buffers]  # What the engine asks of each device, before anything spills.
    may_pipeline: bool
    projector_device: int | None
    caches: HostCaches

    def terms(self, device: str, part: Part) -> Iterable[Term]:
        """For `Placement.terms`."""
        from memsim.engines.llamacpp.working.devices import device_terms

        return device_terms(self, device, part)


def allocate(
    machine: Machine,
    load: Load,
    plan: Plan,
    *,
    mmap: bool = True,
    projector: bool = False,
    projector_offload: bool = True,
    caches: HostCaches = NO_HOST_CACHES,
    slices: Mapping[int, float] | None = None,
) -> Allocation:
    """`caches` count only as far as RAM has room. `slices` gives each GPU's share under --split-mode tensor."""
    budgets = gpu_budgets(machine, load.context.backend)
    spills_silently = machine.system == "windows" and not machine.unified
    projector_device = (load.gpus[0] if load.gpus and projector_offload else HOST) if projector else None

    def ask(may_pipeline: bool) -> dict[int, Buffers]:
        buffers = {device: load.buffers(plan, device, may_pipeline) for device in (*load.gpus, HOST)}
        if slices:
            buffers |= _sliced(buffers[load.gpus[0]], slices)
        if projector_device is not None:
            both = zip(buffers[projector_device], projector_buffers(load), strict=True)
            buffers[projector_device] = Buffers(*map(sum, both))
        return buffers

    buffers = ask(may_pipeline=True)
    may_pipeline = spills_silently or all(buffers[gpu].total <= budgets[gpu].free for gpu in load.gpus)
    if not may_pipeline and load.pipelines(plan):
        buffers = ask(may_pipeline=False)  # The engine's own second try (src/llama-context.cpp).

    gpus = tuple(_memory(budget, buffers.get(index, Buffers())) for index, budget in enumerate(budgets))
    ram = _memory(ram_budget(machine), buffers[HOST], PROCESS_BYTES)
    if machine.unified:
        ram = replace(ram, capacity=max(ram.capacity - min(gpus[0].used, gpus[0].capacity), 0))
    mapped = ram if mmap else DeviceMemory(0)
    borrowed: tuple[int, ...] = ()
    if spills_silently:
        gpus, ram, borrowed = _borrow_ram(machine, gpus, ram)
    ram, ssd = _page_out(ram, mapped, idle_bytes(load, plan))
    if caches.working and (room := ram.capacity - ram.used) > 0:
        ram = replace(ram, overhead=ram.overhead + min(caches.working, room))
    sharing = sum(share > 0 for share in slices.values()) if slices else 1
    layout = Layout(gpus, ram, ssd, load.homes(plan), tensor_parallel=sharing, borrowed_ram=borrowed)
    return Allocation(layout, machine, load, plan, buffers, may_pipeline, projector_device, caches)


def idle_bytes(load: Load, plan: Plan) -> int:
    """The embedding tables, of which a token reads one row: they can stay on the SSD at no cost."""
    return load.weights.inputs.bytes - load.weights.tied_bytes * (plan[-1].device == HOST)


def _memory(budget: Budget, buffers: Buffers, overhead: int = 0) -> DeviceMemory:
    return DeviceMemory(budget.capacity, *buffers, overhead=budget.reserved + overhead)


def _sliced(whole: Buffers, shares: Mapping[int, float]) -> dict[int, Buffers]:
    """Weights and caches are divided; every GPU has a whole compute buffer (ggml/src/ggml-backend-meta.cpp)."""
    slices, left, shares_left = {}, (whole.weights - whole.experts, whole.experts, whole.context), dict(shares)
    for gpu, share in shares.items():
        part = share and share / sum(shares_left.values())
        dense, experts, context = taken = tuple(round(size * part) for size in left)
        slices[gpu] = Buffers(dense + experts, experts, context, whole.compute if share else 0)
        left = (left[0] - taken[0], left[1] - taken[1], left[2] - taken[2])
        del shares_left[gpu]
    return slices


def _borrow_ram(
    machine: Machine, gpus: tuple[DeviceMemory, ...], ram: DeviceMemory
) -> tuple[tuple[DeviceMemory, ...], DeviceMemory, tuple[int, ...]]:
    """Windows' drivers keep in RAM what VRAM can't hold, instead of failing. Weights are taken to go first."""
    excesses = tuple(max(gpu.used - gpu.capacity, 0) for gpu in gpus)
    if not 0 < sum(excesses) <= machine.ram_gib * 1024 * MIB * _WINDOWS_SHARED_SHARE:
        return gpus, ram, ()
    kept = []
    for gpu, excess in zip(gpus, excesses, strict=True):
        weights = min(excess, gpu.weights)
        context = min(excess - weights, gpu.context)
        moved = Buffers(weights, gpu.experts * weights // max(gpu.weights, 1), context, excess - weights - context)
        kept.append(_plus(gpu, moved, -1))
        ram = _plus(ram, moved, +1)
    return tuple(kept), ram, excesses


def _page_out(ram: DeviceMemory, mapped: DeviceMemory, idle: int) -> tuple[DeviceMemory, DeviceMemory]:
    """Mapped weights are page cache, so the system drops what it has no room for, the least used first."""
    excess = ram.used - ram.capacity
    if excess <= 0 or excess > mapped.weights:
        return ram, DeviceMemory(0)
    dropped = Buffers(weights=excess, experts=min(max(excess - idle, 0), mapped.experts))
    return _plus(ram, dropped, -1), DeviceMemory(0, *dropped)


def _plus(memory: DeviceMemory, buffers: Buffers, sign: int) -> DeviceMemory:
    return replace(memory, **{part: getattr(memory, part) + sign * size for part, size in buffers._asdict().items()})
