"""What a change brings, and why Ollama splits a model, in words."""

from collections.abc import Sequence

from memsim.advice.compare import format_rate, format_wait
from memsim.advice.context import is_cut
from memsim.advice.outcome import is_roomier, queues
from memsim.advice.quality import quality_lost
from memsim.estimate import Estimate
from memsim.layout import DeviceMemory
from memsim.units import format_bytes, format_figure, format_tokens

_NOTICEABLE, _SPEAKS_FOR_ITSELF = 1.1, 1.5  # Times as much.


def effect(before: Estimate, after: Estimate) -> str:
    old, new, verdict = before.speed, after.speed, after.placement.verdict
    assert new is not None
    parts = [str(verdict)] * (verdict is not before.placement.verdict)
    if old is None or (
        is_cut(before) and after.placement.limits.request_tokens > before.placement.limits.request_tokens
    ):
        parts += ["requests are no longer cut"] * (old is not None and not is_cut(after))
        parts += [format_rate(new.decode_tok_s)] + ["requests are cut to fit"] * is_cut(after)
        parts += ["requests queue"] * queues(after)
    else:
        parts += _gains(before, after) or [format_rate(new.decode_tok_s)]
    return ", ".join(filter(None, [*parts, quality_lost(before, after)]))


def explain_split(answer: Estimate) -> str | None:
    """The bytes behind the CPU/GPU split that `ollama ps` shows, if it shows one."""
    placement, layout = answer.placement, answer.placement.layout
    if "/" not in (placement.processor or ""):
        return None
    gpus, host = layout.gpus, (layout.ram, layout.ssd)
    slots = f" × OLLAMA_NUM_PARALLEL {placement.limits.slots}" if placement.limits.slots > 1 else ""

    def total(part: str, devices: Sequence[DeviceMemory] = (*gpus, *host)) -> str:
        return format_bytes(sum(getattr(device, part) for device in devices))

    cache_on_host = f" and {total('context', host)} of cache" * bool(placement.layout.ram.context)
    return (
        f"ollama ps shows {placement.processor}: the weights take {total('weights')}, and the cache for num_ctx "
        f"{format_tokens(placement.limits.request_tokens)}{slots} takes {total('context')}. "
        f"The {total('capacity', gpus)} of VRAM holds {total('weights', gpus)} of weights, {total('context', gpus)} of "
        f"cache and {total('compute', gpus)} to compute in; "
        f"{total('weights', host)} of weights{cache_on_host} stay with the CPU."
    )


def _gains(before: Estimate, after: Estimate) -> list[str]:
    old, new = before.speed, after.speed
    assert old is not None and new is not None
    gains = ["no queue"] * (queues(before) and not queues(after))
    if new.running > old.running * _NOTICEABLE:
        gains += _from_to(old.total_tok_s, new.total_tok_s, " in all")
    gains += _from_to(old.decode_tok_s, new.decode_tok_s, " each" * (before.scenario.workload.concurrency > 1))
    faster, sooner = new.decode_tok_s / old.decode_tok_s, old.ttft_ms / new.ttft_ms
    if faster < _SPEAKS_FOR_ITSELF and sooner > _NOTICEABLE * max(1, faster):
        gains.append(f"first token {format_wait(old.ttft_ms)} → {format_wait(new.ttft_ms)}")
    was, pool = before.placement.kv_pool, after.placement.kv_pool
    if was and pool and is_roomier(before, after):
        gains.append(f"room for {int(was.max_concurrency)} → {int(pool.max_concurrency)} full-length requests")
    return gains


def _from_to(old: float, new: float, whose: str) -> list[str]:
    return [f"{format_figure(old)} → {format_rate(new)}{whose}"] * (format_figure(old) != format_figure(new))
