"""A device's compute buffer, by what is in it at its fullest."""

from collections import Counter
from collections.abc import Iterator, Mapping

from memsim.engines.llamacpp.arena import ELSEWHERE, Span, Use
from memsim.engines.llamacpp.compute import ComputeBuffers
from memsim.engines.llamacpp.context import F32
from memsim.engines.llamacpp.load import Load
from memsim.engines.llamacpp.passes import Passes
from memsim.engines.llamacpp.plan import Plan
from memsim.engines.llamacpp.trace import Between, Duty, Trace
from memsim.layout import HOST
from memsim.models.weights import StoredTensor
from memsim.units import format_bytes, plural
from memsim.working import Term

_MEANINGS = {
    Use.LOGITS: "A score for every token of the vocabulary.",
    Use.SCORES: "Each token against each cached one, in one layer. Flash attention needs none of this.",
    Use.CACHE: "One layer's cache, fetched from RAM or converted to f16 for attention.",
    Use.WEIGHT: "Weights that live in RAM visit the GPU one at a time while a prompt is read.",
    Use.INPUTS: "The attention masks, the positions and the tokens' vectors.",
    Use.ACTIVATIONS: "The results within one layer that are needed at the same time.",
}


class _Recorder(Trace):
    """A trace that knows what was alive when the buffer was at its highest."""

    def __init__(self, before: Between, duty: Duty, tensors: Mapping[str, StoredTensor]) -> None:
        super().__init__(before, duty, tensors)
        self.uses: dict[Span, Use] = {}
        self.alive = Counter({Use.INPUTS: before.top - sum(size for _, size in before.holes)})
        self.at_peak = self.alive.copy()

    def take(self, size: int, use: Use = Use.ACTIVATIONS) -> Span:
        peak, tensor = self.peak, super().take(size)
        self.uses[tensor] = use
        self.alive[use] += size
        if self.peak > peak:
            self.at_peak = self.alive.copy()
        return tensor

    def free(self, *tensors: Span) -> None:
        super().free(*tensors)
        for tensor in tensors:
            if tensor[0] != ELSEWHERE:
                self.alive[self.uses.pop(tensor, Use.INPUTS)] -= tensor[1]


def compute_terms(load: Load, plan: Plan, device: int, pipelined: bool) -> Iterator[Term]:
    recorders: list[_Recorder] = []

    def record(before: Between, duty: Duty, tensors: Mapping[str, StoredTensor]) -> Trace:
        recorders.append(_Recorder(before, duty, tensors))
        return recorders[-1]

    passes = Passes(load.model, load.weights, load.context, record)
    total = ComputeBuffers(passes, load.gpus).size(plan, device, pipelined)
    fullest = max(recorders, key=lambda recorder: recorder.peak, default=None)
    sizes = fullest.at_peak if fullest else Counter()
    if device == HOST:  # The inputs start here, whichever device computes.
        sizes[Use.INPUTS] += total - (fullest.peak if fullest else 0)
    for use, meaning in _MEANINGS.items():
        copies = " Each is kept four times, so that the GPUs can overlap." * (use is Use.INPUTS and pipelined)
        yield Term(use, _arithmetic(passes, use, sizes[use]), sizes[use], meaning + copies)
    arithmetic = f"{format_bytes(total)} reserved - {format_bytes(sizes.total())} in use"
    yield Term(
        "Gaps", arithmetic, total - sizes.total(), "Freed room between tensors, too small for those that follow."
    )


def _arithmetic(passes: Passes, use: Use, size: int) -> str:
    tokens = plural(passes.tokens, "token")
    if use is Use.LOGITS:
        return f"{passes.model.vocabulary:,} scores × {plural(passes.outputs, 'token')} × 4 bytes"
    if use is Use.SCORES and (
        each := next((each for each in passes.attending.values() if each.score_bytes == size), None)
    ):
        return f"{each.attention.heads} heads × {each.cells:,} cached tokens × {tokens} × 4 bytes"
    if use in (Use.CACHE, Use.WEIGHT):
        return f"{format_bytes(size)} of one layer"
    if use is Use.INPUTS:
        return f"{tokens} × {format_bytes(size / passes.tokens)}"
    return f"{tokens} × {size / passes.tokens / F32:,.0f} values × 4 bytes"
