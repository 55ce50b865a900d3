"""Compute buffers: on each device, the engine reserves what the graph of one full micro-batch needs there."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise

from memsim.engines.llamacpp.arena import ELSEWHERE
from memsim.engines.llamacpp.passes import Passed, Passes, Shapes
from memsim.engines.llamacpp.plan import Plan, Run, Spill
from memsim.engines.llamacpp.trace import Between, Duty
from memsim.layout import HOST

OFFLOAD_TOKENS = 32  # From here on, the first GPU computes with weights that live in RAM (ggml-cuda/ggml-cuda.cu).
PIPELINE_COPIES = 4  # Of every input, so that GPUs can work on different micro-batches (ggml-backend.cpp).


@dataclass(eq=False, slots=True)
class _Stage:
    """A state of a buffer, and where each pass from it has led. Blocks repeat, so soon every pass is known."""

    between: Between
    steps: dict[object, "_Step"] = field(default_factory=dict)


_Step = tuple[_Stage, int]  # Where a pass leads, and its highest byte.


class ComputeBuffers:
    def __init__(self, passes: Passes, gpus: tuple[int, ...]) -> None:
        self._passes, self._context, self._sizes = passes, passes.context, passes.sizes
        self._first_gpu = gpus[0] if gpus else HOST
        self._last_block = len(passes.model.layers) - 1
        self._casts_masks = self._context.flash_attention and not self._context.release.half_masks
        self._empty = _Stage(Between((), 0, (ELSEWHERE, passes.hidden), ()))
        self._stages: dict[Between, _Stage] = {}
        self._jobs: dict[Duty, int] = {}

    def size(self, plan: Plan, device: int, pipelined: bool) -> int:
        copies = PIPELINE_COPIES if pipelined else 1
        return self._on_host(plan, copies) if device == HOST else self._replay(plan, device, copies)

    def _on_host(self, plan: Plan, copies: int) -> int:
        """Every input starts in RAM, where the embeddings are looked up."""
        passes = self._passes
        caches = {each.window: each for each in passes.attending.values()}.values()
        masks = sum(each.mask_bytes(self._casts_masks) + each.index_bytes + each.cell_list_bytes for each in caches)
        inputs = masks * copies + passes.hidden * (2 + 2 * copies if self._context.release.mixed_inputs else 2)
        if self._worker(HOST, passes.tokens) == HOST and any(HOST in (run.device, run.spill_device) for run in plan):
            return max(inputs, self._replay(plan, HOST, 1) + passes.hidden)
        return inputs

    def _worker(self, home: int, tokens: int) -> int:
        """The device that computes with a weight."""
        return self._first_gpu if home == HOST and tokens >= OFFLOAD_TOKENS else home

    def _duty(self, plan: Plan, run: Run, device: int, tokens: int) -> Duty:
        runs = self._worker(run.device, tokens) == device
        runs_spill = run.spill is not Spill.NOTHING and self._worker(run.spill_device, tokens) == device
        fetches, fetches_spill = runs and run.device != device, runs_spill and run.spill_device != device
        holds_cache = device == (run.device if self._context.kv_offload else HOST)
        casts_masks = self._casts_masks and self._worker(plan[0].device, tokens) == device
        return Duty(runs, fetches, run.spill, runs_spill, fetches_spill, holds_cache, casts_masks)

    def _replay(self, plan: Plan, device: int, copies: int) -> int:
        passes, stage, peak = self._passes, self._empty, 0
        for run, following in pairwise((*plan, plan[-1])):
            if device not in (run.device, run.spill_device, self._first_gpu) or run.start > self._last_block:
                continue
            duty = self._duty(plan, run, device, passes.tokens)
            if duty.runs:
                stage, top = self._pass(stage, passes.enter, duty, self._unbroken(run, duty), run.start == 0, copies)
                peak = max(peak, top)
            elif not duty.runs_spill:
                continue
            hands_over = duty.fetches and following.device == device and run.stop <= self._last_block
            stage, top = self._blocks(stage, duty, run.start, min(run.stop - hands_over, self._last_block))
            peak = max(peak, top)
            if hands_over:  # From the last block in RAM to those that live here.
                upcoming = self._unbroken(following, self._duty(plan, following, device, passes.tokens))
                stage, top = self._pass(stage, passes.block, duty, self._sizes.same_types[run.stop - 1], upcoming)
                peak = max(peak, top)
        return max(peak, self._finish(stage, plan, device))

    def _unbroken(self, run: Run, duty: Duty) -> Shapes:
        """The blocks that a device runs before it first pauses to fetch something."""
        if duty.fetches or not duty.holds_cache:
            return ()
        stop = run.stop if duty.spill is Spill.NOTHING else run.start + 1
        return tuple(dict.fromkeys(self._sizes.same_shape[run.start : stop]))

    def _pass(self, stage: _Stage, make: Callable[..., Passed], *how: object) -> _Step:
        if (step := stage.steps.get(how)) is None:
            between, top = make(stage.between, *how)
            step = stage.steps[how] = self._stages.setdefault(between, _Stage(between)), top
        return step

    def _blocks(self, stage: _Stage, duty: Duty, start: int, stop: int) -> _Step:
        sizes, peak = self._sizes, 0
        alike = sizes.same_sequel if duty.fetches_spill else sizes.same_types if duty.fetches else sizes.same_shape
        pauses = duty.fetches_spill and duty.runs and duty.holds_cache
        job = self._jobs.setdefault(duty, len(self._jobs))  # A number is quicker to look up, block after block.
        for block in alike[start:stop]:
            if (step := stage.steps.get((block, job))) is None:
                upcoming = (sizes.same_shape[block + 1],) if pauses else ()
                step = stage.steps[block, job] = self._pass(stage, self._passes.block, duty, block, upcoming)
            stage, top = step
            if top > peak:
                peak = top
        return stage, peak

    def _finish(self, stage: _Stage, plan: Plan, device: int) -> int:
        passes, output = self._passes, plan[-1]
        run = output if output.start <= self._last_block else plan[-2]
        if device not in (run.device, run.spill_device, output.device, self._first_gpu):
            return 0
        duties = (
            self._duty(plan, run, device, passes.tokens),
            self._duty(plan, run, device, passes.outputs),
            self._duty(plan, Run(0, 0, output.device), device, passes.outputs),
        )
        if duties not in stage.steps:
            stage.steps[duties] = stage, passes.finish(stage.between, *duties)
        return stage.steps[duties][1]
