"""The headline figures, in words. A prediction gets two significant digits, since its range is wider than that."""

from collections.abc import Callable
from typing import NamedTuple

from memsim.advice.compare import format_rate, format_wait
from memsim.estimate import Estimate
from memsim.speed.result import Speed
from memsim.units import format_figure
from memsim.working import Working

RANGE = "The range holds 80% of real runs."


class Figure(NamedTuple):
    title: str
    value: str
    detail: str
    meaning: str
    working: Callable[[Estimate], Working]


def speed_figures(now: Estimate, speed: Speed) -> tuple[Figure, ...]:
    each = Figure(
        "Each request",
        format_rate(speed.decode_tok_s),
        f"{_likely(speed, 'decode_tok_s', format_figure)} · {format_wait(speed.tpot_ms)} a token",
        f"How fast one reply is written, under this workload. {RANGE}",
        _working("decode_tok_s"),
    )
    total = Figure(
        "Throughput",
        format_rate(speed.total_tok_s),
        _likely(speed, "total_tok_s", format_figure) + " · with prompts",
        f"The reply tokens of all requests, over a time that includes reading their prompts. {RANGE}",
        _working("total_tok_s"),
    )
    mean, p95 = format_wait(speed.ttft_ms), format_wait(speed.ttft_p95_ms)
    first = Figure(
        "First token",
        mean,
        _likely(speed, "ttft_ms", format_wait) + f" · p95 {p95}" * (p95 != mean),
        f"The mean wait for a reply to start, queueing included; 95% of requests wait no longer than p95. {RANGE}",
        _working("ttft_ms"),
    )
    prompts = Figure(
        "Prompt reading",
        format_rate(speed.prefill_tok_s),
        _likely(speed, "prefill_tok_s", format_figure),
        f"One prompt alone. {RANGE}",
        _working("prefill_tok_s"),
    )
    shares = [f"{name} {share:.0%}" for name, share in speed.time_shares.items() if share >= 0.005]
    limit = Figure("Limited by", speed.limited_by, " · ".join(shares), "Where the time goes.", _working("limited_by"))
    return (each, total, first, prompts, limit) if now.scenario.gguf else (total, each, first, prompts, limit)


def about_queue(now: Estimate) -> str:
    """The verdict is about memory, and can be good while most requests wait."""
    waiting = round(now.speed.waiting) if now.speed else 0
    return f"{waiting:,} of {now.scenario.workload.concurrency:,} in the queue" if waiting else ""


def _working(figure: str) -> Callable[[Estimate], Working]:
    return lambda now: now.speed_working(figure)


def _likely(speed: Speed, figure: str, show: Callable[[float], str]) -> str:
    low, high = (show(bound) for bound in speed.ranges[figure])
    number, _, unit = low.partition(" ")
    return f"likely {number if unit and high.endswith(' ' + unit) else low} to {high}"
