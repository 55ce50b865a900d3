"""Compute buffers: on each device, the engine reserves what the graph of one full micro-batch needs there."""

from collections import defaultdict
from collections.abc import Callable

from memsim.engines.llamacpp.arena import ELSEWHERE
from memsim.engines.llamacpp.passes import Passed, Passes, Shapes
from memsim.engines.llamacpp.plan import Plan, Run, Spill
from memsim.engines.llamacpp.trace import Between, Duty
from memsim.layout import HOST

OFFLOAD_TOKENS = 32  # From here on, the first GPU computes with weights that live in RAM (ggml-cuda/ggml-cuda.cu).
PIPELINE_COPIES = 4  # Of every input, so that GPUs can work on different micro-batches (ggml-backend.cpp).
_Step = tuple[int, int]  # The stage that a pass leads to, and its highest byte.
_EMPTY = 0


class ComputeBuffers:
    """A stage is the number of a state of a buffer. Blocks repeat, so soon every pass from every stage is known."""

    def __init__(self, passes: Passes, gpus: tuple[int, ...]) -> None:
        self._passes, self._context, self._sizes = passes, passes.context, passes.sizes
        self._first_gpu = gpus[0] if gpus else HOST
        self._last_block = len(passes.model.layers) - 1
        self._casts_masks = self._context.flash_attention and not self._context.release.half_masks
        self._states = [Between((), 0, (ELSEWHERE, passes.hidden), ())]
        self._stages = {self._states[_EMPTY]: _EMPTY}
        self._steps: dict[tuple[object, ...], _Step] = {}
        self._block_steps: defaultdict[Duty, dict[tuple[int, int], _Step]] = defaultdict(dict)  # A shortcut to those.

    def size(self, plan: Plan, device: int, pipelined: bool) -> int:
        copies = PIPELINE_COPIES if pipelined else 1
        return self._on_host(plan, copies) if device == HOST else self._replay(plan, device, copies)

    def _on_host(self, plan: Plan, copies: int) -> int:
        """Every input starts in RAM, where the embeddings are looked up."""
        passes = self._passes
        caches = {each.window: each for each in passes.attending.values()}.values()
        masks = sum(each.mask_bytes(self._casts_masks) + each.index_bytes + each.cell_list_bytes for each in caches)
        inputs = masks * copies + passes.hidden * (2 + 2 * copies if self._context.release.mixed_inputs else 2)
        if self._homes(HOST, passes.tokens) and any(HOST in (run.device, run.spill_device) for run in plan):
            return max(inputs, self._replay(plan, HOST, 1) + passes.hidden)
        return inputs

    def _homes(self, device: int, tokens: int) -> tuple[int, ...]:
        """Where the weights live that a device computes with."""
        if device == (self._first_gpu if tokens >= OFFLOAD_TOKENS else HOST):
            return device, HOST
        return () if device == HOST else (device,)

    def _duty(self, plan: Plan, run: Run, device: int, homes: tuple[int, ...]) -> Duty:
        _, _, home, spill, spill_home = run
        runs, runs_spill = home in homes, spill_home in homes and spill is not Spill.NOTHING
        fetches, fetches_spill = runs and home != device, runs_spill and spill_home != device
        holds_cache = device == (home if self._context.kv_offload else HOST)
        casts_masks = self._casts_masks and plan[0].device in homes
        return Duty(runs, fetches, spill, runs_spill, fetches_spill, holds_cache, casts_masks)

    def _replay(self, plan: Plan, device: int, copies: int) -> int:
        passes, stage, peak = self._passes, _EMPTY, 0
        homes = self._homes(device, passes.tokens)
        for index, run in enumerate(plan):
            if (run.device not in homes and run.spill_device not in homes) or run.start > self._last_block:
                continue
            duty = self._duty(plan, run, device, homes)
            if duty.runs:
                stage, top = self._pass(stage, passes.enter, duty, self._unbroken(run, duty), run.start == 0, copies)
                peak = max(peak, top)
            elif not duty.runs_spill:
                continue
            hands_over = duty.fetches and run.stop <= self._last_block and plan[index + 1].device == device
            stage, top = self._blocks(stage, duty, run.start, min(run.stop - hands_over, self._last_block))
            peak = max(peak, top)
            if hands_over:  # From the last block in RAM to those that live here.
                upcoming = self._unbroken(plan[index + 1], self._duty(plan, plan[index + 1], device, homes))
                stage, top = self._pass(stage, passes.block, duty, self._sizes.same_types[run.stop - 1], upcoming)
                peak = max(peak, top)
        return max(peak, self._finish(stage, plan, device, homes))

    def _unbroken(self, run: Run, duty: Duty) -> Shapes:
        """The blocks that a device runs before it first pauses to fetch something."""
        if duty.fetches or not duty.holds_cache:
            return ()
        stop = run.stop if duty.spill is Spill.NOTHING else run.start + 1
        shapes = dict.fromkeys(self._sizes.same_shape[run.start : stop])
        return tuple([shape for shape in shapes if shape in self._passes.attending])

    def _lacking_inputs(self, stage: int, block: int) -> Shapes:
        attending = self._passes.attending.get(shape := self._sizes.same_shape[block])
        return (shape,) if attending and not attending.finds_inputs(self._states[stage]) else ()

    def _pass(self, stage: int, make: Callable[..., Passed], *how: object) -> _Step:
        if (step := self._steps.get((stage, how))) is None:
            state, top = make(self._states[stage], *how)
            if (reached := self._stages.setdefault(state, len(self._states))) == len(self._states):
                self._states.append(state)
            step = self._steps[stage, how] = reached, top
        return step

    def _blocks(self, stage: int, duty: Duty, start: int, stop: int) -> _Step:
        sizes, peak, steps = self._sizes, 0, self._block_steps[duty]
        alike = sizes.same_sequel if duty.fetches_spill else sizes.same_types if duty.fetches else sizes.same_shape
        pauses = duty.fetches_spill and duty.runs and duty.holds_cache
        for block in alike[start:stop]:
            if (step := steps.get((stage, block))) is None:
                upcoming = self._lacking_inputs(stage, block + 1) if pauses else ()
                step = steps[stage, block] = self._pass(
                    stage, self._passes.block, duty, sizes.same_types[block], upcoming
                )
            stage, top = step
            if top > peak:
                peak = top
        return stage, peak

    def _finish(self, stage: int, plan: Plan, device: int, homes: tuple[int, ...]) -> int:
        passes, output = self._passes, plan[-1]
        run = output if output.start <= self._last_block else plan[-2]
        if device not in (run.device, run.spill_device, output.device, self._first_gpu):
            return 0
        narrow = self._homes(device, passes.outputs)
        duties = (
            self._duty(plan, run, device, homes),
            self._duty(plan, run, device, narrow),
            self._duty(plan, Run(0, 0, output.device), device, narrow),
        )
        if not any(duty.runs or duty.runs_spill for duty in duties):
            return 0
        if (stage, duties) not in self._steps:
            self._steps[stage, duties] = stage, passes.finish(self._states[stage], *duties)
        return self._steps[stage, duties][1]
