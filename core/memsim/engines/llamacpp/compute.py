"""Compute buffers: on each device, the engine reserves what the graph of one full micro-batch needs there."""

from collections.abc import Callable
from dataclasses import dataclass, field

from memsim.engines.llamacpp.arena import ELSEWHERE, NO_TENSOR, Use
from memsim.engines.llamacpp.attention import Attending
from memsim.engines.llamacpp.context import F32, Context, attended_cells, window_of
from memsim.engines.llamacpp.graph import Block
from memsim.engines.llamacpp.plan import Plan, Run, Spill
from memsim.engines.llamacpp.sizes import sizes_of
from memsim.engines.llamacpp.trace import Between, Duty, Trace
from memsim.layout import HOST
from memsim.models.model import Attention, Model
from memsim.models.weights import Weights
from memsim.units import round_up

OFFLOAD_TOKENS = 32  # From here on, the first GPU computes with weights that live in RAM (ggml-cuda/ggml-cuda.cu).
PIPELINE_COPIES = 4  # Of every input, so that GPUs can work on different micro-batches (ggml-backend.cpp).


@dataclass(eq=False, slots=True)
class _Stage:
    """A state of a buffer, and where each step from it has led. Blocks repeat, so soon every step is known."""

    between: Between
    steps: dict[object, tuple["_Stage", int]] = field(default_factory=dict)


class ComputeBuffers:
    def __init__(
        self, model: Model, weights: Weights, context: Context, first_gpu: int, trace: Callable[..., Trace] = Trace
    ) -> None:
        self._trace = trace
        self.model, self.weights, self.context, self.first_gpu = model, weights, context, first_gpu
        self.sizes = sizes_of(model, weights)
        self.tokens = round_up(context.micro_batch, context.slots)
        self.outputs = context.slots if context.release.logits_per_slot else self.tokens
        self.hidden = model.width * self.tokens * F32
        self.casts_masks = context.flash_attention and not context.release.half_masks
        self.attending = {
            shape: self._attend(each) for shape in self.sizes.shapes if (each := model.layers[shape].attention)
        }
        self._empty = _Stage(Between((), 0, (ELSEWHERE, self.hidden), ()))
        self._stages: dict[Between, _Stage] = {}
        self._jobs: dict[Duty, int] = {}

    def size(self, plan: Plan, device: int, pipelined: bool) -> int:
        copies = PIPELINE_COPIES if pipelined else 1
        return self._on_host(plan, copies) if device == HOST else self._replay(plan, device, copies)

    def _attend(self, attention: Attention) -> Attending:
        cells, window = attended_cells(self.model, attention, self.context), window_of(self.model, attention)
        return Attending(attention, self.context, cells, window or 0, self.tokens, self.sizes.has_windows)

    def _on_host(self, plan: Plan, copies: int) -> int:
        """Every input starts in RAM, where the embeddings are looked up."""
        caches = {each.window: each for each in self.attending.values()}.values()
        masks = sum(each.mask_bytes(self.casts_masks) + each.index_bytes for each in caches) * copies
        embeddings = self.hidden * (2 + 2 * copies if self.context.release.mixed_inputs else 2)
        if self._worker(HOST, self.tokens) == HOST and any(HOST in (run.device, run.spill_device) for run in plan):
            return max(masks + embeddings, self._replay(plan, HOST, 1) + self.hidden)
        return masks + embeddings

    def _worker(self, home: int, tokens: int) -> int:
        """The device that computes with a weight."""
        return self.first_gpu if home == HOST and tokens >= OFFLOAD_TOKENS else home

    def _duty(self, plan: Plan, run: Run, device: int, tokens: int) -> Duty:
        runs = self._worker(run.device, tokens) == device
        runs_spill = run.spill is not Spill.NOTHING and self._worker(run.spill_device, tokens) == device
        fetches, fetches_spill = runs and run.device != device, runs_spill and run.spill_device != device
        holds_cache = device == (run.device if self.context.kv_offload else HOST)
        casts_masks = self.casts_masks and self._worker(plan[0].device, tokens) == device
        return Duty(runs, fetches, run.spill, runs_spill, fetches_spill, holds_cache, casts_masks)

    def _replay(self, plan: Plan, device: int, copies: int) -> int:
        sizes, last_block = self.sizes, len(self.model.layers) - 1
        stage, peak = self._empty, 0
        for run in plan:
            if device not in (run.device, run.spill_device, self.first_gpu) or run.start > last_block:
                continue
            duty = self._duty(plan, run, device, self.tokens)
            if not (duty.runs or duty.runs_spill):
                continue
            job = self._jobs.setdefault(duty, len(self._jobs))
            if duty.runs:
                stage, top = self._enter(stage, run, duty, copies)
                peak = max(peak, top)
            alike = sizes.same_sequel if duty.fetches_spill else sizes.same_types if duty.fetches else sizes.same_shape
            for block in alike[run.start : min(run.stop, last_block)]:
                if (step := stage.steps.get((block, job))) is None:
                    step = stage.steps[block, job] = self._step(stage.between, block, duty)
                stage, top = step
                if top > peak:
                    peak = top
        return max(peak, self._finish(stage, plan, device))

    def _reach(self, trace: Trace, residual: tuple[int, int]) -> tuple[_Stage, int]:
        between = trace.pause(residual)
        return self._stages.setdefault(between, _Stage(between)), trace.peak

    def _enter(self, stage: _Stage, run: Run, duty: Duty, copies: int) -> tuple[_Stage, int]:
        """A device first copies in the inputs of all the blocks that it can run without a pause."""
        unbroken = 0 if duty.fetches or not duty.holds_cache else 1 if duty.spill is not Spill.NOTHING else run.stop
        shapes = tuple(dict.fromkeys(self.sizes.same_shape[run.start : run.stop][:unbroken]))
        key = shapes, run.start == 0, duty, copies
        if key not in stage.steps:
            trace, residual = self._trace(stage.between, duty, {}), stage.between.residual
            # The embeddings' other way in; further on, the residual's norm, which the GPU before has made.
            others = 2 * self.context.release.mixed_inputs if run.start == 0 else int(copies > 1)
            extras = [trace.take(self.hidden * copies, Use.INPUTS) for _ in range(others)]
            if residual[0] == ELSEWHERE and (duty.holds_cache or run.start == 0 or duty.fetches):
                residual = trace.take(self.hidden * copies, Use.INPUTS)
            for shape in shapes:
                if shape in self.attending:
                    self.attending[shape].copy_inputs(trace, copies)
            if run.start == 0 and others:
                trace.take(self.hidden)
            if copies > 1:  # None of the copies is ever freed.
                residual, trace.inputs = (0, 0), dict.fromkeys(trace.inputs, NO_TENSOR)
            else:
                trace.free(*extras)
            stage.steps[key] = self._reach(trace, residual)
        return stage.steps[key]

    def _step(self, before: Between, index: int, duty: Duty) -> tuple[_Stage, int]:
        trace = self._trace(before, duty, self.sizes.tensors[index])
        if not duty.runs:
            trace.drop_inputs()
        block = Block(trace, self.model.layers[index], self.model.width, self.tokens)
        mixed = block.mix(before.residual, self.attending.get(self.sizes.same_shape[index]), self.context.slots)
        # Experts are the last weights that such a block fetches, and the next block's inputs come in with them.
        pauses = duty.fetches_spill and duty.runs and duty.holds_cache
        upcoming = self.attending.get(self.sizes.same_shape[index + 1]) if pauses else None
        return self._reach(trace, block.feed_forward(mixed, upcoming))

    def _finish(self, stage: _Stage, plan: Plan, device: int) -> int:
        """After the last block's attention, the graph goes on with only the tokens whose logits are wanted."""
        model, output = self.model, plan[-1]
        run = output if output.start < len(model.layers) else plan[-2]
        if device not in (run.device, run.spill_device, output.device, self.first_gpu):
            return 0
        whole, narrow = self._duty(plan, run, device, self.tokens), self._duty(plan, run, device, self.outputs)
        logits = self._duty(plan, Run(0, 0, output.device), device, self.outputs)
        if (whole, narrow, logits) not in stage.steps:
            trace = self._trace(stage.between, whole, self.sizes.tensors[-1])
            residual, kept = trace.bring(stage.between.residual), model.width * self.outputs * F32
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
            stage.steps[whole, narrow, logits] = stage, trace.peak
        return stage.steps[whole, narrow, logits][1]
