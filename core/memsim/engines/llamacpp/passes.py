"""The graph of one micro-batch in three kinds of pass over a buffer: entering a device, a block, and the end."""

from collections.abc import Callable

from memsim.engines.llamacpp.arena import ELSEWHERE, NO_TENSOR, Use
from memsim.engines.llamacpp.attention import INDEX_BYTES, Attending
from memsim.engines.llamacpp.context import F32, Context, attended_cells, window_of
from memsim.engines.llamacpp.graph import Block
from memsim.engines.llamacpp.sizes import sizes_of
from memsim.engines.llamacpp.trace import Between, Duty, Trace
from memsim.models.model import Attention, Model
from memsim.models.weights import Weights
from memsim.units import round_up

Shapes = tuple[int, ...]  # Kinds of block that attend, as `Sizes.same_shape` numbers them.
Passed = tuple[Between, int]  # The buffer afterwards, and its highest byte on the way.


class Passes:
    def __init__(self, model: Model, weights: Weights, context: Context, trace: Callable[..., Trace] = Trace) -> None:
        self.model, self.weights, self.context, self._trace = model, weights, context, trace
        self.sizes = sizes_of(model, weights)
        self.tokens = round_up(context.micro_batch, context.slots)
        self.outputs = context.slots if context.release.logits_per_slot else self.tokens
        self.hidden = model.width * self.tokens * F32
        self.attending = {
            shape: self._attend(each) for shape in self.sizes.shapes if (each := model.layers[shape].attention)
        }

    def enter(self, before: Between, duty: Duty, shapes: Shapes, is_first: bool, copies: int) -> Passed:
        """A device first copies in the inputs of all the blocks that it can run without a pause."""
        trace, residual = self._trace(before, duty, {}), before.residual
        mixes = is_first and self.context.release.mixed_inputs
        if mixes:  # The embeddings' other way in, and which way each token takes: tiny, but it widens the gap.
            sizes = [self.hidden, self.hidden, self.tokens * INDEX_BYTES]
        else:  # The residual's norm, which the GPU before has made.
            sizes = [self.hidden] * (copies > 1 and not is_first)
        extras = [trace.take(size * copies, Use.INPUTS) for size in sizes]
        if residual[0] == ELSEWHERE and (duty.holds_cache or is_first or duty.fetches):
            residual = trace.take(self.hidden * copies, Use.INPUTS)
        for shape in shapes:
            self.attending[shape].copy_inputs(trace, copies)
        if mixes:
            trace.take(self.hidden)
        if copies > 1:  # None of the copies is ever freed.
            residual, trace.inputs = (0, 0), dict.fromkeys(trace.inputs, NO_TENSOR)
        else:
            trace.free(*extras)
        return trace.pause(residual), trace.peak

    def block(self, before: Between, duty: Duty, index: int, upcoming: Shapes) -> Passed:
        trace, after = self._trace_block(before, duty, index, upcoming)
        return after, trace.peak

    def _trace_block(self, before: Between, duty: Duty, index: int, upcoming: Shapes) -> tuple[Trace, Between]:
        trace = self._trace(before, duty, self.sizes.tensors[index])
        if not duty.runs:
            trace.drop_inputs()
        block = Block(trace, self.model.layers[index], self.model.width, self.tokens)
        mixed = block.mix(before.residual, self.attending.get(self.sizes.same_shape[index]), self.context.slots)
        return trace, trace.pause(block.feed_forward(mixed, [self.attending[shape] for shape in upcoming]))

    def finish(self, before: Between, whole: Duty, narrow: Duty, logits: Duty) -> int:
        """After the last block's attention, the graph goes on with only the tokens whose logits are wanted."""
        model, trace = self.model, self._trace(before, whole, self.sizes.tensors[-1])
        residual, kept = trace.bring(before.residual), model.width * self.outputs * F32
        block = Block(trace, model.layers[-1], model.width, self.tokens)
        mixed = block.mix(NO_TENSOR, self.attending.get(self.sizes.same_shape[-1]), self.context.slots, True)
        trace.drop_inputs()
        mixed = trace.op(kept, mixed)
        trace.free(trace.op(kept, residual))
        trace.duty = narrow
        residual = Block(trace, model.layers[-1], model.width, self.outputs).feed_forward(mixed)

        matrix = max(self.weights.output.tensors, key=lambda stored: stored.bytes)
        trace.duty, trace.here, trace.tensors = logits, logits.runs, {"output": matrix}
        residual = trace.bring(residual)
        trace.op(model.vocabulary * self.outputs * F32, trace.turn_to("output"), residual, use=Use.LOGITS)
        return trace.peak

    def _attend(self, attention: Attention) -> Attending:
        cells, window = attended_cells(self.model, attention, self.context), window_of(self.model, attention)
        return Attending(attention, self.context, cells, window or 0, self.tokens, self.sizes.has_windows)
