"""Sweeps of one setting, with everything else held: what the plots draw."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from math import isclose

from memsim.advice.context import OPTIONS, context_shares, request_tokens
from memsim.advice.points import Point, Regime, regime_of, speed_when_filled
from memsim.estimate import Estimate, estimate
from memsim.scenario import Ollama, Scenario
from memsim.scenario.settings import MOST_TOKENS
from memsim.speed import predict_speed
from memsim.units import KIB

SHORTEST_CONTEXT = 2 * KIB
MOST_CLIENTS = 98_304  # The last round number that a workload allows.
CLIENT_STEPS = 24
# Neighbours whose speeds are this close are joined by a straight line. The speed with the context full falls
# smoothly, and carries no marker.
ALIKE, ALIKE_WHEN_FILLED = 0.05, 0.3


@dataclass(frozen=True)
class Sweep:
    read: Callable[[Estimate], int]  # The setting's value, with an automatic choice filled in.
    write: Callable[[Scenario, int], Scenario]
    # The points, over a range that includes the current value. They come coarse to fine, both ends first,
    # so that a slow sweep can be drawn before it is done.
    trace: Callable[[Estimate], Iterator[Point]]

    def held(self, scenario: Scenario) -> Scenario:
        """Equal for any two scenarios that lie on the same curve."""
        return self.write(scenario, 1)

    def here(self, now: Estimate) -> Point:
        """The curve's point at the current value."""
        x = self.read(now)
        scenario = self.write(now.scenario, x)
        there = now if scenario.workload == now.scenario.workload else estimate(scenario)
        return Point(x, there.speed, regime_of(there))


def _read_context(now: Estimate) -> int:
    # The engine pads it, which may take it past what a scenario allows.
    return min(MOST_TOKENS, int(str(now.placement.settings[OPTIONS[now.scenario.engine.name]])))


def _write_context(scenario: Scenario, tokens: int) -> Scenario:
    return scenario.with_engine(**{OPTIONS[scenario.engine.name]: tokens})


def _against_context(now: Estimate) -> Iterator[Point]:
    shares, current = context_shares(now.scenario.engine), _read_context(now)
    longest = min(MOST_TOKENS, now.scenario.model.context_length * shares)
    # In less the requests are cut, which would look like a gain in speed.
    enough = 1 << (min(request_tokens(now.scenario) * shares, longest // 4) - 1).bit_length()
    sizes = quarter_octaves(min(max(SHORTEST_CONTEXT, enough), current), max(longest, current))
    known: dict[int, Point] = {}
    wanted = _coarse_to_fine({*range(0, len(sizes), 4), len(sizes) - 1})
    while wanted:  # Each octave, then halfway between any neighbours that differ.
        for index in wanted:
            there = estimate(_write_context(now.scenario, sizes[index]))
            known[index] = Point(sizes[index], there.speed, regime_of(there), speed_when_filled(there))
            yield known[index]
        gaps = ((left, right) for left, right in pairwise(sorted(known)) if right - left > 1)
        wanted = [(left + right) // 2 for left, right in gaps if not _alike(known[left], known[right])]


def _alike(left: Point, right: Point) -> bool:
    pairs = ((left.speed, right.speed, ALIKE), (left.filled, right.filled, ALIKE_WHEN_FILLED))
    close = (isclose(a.decode_tok_s, b.decode_tok_s, rel_tol=share) for a, b, share in pairs if a and b)
    return left.regime == right.regime and all(close)


def quarter_octaves(first: int, last: int) -> list[int]:
    """4K, 5K, 6K, 7K, 8K, 10K...: near enough even on a logarithmic axis, and each a round number."""
    round_sizes = (quarters << octave for octave in range(8, last.bit_length()) for quarters in (4, 5, 6, 7))
    return sorted({first, last, *(size for size in round_sizes if first < size < last)})


def _write_slots(scenario: Scenario, slots: int) -> Scenario:
    """An idle slot costs no time, so each gets a client."""
    option = "num_parallel" if isinstance(scenario.engine, Ollama) else "parallel"
    return scenario.with_engine(**{option: slots}).with_workload(concurrency=slots)


def _read_slots(now: Estimate) -> int:
    engine = now.scenario.engine
    return engine.num_parallel if isinstance(engine, Ollama) else now.placement.limits.slots


def _against_slots(now: Estimate) -> Iterator[Point]:
    last = max(16, _round_count(_read_slots(now)))
    for count in _coarse_to_fine({1, *range(last // 16, last, last // 16), last}):
        there = estimate(_write_slots(now.scenario, count))
        yield Point(count, there.speed, regime_of(there))


def _write_clients(scenario: Scenario, clients: int) -> Scenario:
    return scenario.with_workload(concurrency=clients)


def _against_clients(now: Estimate) -> Iterator[Point]:
    if now.speed is None:
        return
    placement, most_running = now.placement, now.speed.most_running
    all_slots = placement.limits.slots * placement.layout.replicas
    queueing = Regime.SLOTS_FULL if most_running >= all_slots else Regime.POOL_FULL

    def point(clients: int) -> Point:
        speed = predict_speed(_write_clients(now.scenario, clients), placement)
        return Point(clients, speed, queueing if speed.running + speed.waiting > most_running + 0.5 else None)

    # Clients that pause need to be many more than the requests that fill the server.
    last = _round_count(most_running * 5 // 4 + 1)
    while last < MOST_CLIENTS and now.scenario.workload.think_s and not point(last * 4 // 5).regime:
        last = _round_count(last + 1)
    last = max(last, _round_count(now.scenario.workload.concurrency), now.scenario.workload.concurrency)
    even = (round(last * step / CLIENT_STEPS) for step in range(1, CLIENT_STEPS + 1))
    bends = (*(2**power for power in range((last // CLIENT_STEPS).bit_length())), 1, most_running, most_running + 1)
    yield from map(point, _coarse_to_fine({clients for clients in (*even, *bends) if 1 <= clients <= last}))


def _coarse_to_fine(values: Iterable[int]) -> list[int]:
    """The ends, then ever finer strides: every eighth value, every fourth, and so on."""
    ordered = sorted(values)
    strides = (value for stride in (16, 8, 4, 2, 1) for value in ordered[::stride])
    return list(dict.fromkeys((ordered[0], ordered[-1], *strides)))


def _round_count(least: int) -> int:
    """The first of 8, 12, 16, 24, 32, 48... that is at least `least`."""
    counts = (base << doublings for doublings in range(14) for base in (8, 12))
    return next((count for count in counts if count >= least), MOST_CLIENTS)


CONTEXT = Sweep(_read_context, _write_context, _against_context)
SLOTS = Sweep(_read_slots, _write_slots, _against_slots)
CLIENTS = Sweep(lambda now: now.scenario.workload.concurrency, _write_clients, _against_clients)
