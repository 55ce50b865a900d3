"""Which device holds each layer. The layers are the blocks and then the output layer."""

import re
import struct
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping
from enum import StrEnum
from functools import cache
from itertools import accumulate, groupby
from typing import NamedTuple

from memsim.layout import HOST


class Spill(StrEnum):
    """The tensors that leave a block's device, as a pattern of their names (common/fit.cpp)."""

    NOTHING = "$^"
    DOWN = "ffn_down"
    GATE_AND_DOWN = "ffn_(gate|down)"
    FEED_FORWARD = "ffn_(gate|up|down)"
    EXPERTS = "ffn_(gate|up|gate_up|down)_exps"


@cache
def spills(spill: Spill, tensor_name: str) -> bool:
    return re.match(spill, tensor_name) is not None


class Run(NamedTuple):
    """Consecutive layers that are placed alike."""

    start: int
    stop: int
    device: int
    spill: Spill = Spill.NOTHING
    spill_device: int = HOST


Plan = tuple[Run, ...]  # Every layer once, in order.


def plan_of(devices: Iterable[int]) -> Plan:
    """The plan that puts each layer, whole, on the device listed for it."""
    runs: list[Run] = []
    for device, layers in groupby(devices):
        start = runs[-1].stop if runs else 0
        runs.append(Run(start, start + len(list(layers)), device))
    return tuple(runs)


def split_layers(layers: int, offloaded: int, shares: Mapping[int, float]) -> Plan:
    """-ngl and -ts: the last layers go to the GPUs, by count and not by size (src/llama-model.cpp)."""
    if not shares:
        return (Run(0, layers, HOST),)
    gpus = list(shares)
    # The engine computes in 32 bits, which decides a layer that falls on a boundary.
    sums = list(accumulate(map(_single, shares.values()), lambda total, share: _single(total + share)))
    bounds = [_single(total / sums[-1]) for total in sums[:-1]] if sums[-1] else []
    homes = (gpus[bisect_right(bounds, _single(layer / offloaded)) if bounds else 0] for layer in range(offloaded))
    return plan_of([*[HOST] * (layers - offloaded), *homes])


def with_host_experts(plan: Plan, blocks: int) -> Plan:
    """--n-cpu-moe: the first blocks leave their routed experts in RAM (common/arg.cpp)."""
    for run in plan:
        if run.device != HOST:
            plan = with_run(plan, Run(run.start, min(run.stop, blocks), run.device, Spill.EXPERTS))
    return plan


def with_run(plan: Plan, new: Run) -> Plan:
    """The plan with some layers placed anew."""
    start, stop = new.start, new.stop
    if start >= stop:
        return plan
    before, after = plan[: bisect_left(plan, (start,))], plan[bisect_left(plan, (stop + 1,)) - 1 :]
    if before and before[-1].stop > start:
        before = (*before[:-1], Run(before[-1].start, start, *before[-1][2:]))
    after = (Run(stop, *after[0][1:]), *after[1:]) if after[0].stop > stop else after[1:]
    return (*before, new, *after)


def _single(value: float) -> float:
    return float(struct.unpack("f", struct.pack("f", value))[0])
