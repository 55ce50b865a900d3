"""One device's compute buffer while the graph runs: tensors come and go, and the highest byte sets its size."""

from bisect import bisect
from enum import StrEnum

Span = tuple[int, int]  # A tensor's offset in the buffer, and its bytes.
ELSEWHERE = -1  # The offset of a tensor that is on another device.
NO_TENSOR: Span = (ELSEWHERE, 0)


class Use(StrEnum):
    """What a tensor is for. It changes no size."""

    ACTIVATIONS = "Activations"
    INPUTS = "Inputs"
    SCORES = "Attention scores"
    LOGITS = "Logits"
    CACHE = "Copy of the cache"
    WEIGHT = "Copy of a weight"


class Arena:
    """The engine's allocator: the smallest hole that is big enough, or else the top (ggml/src/ggml-alloc.c).

    Holes are why the buffer can be far bigger than the tensors that are alive at any one time.
    """

    __slots__ = ("holes", "peak", "top")

    def __init__(self, holes: tuple[Span, ...] = (), top: int = 0) -> None:
        self.holes = list(holes)
        self.top = self.peak = top

    def take(self, size: int, use: Use = Use.ACTIVATIONS) -> Span:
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
            if index and (hole := holes[index - 1])[0] + hole[1] == offset:
                index -= 1
                offset, below = holes.pop(index)
                size += below
            if offset + size == self.top:
                self.top = offset
            else:
                holes.insert(index, (offset, size))
