"""The curves of compared scenarios, on axes that mean the same for every engine."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memsim.advice.context import filled, needed_context, round_sizes, with_context
from memsim.estimate import estimate
from memsim.scenario import Scenario
from memsim_qt.answers.jobs.parcels import Parcel, unpack

Points = tuple[tuple[int, float | None], ...]  # None where it won't load.


class Overlay(NamedTuple):
    name: str
    title: str
    x_heading: str
    figure: str  # A field of `Speed`.


BY_CONTEXT = Overlay("Context", "Speed of a request with its context full", "Context (tokens)", "decode_tok_s")
OVERLAYS = (
    BY_CONTEXT,
    Overlay("Each request", "Speed of a request against requests at once", "Requests at once", "decode_tok_s"),
    Overlay("Throughput", "Throughput against requests at once", "Requests at once", "total_tok_s"),
)


def curves(parcels: Sequence[Parcel], overlay: Overlay) -> Iterator[Points | None]:
    """One for each scenario, in order."""
    scenarios = [unpack(parcel) for parcel in parcels]
    most_clients = min(65_536, max(8, *(4 * scenario.workload.concurrency for scenario in scenarios)))
    for scenario in scenarios:
        points = []
        for x, there in _by_context(scenario) if overlay == BY_CONTEXT else _by_clients(scenario, most_clients):
            speed = estimate(there).speed
            points.append((x, getattr(speed, overlay.figure) if speed else None))
            yield None
        yield tuple(points)


def _by_context(scenario: Scenario) -> Iterator[tuple[int, Scenario]]:
    last = scenario.model.context_length
    for tokens in round_sizes(min(needed_context(scenario), last), last):
        yield tokens, filled(with_context(scenario, tokens), tokens)


def _by_clients(scenario: Scenario, most: int) -> Iterator[tuple[int, Scenario]]:
    counts = {halves << octave for octave in range(most.bit_length()) for halves in (1, 3)}
    for clients in sorted(count for count in counts if count <= most):
        yield clients, scenario.with_workload(concurrency=clients)
