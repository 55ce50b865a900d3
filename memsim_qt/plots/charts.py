"""The plots, declared as data."""

from collections.abc import Callable
from typing import NamedTuple

from memsim.advice.compare import format_rate, format_wait
from memsim.advice.context import context_shares
from memsim.advice.curves import CLIENTS, CONTEXT, SLOTS, Sweep
from memsim.advice.points import Point
from memsim.estimate import Estimate
from memsim.speed.timeline import clients_a_row
from memsim.units import format_tokens, plural


class Series(NamedTuple):
    name: str
    figure: str  # A field of `Speed`.
    filled: bool = False  # Read from the speed with the context full.

    def value(self, point: Point) -> float | None:
        speed = point.filled if self.filled else point.speed
        return getattr(speed, self.figure) if speed else None


class Chart(NamedTuple):
    name: str
    title: str
    sweep: Sweep
    x_heading: str
    show_x: Callable[[int], str]
    main: Series  # Has the band and the marker's dot.
    second: Series | None = None
    own_scale: bool = False  # The second line has an axis of its own, on the right.
    octaves: bool = False  # The x axis is logarithmic, and the marker stops only at round sizes.
    times: bool = False  # The values are milliseconds, on a logarithmic axis.

    def title_for(self, now: Estimate) -> str:
        divided = self.sweep is CONTEXT and context_shares(now.scenario.engine) > 1
        return self.title.replace("context", "total context") if divided else self.title

    def show_y(self, value: float) -> str:
        return format_wait(value) if self.times else format_rate(value)


class Timeline(NamedTuple):
    name: str = "Timeline"

    def title_for(self, now: Estimate) -> str:
        group = clients_a_row(now.scenario, now.placement) if now.speed else 1
        title = "One replica's requests" if now.placement.layout.replicas > 1 else "Requests over time"
        return title + f", {group:,} clients a row" * (group > 1)


def _requests(count: int) -> str:
    return f"{count:,} at once"


AT_ONCE = "Requests at once"
EACH = Series("each request", "decode_tok_s")
TOTAL = Series("all, prompts included", "total_tok_s")

SLOT_CHARTS: tuple[Chart | Timeline, ...] = (
    Chart(
        "Context",
        "Speed per request against context",
        CONTEXT,
        "Context (tokens)",
        format_tokens,
        Series("at your lengths", "decode_tok_s"),
        Series("with the context full", "decode_tok_s", filled=True),
        octaves=True,
    ),
    Chart("Slots", "Speed against slots, all busy", SLOTS, "Slots", lambda slots: plural(slots, "slot"), TOTAL, EACH),
    Timeline(),
)
POOL_CHARTS = (
    Chart("Throughput", "Throughput against concurrency", CLIENTS, AT_ONCE, _requests, TOTAL, EACH, own_scale=True),
    Chart("Each request", "Speed per request against concurrency", CLIENTS, AT_ONCE, _requests, EACH),
    Chart(
        "First token",
        "First token against concurrency",
        CLIENTS,
        AT_ONCE,
        _requests,
        Series("mean", "ttft_ms"),
        Series("95th percentile", "ttft_p95_ms"),
        times=True,
    ),
)
