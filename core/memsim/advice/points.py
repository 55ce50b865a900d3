"""What a curve says at one value of its setting."""

from dataclasses import dataclass
from enum import StrEnum

from memsim.advice.context import filled, is_cut
from memsim.engines.placement import Verdict
from memsim.estimate import Estimate
from memsim.layout import HOST
from memsim.speed import predict_speed
from memsim.speed.result import Speed


class Regime(StrEnum):
    """What is out of the ordinary at a point of a curve."""

    WONT_LOAD = "won't load"
    SSD_SPILL = "spills to the SSD"
    CUT = "requests cut to fit"
    CACHE_FULL = "fewer run at once"  # Than there are slots, which share one cache.
    EXPERTS = "experts in RAM"
    OFFLOAD = "layers in RAM"  # Or their cache, or whatever Windows' driver moves there.
    POOL_FULL = "pool full: requests queue"
    SLOTS_FULL = "at max requests: the rest queue"


@dataclass(frozen=True, slots=True)
class Point:
    x: int
    speed: Speed | None
    regime: Regime | None
    filled: Speed | None = None  # Against context: the speed once the requests have filled it.


def speed_when_filled(there: Estimate) -> Speed | None:
    if there.speed is None:
        return None
    workload, limits = there.scenario.workload, there.placement.limits
    length = limits.request_tokens
    running = min(workload.concurrency, limits.slots)
    if (held := limits.requests_held(length)) < running:  # The slots share one cache.
        length = int(length * held / running)
    return predict_speed(filled(there.scenario, length), there.placement)


def regime_of(there: Estimate) -> Regime | None:
    verdict = there.placement.verdict
    if verdict is Verdict.WONT_LOAD:
        return Regime.WONT_LOAD
    if verdict is Verdict.SSD_SPILL:
        return Regime.SSD_SPILL
    if is_cut(there):
        return Regime.CUT
    scenario, slots = there.scenario, there.placement.limits.slots
    if scenario.gguf and there.speed and there.speed.most_running < min(scenario.workload.concurrency, slots):
        return Regime.CACHE_FULL
    if verdict is not Verdict.CPU_OFFLOAD:
        return None
    layout = there.placement.layout
    only_experts = layout.ram.experts and all(HOST not in (at.device, at.context_device) for at in layout.layers)
    return Regime.EXPERTS if only_experts else Regime.OFFLOAD
