"""Many passes over a block are the same at other context lengths, so a drag or a curve replays them only once.

The masks grow with the context, but while they stay put they only push the free gaps apart. The allocator chooses by
the gaps' sizes and order alone, so a pass that makes nothing of the context's size does the same wherever they lie.
Where an input or a copy of the cache leaves a gap of its own size, nothing matches, and the pass is replayed.
"""

from bisect import bisect
from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import lru_cache

from memsim.engines.llamacpp.arena import ELSEWHERE, Arena
from memsim.engines.llamacpp.context import Context
from memsim.engines.llamacpp.passes import Passed, Passes, Shapes
from memsim.engines.llamacpp.trace import Between, Duty
from memsim.models.model import Model
from memsim.models.weights import Weights

_MOST_PASSES = 256  # For one model and its settings. A search for a fit makes a few dozen.
_Gaps = Sequence[int]  # Where each stretch of a buffer starts that a block may use. The last has no end.
_Known = dict[Hashable, tuple[_Gaps, Between, int]]  # The gaps as they lay then, and what came of the pass.


class ReusedPasses(Passes):
    def __init__(self, model: Model, weights: Weights, context: Context) -> None:
        super().__init__(model, weights, context)
        self._known = _known_passes(model, weights, replace(context, tokens=context.micro_batch))

    def block(self, before: Between, duty: Duty, index: int, upcoming: Shapes) -> Passed:
        gaps, look = _survey(before)
        key = look, duty, index, upcoming
        if known := self._known.get(key):
            old_gaps, after, peak = known
            return _moved(after, old_gaps, gaps, before), peak - old_gaps[-1] + gaps[-1]
        trace, after = self._trace_block(before, duty, index, upcoming)
        if not trace.grows_with_context and after.inputs == before.inputs:
            if len(self._known) >= _MOST_PASSES:
                self._known.clear()
            self._known[key] = gaps, after, trace.peak
        return after, trace.peak


@lru_cache(maxsize=8)
def _known_passes(model: Model, weights: Weights, shortest: Context) -> _Known:
    return {}


@lru_cache(maxsize=32)
def _survey(between: Between) -> tuple[_Gaps, Hashable]:
    """A buffer's gaps, counting the residual's room; and all that a pass can tell of the buffer."""
    arena, (offset, size) = Arena(between.holes, between.top), between.residual
    arena.free(between.residual)
    gaps = [*[start for start, _ in arena.holes], arena.top]
    gap = bisect(gaps, offset)
    residual = (gap, offset - gaps[gap - 1], size) if offset != ELSEWHERE and size else between.residual
    return gaps, (residual, *[room for _, room in arena.holes], *[name for name, _ in between.inputs])


def _moved(after: Between, old_gaps: _Gaps, gaps: _Gaps, before: Between) -> Between:
    """What a pass left, in gaps that lie elsewhere, beside the inputs that lie there."""

    def move(offset: int) -> int:
        gap = bisect(old_gaps, offset) - 1
        return offset - old_gaps[gap] + gaps[gap]

    offset, size = after.residual
    residual = (move(offset), size) if offset != ELSEWHERE and size else after.residual
    holes = tuple([(move(start), room) for start, room in after.holes])
    return Between(holes, move(after.top), residual, before.inputs)
