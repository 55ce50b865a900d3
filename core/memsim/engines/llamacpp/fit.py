"""--fit: the longest context, then the most layers, that leave each GPU its margin (common/fit.cpp)."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import lru_cache

from memsim.engines.llamacpp.context import CELL_PADDING
from memsim.engines.llamacpp.load import Load, load_of
from memsim.engines.llamacpp.plan import Plan, Run, Spill, with_host_experts, with_run
from memsim.layout import HOST

SHORTEST_CONTEXT = 4096
Targets = Mapping[int, int]  # The bytes that each device may hold: the GPUs in order, or else the host alone.
Fitted = tuple[Load, Plan]


def fit(load: Load, plan: Plan, targets: Targets, *, may_shorten: bool, may_move: bool) -> Fitted:
    return _fit(load, plan, tuple(targets.items()), may_shorten, may_move and bool(load.gpus))


# A drag goes over the points of its curve, and the workload, the RAM and the CPU don't change a fit.
@lru_cache(maxsize=64)
def _fit(load: Load, plan: Plan, limits: Iterable[tuple[int, int]], may_shorten: bool, may_move: bool) -> Fitted:
    targets = dict(limits)
    if not (may_shorten or may_move) or all(_spare(load, plan, each, targets) >= 0 for each in targets):
        return load, plan
    if may_shorten:
        load, is_enough = _fit_context(load, plan, targets)
        if is_enough and len(targets) == 1:
            return load, plan
    return load, _fit_layers(load, plan, targets) if may_move else plan


def _fit_context(longest: Load, plan: Plan, targets: Targets) -> tuple[Load, bool]:
    """The context at which the devices together hold the plan, if memory is linear in it; and whether there is one."""
    model, context = longest.model, longest.context
    streams = context.streams if context.release.fits_per_slot else 1
    floor = SHORTEST_CONTEXT * streams

    def with_tokens(tokens: int) -> Load:
        return load_of(model, longest.weights, replace(context, tokens=tokens), longest.gpus)

    at_longest = [longest.buffers(plan, device) for device in targets]
    most, room = sum(buffers.total for buffers in at_longest), sum(targets.values())
    if most <= room or context.tokens <= floor:
        return longest, most <= room
    if len(targets) > 1:
        # Layers come whole, so each GPU wastes half of one; or half of a tensor, if there are experts to divide.
        offloaded = sum(run.stop - run.start for run in plan if run.device != HOST)
        layer_bytes = sum(buffers.weights for buffers in at_longest) // max(min(offloaded, len(model.layers)), 1)
        room -= (len(targets) + 1) * layer_bytes // (6 if model.has_experts else 2)
    shortest = with_tokens(floor)
    least = _total(shortest, plan, targets)
    if room <= least:
        return shortest, False
    tokens = floor + (context.tokens - floor) * (room - least) // (most - least)
    return with_tokens(max(tokens - tokens % (CELL_PADDING * streams), floor)), True


def _fit_layers(load: Load, everything: Plan, targets: Targets) -> Plan:
    """The plan for a model that is too big as `everything` places it."""
    plan = _fill_from_the_back(load, targets)
    if not load.model.has_experts:
        return plan
    without_experts = with_host_experts(everything, load.layers - 1)
    return _add_experts(load, plan, targets) if _total(load, without_experts, targets) < sum(targets.values()) else plan


def _fill_from_the_back(load: Load, targets: Targets) -> Plan:
    """The last GPU takes the last layers that it can hold, without their experts; then the GPU before it."""
    spill = Spill.EXPERTS if load.model.has_experts else Spill.NOTHING
    plan: Plan = (Run(0, load.layers, HOST),)
    for gpu in reversed(load.gpus):
        if plan[0].device == HOST:
            plan = _take_from_the_back(load, plan, gpu, spill, targets[gpu])
    return plan


def _take_from_the_back(load: Load, plan: Plan, gpu: int, spill: Spill, target: int) -> Plan:
    stop = plan[0].stop

    def taking(count: int) -> Plan:
        return _with_first_block_whole(load, with_run(plan, Run(stop - count, stop, gpu, spill)))

    return taking(_most(stop, lambda count: load.total_up_to(taking(count), gpu, target), target))


def _with_first_block_whole(load: Load, plan: Plan) -> Plan:
    """The engine counts the output as the last GPU's one whole layer, but spills from that GPU's second layer on."""
    first = next((run for run in plan if run.device == load.gpus[-1]), None)
    if first is None or first.spill is Spill.NOTHING:
        return plan
    return with_run(plan, Run(first.start, first.start + 1, first.device))


def _add_experts(load: Load, plan: Plan, targets: Targets) -> Plan:
    """From the front, each GPU takes the whole blocks that it can hold, and part of one more."""
    blocks = load.layers - 1
    start = plan[0].stop if plan[0].device == HOST else 0
    plan = with_run(plan, Run(blocks, load.layers, plan[-1].device))  # The output layer has no experts to spill.
    for gpu, following in zip(load.gpus, (*load.gpus[1:], HOST), strict=True):
        if start >= blocks or gpu > _device_of(plan, start):
            break
        start += following == HOST  # The last GPU's first block is whole already.
        plan, start = _take_whole_blocks(load, plan, gpu, start, targets[gpu])
        if start == blocks:
            whole = with_run(plan, Run(blocks, load.layers, gpu))
            return whole if _spare(load, whole, gpu, targets) > 0 else plan
        if divided := _divide_block(load, plan, Run(start, start + 1, gpu, spill_device=following), targets):
            plan, start = divided, start + 1
    return plan


def _take_whole_blocks(load: Load, plan: Plan, gpu: int, start: int, target: int) -> tuple[Plan, int]:
    def taking(count: int) -> Plan:
        return _with_first_block_whole(load, with_run(plan, Run(start, start + count, gpu)))

    count = _most(load.layers - 1 - start, lambda count: load.total_up_to(taking(count), gpu, target), target)
    return taking(count), start + count


def _divide_block(load: Load, plan: Plan, block: Run, targets: Targets) -> Plan | None:
    """The block with as much of its feed-forward part as fits. The rest goes to the next GPU, or to RAM."""
    devices = [device for device in (block.device, block.spill_device) if device != HOST]

    def spilling(spill: Spill) -> Plan | None:
        trial = _with_first_block_whole(load, with_run(plan, block._replace(spill=spill)))
        return trial if all(_spare(load, trial, device, targets) > 0 for device in devices) else None

    if with_up := spilling(Spill.GATE_AND_DOWN):
        return spilling(Spill.DOWN) or with_up
    return spilling(Spill.FEED_FORWARD)


def _most(limit: int, cost: Callable[[int], int], target: int) -> int:
    """The largest count whose cost is within the target, by the method of false position; 0 if there is none."""
    high, high_cost = limit, cost(limit)
    if high_cost <= target:
        return limit
    low, low_cost = 0, cost(0)
    while high - low > 1 and low_cost <= target:
        step = (high - low) * (target - low_cost) // (high_cost - low_cost)
        count = min(max(low + step, low + 1), high - 1)
        if (count_cost := cost(count)) <= target:
            low, low_cost = count, count_cost
        else:
            high, high_cost = count, count_cost
    return low


def _spare(load: Load, plan: Plan, device: int, targets: Targets) -> int:
    return targets[device] - load.total_up_to(plan, device, targets[device])


def _total(load: Load, plan: Plan, targets: Targets) -> int:
    return sum(load.buffers(plan, device).total for device in targets)


def _device_of(plan: Plan, layer: int) -> int:
    return next(run.device for run in plan if layer < run.stop)
