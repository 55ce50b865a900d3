"""Compute buffers: the engine reserves, on each device, what the graph of one full micro-batch needs there."""

from dataclasses import dataclass, field
from typing import NamedTuple

from memsim.engines.llamacpp.arena import ELSEWHERE, NO_TENSOR, Arena, Duty, Span, Trace
from memsim.engines.llamacpp.context import F32, Context, attended_cells
from memsim.engines.llamacpp.graph import Block, attends_on_host, mask_bytes
from memsim.engines.llamacpp.plan import Plan, Run, Spill
from memsim.engines.llamacpp.sizes import sizes_of
from memsim.layout import HOST
from memsim.models.model import Model
from memsim.models.weights import Weights
from memsim.units import round_up

OFFLOAD_TOKENS = 32  # From here on, the first GPU computes with weights that live in RAM (ggml-cuda/ggml-cuda.cu).
PIPELINE_COPIES = 4  # Of every input, so that GPUs can work on different micro-batches (ggml-backend.cpp).


class _Between(NamedTuple):
    """A device's buffer between two blocks."""

    holes: tuple[Span, ...]
    top: int
    residual: Span
    masks: tuple[tuple[int, Span], ...]


@dataclass(eq=False, slots=True)
class _Stage:
    """A state of the buffer, and where each block that has been replayed from it led. Models repeat their blocks,
    so after the first few every step is known."""

    between: _Between
    steps: dict[tuple[int, int], tuple["_Stage", int]] = field(default_factory=dict)


class ComputeBuffers:
    def __init__(self, model: Model, weights: Weights, context: Context, first_gpu: int) -> None:
        self.model, self.weights, self.context, self.sizes = model, weights, context, sizes_of(model, weights)
        self.first_gpu = first_gpu
        self.tokens = round_up(context.micro_batch, context.slots)
        self.outputs = context.slots if context.release.logits_per_slot else self.tokens
        self.hidden = model.width * self.tokens * F32
        attentions = ((index, model.layers[index].attention) for index in self.sizes.shapes)
        self._cells = {index: attended_cells(model, each, context) for index, each in attentions if each}
        self._stages: dict[_Between, _Stage] = {}
        self._duties: dict[Duty, int] = {}

    def size(self, plan: Plan, device: int, pipelined: bool) -> int:
        copies = PIPELINE_COPIES if pipelined else 1
        if device == HOST:
            return self._on_host(plan, copies)
        return self._replay(plan, device, copies)

    def _on_host(self, plan: Plan, copies: int) -> int:
        """Every input starts in RAM, and the host looks up the embeddings."""
        context = self.context
        masks = sum(set(self._cells.values())) * self.tokens * mask_bytes(context)
        embeddings = self.hidden * (2 if context.release.mixed_inputs else 1)
        inputs = (masks + embeddings) * copies + embeddings
        if self._worker(HOST, self.tokens) == HOST:
            return max(inputs, self._replay(plan, HOST, 1) + self.hidden * copies)
        if attends_on_host(context) and not context.flash_attention:
            layers = self.model.layers
            scores = (cells * each.heads for index, cells in self._cells.items() if (each := layers[index].attention))
            return inputs + max(scores, default=0) * self.tokens * F32
        return inputs

    def _worker(self, home: int, tokens: int) -> int:
        """The device that computes with a weight."""
        return self.first_gpu if home == HOST and tokens >= OFFLOAD_TOKENS else home

    def _duty(self, run: Run, device: int, tokens: int) -> Duty:
        runs = self._worker(run.device, tokens) == device
        runs_spill = run.spill is not Spill.NOTHING and self._worker(run.spill_device, tokens) == device
        holds_cache = device == (run.device if self.context.kv_offload else HOST)
        fetches, fetches_spill = runs and run.device != device, runs_spill and run.spill_device != device
        return Duty(runs, fetches, run.spill, runs_spill, fetches_spill, holds_cache)

    def _replay(self, plan: Plan, device: int, copies: int) -> int:
        last_block = len(self.model.layers) - 1
        stage, peak = None, 0
        for run in plan:
            if device != run.device and device != run.spill_device and device != self.first_gpu:
                continue
            duty = self._duty(run, device, self.tokens)
            if not (duty.runs or duty.runs_spill):
                continue
            if stage is None:
                stage, peak = self._enter(run, duty, copies)
            job = self._duties.setdefault(duty, len(self._duties))
            alike = self.sizes.same_types if duty.fetches or duty.fetches_spill else self.sizes.same_shape
            for block in alike[run.start : min(run.stop, last_block)]:
                step = stage.steps.get((block, job))
                if step is None:
                    step = stage.steps[block, job] = self._step(stage.between, block, duty)
                stage, top = step
                if top > peak:
                    peak = top
        if stage is None:
            return 0
        return max(peak, self._finish(stage.between, plan, device))

    def _stage(self, arena: Arena, residual: Span, masks: dict[int, Span]) -> tuple[_Stage, int]:
        between = _Between(tuple(arena.holes), arena.top, residual, tuple(masks.items()))
        return self._stages.setdefault(between, _Stage(between)), arena.peak

    def _enter(self, run: Run, duty: Duty, copies: int) -> tuple[_Stage, int]:
        """A device copies in the inputs of all the blocks that it can run without a pause."""
        arena, masks = Arena(), {}
        mixed = run.start == 0 and self.context.release.mixed_inputs
        extras = [arena.take(self.hidden * copies) for _ in range(2 * mixed)]
        residual = arena.take(self.hidden * copies) if duty.runs else (ELSEWHERE, self.hidden)
        arena.take(self.tokens * F32)
        if duty.holds_cache:
            stop = run.start + 1 if duty.spill is not Spill.NOTHING else run.stop
            shapes = dict.fromkeys(self.sizes.same_shape[run.start : stop])
            for cells in dict.fromkeys(self._cells[shape] for shape in shapes if shape in self._cells):
                masks[cells] = arena.take(cells * self.tokens * mask_bytes(self.context) * copies)
        if mixed:
            arena.take(self.hidden)
        if copies > 1:  # They are never freed.
            return self._stage(arena, (0, 0), dict.fromkeys(masks, NO_TENSOR))
        arena.free(*extras)
        return self._stage(arena, residual, masks)

    def _step(self, before: _Between, block: int, duty: Duty) -> tuple[_Stage, int]:
        layer, masks = self.model.layers[block], dict(before.masks)
        trace = Trace(before.holes, before.top, duty, self.sizes.tensor_bytes[block])
        if not duty.runs:
            trace.free(*masks.values())
            masks.clear()
        graph = Block(trace, self.model, self.context, self.tokens, masks)
        residual = graph.feed_forward(layer, graph.mix(layer, before.residual))
        return self._stage(trace, residual, masks)

    def _finish(self, before: _Between, plan: Plan, device: int) -> int:
        """The last block goes on from its attention with only the tokens whose logits are wanted."""
        model, masks = self.model, dict(before.masks)
        layer, output = model.layers[-1], plan[-1]
        run = output if output.start < len(model.layers) else plan[-2]
        if device not in (run.device, run.spill_device, output.device, self.first_gpu):
            return 0
        weights = self.sizes.tensor_bytes[self.sizes.same_types[-1]]
        trace = Trace(before.holes, before.top, self._duty(run, device, self.tokens), weights)
        residual = trace.bring(before.residual)
        mixed = Block(trace, model, self.context, self.tokens, masks).mix(layer, NO_TENSOR)
        trace.free(*masks.values())
        kept = model.width * self.outputs * F32
        mixed = trace.op(kept, mixed)
        trace.free(trace.op(kept, residual))
        trace.duty = self._duty(run, device, self.outputs)
        residual = Block(trace, model, self.context, self.outputs, {}).feed_forward(layer, mixed)

        trace.duty = self._duty(Run(0, 0, output.device), device, self.outputs)
        trace.weights = {"output": self.weights.output.bytes}
        trace.here = trace.duty.runs
        residual = trace.bring(residual)
        trace.multiply("output", model.vocabulary * self.outputs * F32, residual)
        return trace.peak
