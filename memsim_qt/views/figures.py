"""The headline figures, in words. A prediction gets two significant digits, since its range is wider than that."""

from collections.abc import Callable
from typing import NamedTuple

from memsim.estimate import Estimate
from memsim.speed.result import Speed
from memsim.units import format_bytes, format_figure, format_seconds, plural

RANGE = "The range holds 80% of real runs."


class Figure(NamedTuple):
    title: str
    value: str
    detail: str
    meaning: str = ""


def format_rate(tok_s: float) -> str:
    return f"{format_figure(tok_s)} tok/s"


def format_ms(milliseconds: float) -> str:
    return format_seconds(milliseconds / 1000)


def headline(now: Estimate) -> tuple[Figure, ...]:
    if (speed := now.speed) is None:
        return _shortfall(now)
    each = Figure(
        "Each request",
        format_rate(speed.decode_tok_s),
        f"{_likely(speed, 'decode_tok_s', format_figure)} · {format_ms(speed.tpot_ms)} a token",
        f"How fast one reply is written, under this workload. {RANGE}",
    )
    queue = f" · {format_figure(speed.waiting)} queued" if speed.waiting >= 0.5 else ""
    total = Figure(
        "Throughput",
        format_rate(speed.total_tok_s),
        _likely(speed, "total_tok_s", format_figure) + queue,
        f"The reply tokens of all requests, over a time that includes reading their prompts. {RANGE}",
    )
    first = Figure(
        "First token",
        format_ms(speed.ttft_ms),
        f"{_likely(speed, 'ttft_ms', format_ms)} · p95 {format_ms(speed.ttft_p95_ms)}",
        f"The mean wait for a reply to start, queueing included; 95% of requests wait no longer than p95. {RANGE}",
    )
    prompts = Figure(
        "Prompt reading",
        format_rate(speed.prefill_tok_s),
        _likely(speed, "prefill_tok_s", format_figure),
        f"One prompt alone. {RANGE}",
    )
    shares = [f"{name} {share:.0%}" for name, share in speed.time_shares.items() if share >= 0.005]
    limit = Figure("Limited by", speed.limited_by, " · ".join(shares), "Where the time goes.")
    return (each, total, first, prompts, limit) if now.scenario.gguf else (total, each, first, prompts, limit)


def _likely(speed: Speed, figure: str, show: Callable[[float], str]) -> str:
    low, high = (show(bound) for bound in speed.ranges[figure])
    number, _, unit = low.partition(" ")
    return f"likely {number if unit and high.endswith(' ' + unit) else low} to {high}"


def _shortfall(now: Estimate) -> tuple[Figure, ...]:
    """What won't load has no speed, so the figures say what it asks for and what there is."""
    layout, machine = now.placement.layout, now.scenario.machine
    over = sum(max(0, device.used - device.capacity) for device in (*layout.gpus, layout.ram))
    vram = format_bytes(sum(gpu.capacity for gpu in layout.gpus)) if layout.gpus else "none"
    return (
        Figure("Weights", format_bytes(now.scenario.weights.bytes), now.scenario.quant),
        Figure("KV cache", format_bytes(now.kv_bytes_per_token), "for each token of context"),
        Figure("GPU memory", vram, "its share of the RAM" if machine.unified else plural(len(layout.gpus), "GPU")),
        Figure("RAM", f"{machine.ram_gib:g} GiB", "unified" if machine.unified else machine.ram_type),
        *([Figure("Over capacity by", format_bytes(over), "with these settings")] if over else []),
    )
