"""How fast a placement serves a workload."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True, slots=True)
class Speed:
    tpot_ms: float  # The mean gap between a request's tokens.
    decode_tok_s: float
    prefill_tok_s: float  # One prompt alone.
    ttft_ms: float  # The mean, waiting included.
    ttft_p95_ms: float
    total_tok_s: float  # Output tokens of all requests over wall time.
    load_s: float
    limited_by: str  # "GPU memory speed", "RAM speed", "SSD speed"...
    time_shares: Mapping[str, float]  # Where the time goes, largest first: {"RAM": 0.68, "GPU memory": 0.24...}.
    ranges: Mapping[str, tuple[float, float]]  # For each figure above, by its name: what holds 80% of real runs.
    running: float  # Requests being served, on average.
    waiting: float  # Requests queued for a slot or for room in the cache, on average.
    most_running: int  # At these lengths, over all replicas; more requests than this queue.
    cache_share: float  # Of the context or pool, the part that the running requests fill.
    calibrated: bool  # Whether the machine's calibration corrects a device in use.


class RequestSpan(NamedTuple):
    """One request on the timeline, in seconds: it waits, has its prompt read, then gets its reply."""

    client: int
    sent: float
    started: float
    first_token: float
    finished: float
