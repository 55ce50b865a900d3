"""What a search keeps of an estimate. Unlike an estimate, it can be sent to another process."""

from dataclasses import dataclass

from memsim.engines.placement import Placement, Verdict
from memsim.estimate import Estimate, estimate
from memsim.scenario import Scenario
from memsim.speed.result import Speed


@dataclass(frozen=True, slots=True)
class Outcome:
    scenario: Scenario
    verdict: Verdict
    speed: Speed | None  # None if it won't load.
    context_tokens: int  # Of each request.
    weights_bytes: int

    @classmethod
    def of(cls, answer: Estimate) -> "Outcome":
        scenario, placement = answer.scenario, answer.placement
        return cls(scenario, placement.verdict, answer.speed, placement.limits.request_tokens, scenario.weights.bytes)

    @property
    def decode_tok_s(self) -> float:
        return self.speed.decode_tok_s if self.speed else 0

    @property
    def estimate(self) -> Estimate:
        """Worked out again each time."""
        return estimate(self.scenario)


def on_gpu(placement: Placement) -> bool:
    """Whether it loads, and nothing runs from RAM."""
    elsewhere = placement.verdict in (Verdict.WONT_LOAD, Verdict.SSD_SPILL, Verdict.CPU_OFFLOAD)
    return not elsewhere and not placement.settings.get("cpu_offload_gb")


def throughput(answer: Estimate) -> float:
    """What "faster" means in all advice. It counts whole requests: the queue, the prompt and the reply."""
    speed, workload = answer.speed, answer.scenario.workload
    if speed is None or not workload.think_s:
        return speed.total_tok_s if speed else 0
    # Long pauses would hide any gain, so they are left out.
    request_ms = speed.ttft_ms + (workload.output_tokens - 1) * speed.tpot_ms
    return 1000 * workload.concurrency * workload.output_tokens / request_ms


def is_roomier(before: Estimate, after: Estimate) -> bool:
    """Whether vLLM's pool was short of room, and now holds half as many full-length requests again."""
    old, new = before.placement.kv_pool, after.placement.kv_pool
    short = before.placement.verdict in (Verdict.KV_STARVED, Verdict.TIGHT)
    return bool(short and old and new and int(new.max_concurrency) >= 1.5 * int(old.max_concurrency))


def queues(answer: Estimate) -> bool:
    return answer.speed is not None and answer.speed.running + answer.speed.waiting > answer.speed.most_running + 0.5
