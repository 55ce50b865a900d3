"""How Ollama 0.24 packs whole layers onto GPUs (llm/server.go: assignLayers, findBestFit, greedyFit)."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

_FORCED_SCALE = 1000  # To honour num_gpu, Ollama pretends that each GPU is this many times as large.
_SCALE_PRECISION = 1e-6


def pack(sizes: Sequence[int], spaces: Sequence[int], requested: int | None) -> list[int | None]:
    """For each layer, its GPU's position in `spaces`, or None if it stays in RAM.

    `sizes` are the blocks with their caches, then the output layer. `spaces` has the roomiest GPU first.
    """
    forced = requested is not None
    wanted = len(sizes) if requested is None else min(requested, len(sizes))
    counts = _pack_last(sizes, spaces, wanted, forced)
    output: list[int | None] = []
    if sum(counts) < len(sizes):  # The output layer is the first to leave.
        counts = _pack_last(sizes[:-1], spaces, min(wanted, len(sizes) - 1), forced)
        output = [None]
    on_gpus = [position for position, count in enumerate(counts) for _ in range(count)]
    return [*[None] * (len(sizes) - len(on_gpus) - len(output)), *on_gpus, *output]


def _pack_last(sizes: Sequence[int], spaces: Sequence[int], wanted: int, forced: bool) -> list[int]:
    """Each GPU's count of the last `wanted` layers: the fewest GPUs that hold them, or else all."""
    totals = list(accumulate(sizes[::-1][:wanted], initial=0))
    for count, room in enumerate(accumulate(spaces[: min(len(spaces) - 1, wanted)]), start=1):
        if room >= totals[-1] and sum(_fill(totals, spaces[:count], 1)) == wanted:
            return _balance(totals, spaces[:count], 1)
    return _balance(totals, spaces, _FORCED_SCALE if forced else 1)


def _balance(totals: Sequence[int], spaces: Sequence[int], scale: float) -> list[int]:
    """Shrinks all GPUs alike for as long as they hold as many layers, which evens out their loads."""
    best = _fill(totals, spaces, scale)
    too_small = 0.0
    while len(spaces) > 1 and scale - too_small > _SCALE_PRECISION:
        middle = (too_small + scale) / 2
        counts = _fill(totals, spaces, middle)
        if sum(counts) == sum(best):
            scale, best = middle, counts
        else:
            too_small = middle
    return best


def _fill(totals: Sequence[int], spaces: Sequence[int], scale: float) -> list[int]:
    """The last GPU takes layers from the end until it is full, then the one before it."""
    counts, taken = [], 0
    for space in reversed(spaces):
        reach = bisect_right(totals, totals[taken] + space * scale) - 1
        counts.append(reach - taken)
        taken = reach
    return counts[::-1]
