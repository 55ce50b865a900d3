"""How many others a request finds at the server, when clients pause between their requests."""

import math
from bisect import bisect_left
from collections.abc import Callable
from functools import cache
from itertools import accumulate
from typing import NamedTuple

LADDER = 1.6  # Service times are worked out at powers of this many requests, and joined by lines.
NEGLIGIBLE = 1e-5


class Crowd(NamedTuple):
    running: float  # Counting the new request.
    queued: float  # Requests that must end before the new one starts.
    late_queued: float  # The 95th percentile.


def crowd_met(clients: float, slots: int, think_s: float, service_s: Callable[[float], float]) -> Crowd:
    """A birth-and-death chain of the other clients: an arrival sees them as they would be without it."""
    if not think_s or clients <= 1:
        queued = max(0, clients - slots)
        return Crowd(min(clients, slots), queued, queued)
    others = math.ceil(clients - 1)
    service_s = _interpolated(service_s, min(slots, others))

    def growth(present: int) -> float:
        """How much likelier `present` requests are than one fewer."""
        running = min(present, slots)
        return (clients - present) / think_s * service_s(running) / running

    likeliest = bisect_left(range(1, others + 1), True, key=lambda present: growth(present) < 1)
    odds = {likeliest: 1.0}
    for present in range(likeliest + 1, others + 1):
        odds[present] = odds[present - 1] * growth(present)
        if odds[present] < NEGLIGIBLE:
            break
    for present in range(likeliest - 1, -1, -1):
        odds[present] = odds[present + 1] / growth(present + 1)
        if odds[present] < NEGLIGIBLE:
            break

    counts, total = sorted(odds), sum(odds.values())
    late = counts[bisect_left(list(accumulate(odds[count] for count in counts)), 0.95 * total)]
    running = sum(odds[count] * min(count + 1, slots) for count in counts) / total
    queued = sum(odds[count] * max(0, count + 1 - slots) for count in counts) / total
    return Crowd(max(1, running), queued, max(queued, late + 1 - slots))


def _interpolated(function: Callable[[float], float], most: int) -> Callable[[float], float]:
    at = cache(function)

    def between(running: float) -> float:
        low = LADDER ** math.floor(math.log(running, LADDER))
        high = min(low * LADDER, most)
        return at(low) + (at(high) - at(low)) * (running - low) / (high - low) if high > low else at(low)

    return between
