"""One device's compute buffer while the graph runs: tensors come and go, and the highest byte sets its size."""

import re
from bisect import bisect
from collections.abc import Mapping
from typing import NamedTuple

from memsim.engines.llamacpp.plan import Spill

Span = tuple[int, int]  # A tensor's offset in the buffer, and its bytes.
ELSEWHERE = -1  # The offset of a tensor that is on another device.
NO_TENSOR: Span = (ELSEWHERE, 0)


class Arena:
    """The engine's allocator: the smallest hole that is big enough, or else the top (ggml/src/ggml-alloc.c).

    Holes are why the buffer can be far bigger than the tensors that are alive at any one time.
    """

    __slots__ = ("holes", "peak", "top")

    def __init__(self, holes: tuple[Span, ...] = (), top: int = 0) -> None:
        self.holes = list(holes)
        self.top = self.peak = top

    def take(self, size: int) -> Span:
        best = None
        for hole in self.holes:
            if size <= hole[1] and (best is None or hole[1] <= best[1]):
                best = hole
        if best is None:
            offset = self.top
            self.top += size
            if self.top > self.peak:
                self.peak = self.top
            return offset, size
        offset, room = best
        if room == size:
            self.holes.remove(best)
        else:
            self.holes[self.holes.index(best)] = offset + size, room - size
        return offset, size

    def free(self, *tensors: Span) -> None:
        holes = self.holes
        for tensor in tensors:
            offset, size = tensor
            if offset == ELSEWHERE or not size:
                continue
            index = bisect(holes, tensor)
            if index < len(holes) and holes[index][0] == offset + size:
                size += holes.pop(index)[1]
            if index and sum(holes[index - 1]) == offset:
                index -= 1
                offset, below = holes.pop(index)
                size += below
            if offset + size == self.top:
                self.top = offset
            else:
                holes.insert(index, (offset, size))


class Duty(NamedTuple):
    """What one device does for a block."""

    runs: bool  # It computes with the weights that are not spilled,
    fetches: bool  # and first copies each from RAM.
    spill: Spill
    runs_spill: bool
    fetches_spill: bool
    holds_cache: bool


class Trace(Arena):
    """An arena that sees only its own device's part of the graph (ggml/src/ggml-backend.cpp).

    An operation with a weight runs where the duty says, and those after it follow it there.
    """

    __slots__ = ("duty", "here", "weights")

    def __init__(self, holes: tuple[Span, ...], top: int, duty: Duty, weights: Mapping[str, int]) -> None:
        super().__init__(holes, top)
        self.duty, self.weights, self.here = duty, weights, duty.runs

    def bring(self, tensor: Span) -> Span:
        """The tensor on the device that is computing now."""
        if self.here:
            return self.take(tensor[1]) if tensor[0] == ELSEWHERE and tensor[1] else tensor
        self.free(tensor)
        return ELSEWHERE, tensor[1]

    def op(self, size: int, *spent: Span) -> Span:
        """A new tensor, made from inputs of which `spent` are not needed again."""
        result = self.take(size) if self.here else (ELSEWHERE, size)
        self.free(*spent)
        return result

    def turn_to(self, weight: str) -> Span:
        """Moves to the device that computes with a weight. Returns the copy that it needs, if any."""
        duty = self.duty
        spilled = duty.spill is not Spill.NOTHING and re.match(duty.spill, weight)
        self.here, fetches = (duty.runs_spill, duty.fetches_spill) if spilled else (duty.runs, duty.fetches)
        return self.take(self.weights.get(weight, 0)) if fetches else NO_TENSOR

    def multiply(self, weight: str, size: int, *spent: Span) -> Span:
        return self.op(size, self.turn_to(weight), *spent)
