"""Which layers go to which GPU, on paper: llama.cpp gives each GPU a run of layers, in order."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple


class Packing(NamedTuple):
    cpu_moe: int  # The first layers, whose experts stay in RAM.
    counts: tuple[int, ...]  # Layers on each GPU. Together they are the last layers of the model.


@dataclass(frozen=True)
class Packer:
    lean: Sequence[int]  # Each layer's bytes without its routed experts; the output layer is last.
    experts: Sequence[int]
    slowest_first: tuple[int, ...]  # The GPUs that may take layers.

    def pack(self, rooms: Sequence[int]) -> Packing:
        """As much as the rooms hold, and as little of it as can be on the slower GPUs."""
        layers = len(self.lean)
        limits = [layers * (gpu in self.slowest_first) for gpu in range(len(rooms))]
        blocks = layers - 1 if any(self.experts) else 0
        cpu_moe = bisect_left(
            range(blocks), layers, key=lambda count: sum(_fill_from_the_back(self._sums(count), rooms, limits))
        )
        sums = self._sums(cpu_moe)
        most = sum(_fill_from_the_back(sums, rooms, limits))
        for gpu in self.slowest_first[:-1]:

            def held(limit: int, gpu: int = gpu) -> int:
                return sum(_fill_from_the_back(sums, rooms, [*limits[:gpu], limit, *limits[gpu + 1 :]]))

            limits[gpu] = bisect_left(range(layers), most, key=held)
        return Packing(cpu_moe, _fill_from_the_back(sums, rooms, limits))

    def sizes(self, packing: Packing) -> list[int]:
        sums = self._sums(packing.cpu_moe)
        starts = list(accumulate(packing.counts, initial=len(self.lean) - sum(packing.counts)))
        return [sums[start + count] - sums[start] for start, count in zip(starts, packing.counts, strict=False)]

    def _sums(self, cpu_moe: int) -> list[int]:
        whole = map(sum, zip(self.lean[cpu_moe:], self.experts[cpu_moe:], strict=True))
        return list(accumulate((*self.lean[:cpu_moe], *whole), initial=0))


def _fill_from_the_back(sums: Sequence[int], rooms: Sequence[int], limits: Sequence[int]) -> tuple[int, ...]:
    counts: list[int] = []
    stop = len(sums) - 1
    for room, limit in zip(reversed(rooms), reversed(limits), strict=True):
        start = max(bisect_left(sums, sums[stop] - room, hi=stop), stop - limit)
        counts.append(stop - start)
        stop = start
    return tuple(reversed(counts))
