"""From the engine's buffers to the whole machine: the driver's share, the system's, and what spills where."""

from collections.abc import Mapping
from dataclasses import replace

from memsim.engines.llamacpp.load import Buffers, Load
from memsim.engines.llamacpp.plan import Plan
from memsim.engines.platform import Budget, gpu_budgets, ram_budget
from memsim.layout import HOST, DeviceMemory, Layout
from memsim.scenario import Machine
from memsim.units import MIB

_PROCESS_BYTES = 200 * MIB  # The program, its libraries and the tokenizer: a round guess.
_PROJECTOR_COMPUTE_BYTES = 250 * MIB  # A round guess too: it depends on the largest image that the projector takes.
_WINDOWS_SHARED_SHARE = 0.5  # Of the RAM, what Windows lends to GPUs.


def projector_buffers(load: Load) -> Buffers:
    size = load.weights.vision_bytes
    return Buffers(weights=size, compute=_PROJECTOR_COMPUTE_BYTES if size else 0)


def lay_out(
    machine: Machine,
    load: Load,
    plan: Plan,
    *,
    mmap: bool = True,
    projector: bool = False,
    host_caches: int = 0,
    slices: Mapping[int, float] | None = None,
) -> Layout:
    """`host_caches` count only as far as RAM has room. `slices` gives each GPU's share under --split-mode tensor."""
    budgets = gpu_budgets(machine, load.context.backend)
    spills_silently = machine.system == "windows" and not machine.unified

    def allocate(may_pipeline: bool) -> dict[int, Buffers]:
        buffers = {device: load.buffers(plan, device, may_pipeline) for device in (*load.gpus, HOST)}
        if slices:
            buffers |= _sliced(buffers[load.gpus[0]], slices)
        if projector:
            first = next(iter(buffers))
            buffers[first] = Buffers(*map(sum, zip(buffers[first], projector_buffers(load), strict=True)))
        return buffers

    buffers = allocate(may_pipeline=True)
    if not spills_silently and any(buffers[gpu].total > budgets[gpu].free for gpu in load.gpus):
        buffers = allocate(may_pipeline=False)  # The engine's own second try (src/llama-context.cpp).

    gpus = tuple(_memory(budget, buffers.get(index, Buffers())) for index, budget in enumerate(budgets))
    ram = _memory(ram_budget(machine), buffers[HOST], _PROCESS_BYTES)
    if machine.unified:
        ram = replace(ram, capacity=max(ram.capacity - min(gpus[0].used, gpus[0].capacity), 0))
    mapped = ram if mmap else DeviceMemory(0)
    borrowed: tuple[int, ...] = ()
    if spills_silently:
        gpus, ram, borrowed = _borrow_ram(machine, gpus, ram)
    ram, ssd = _page_out(ram, mapped, idle_bytes(load, plan))
    if host_caches and (room := ram.capacity - ram.used) > 0:
        ram = replace(ram, overhead=ram.overhead + min(host_caches, room))
    sharing = sum(share > 0 for share in slices.values()) if slices else 1
    return Layout(gpus, ram, ssd, load.homes(plan), tensor_parallel=sharing, borrowed_ram=borrowed)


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
