"""One device's view of the graph: what is computed there, or copied in (ggml/src/ggml-backend.cpp)."""

from collections.abc import Mapping
from typing import NamedTuple

from memsim.engines.llamacpp.arena import ELSEWHERE, NO_TENSOR, Arena, Span, Use
from memsim.engines.llamacpp.plan import Spill, spills
from memsim.models.weights import StoredTensor

Input = tuple[str, int]  # What it is, and the window of the cache that it belongs to, or 0.
RESIDUAL: Input = ("residual", 0)
_ACTIVATIONS = Use.ACTIVATIONS  # A member of an enum is slow to look up.


class Duty(NamedTuple):
    """What one device does for a block."""

    runs: bool  # It computes with the weights that are not spilled,
    fetches: bool  # and first copies each from RAM.
    spill: Spill
    runs_spill: bool
    fetches_spill: bool
    holds_cache: bool
    casts_masks: bool  # It makes the f16 masks of flash attention, for all the devices.


class Between(NamedTuple):
    """A device's buffer between two blocks."""

    holes: tuple[Span, ...]
    top: int
    residual: Span
    inputs: tuple[tuple[Input, Span], ...]


class Trace(Arena):
    """An operation with a weight runs where the duty says, and the operations after it follow it there."""

    __slots__ = ("awaited", "duty", "grows_with_context", "here", "inputs", "tensors")

    def __init__(self, before: Between, duty: Duty, tensors: Mapping[str, StoredTensor]) -> None:
        super().__init__(before.holes, before.top)
        self.duty, self.tensors, self.here = duty, tensors, duty.runs
        self.awaited = 0  # Bytes of a residual that is copied in with the inputs.
        self.inputs = dict(before.inputs)  # Masks and positions: copied in once, and kept for every block.
        self.grows_with_context = False  # Whether it has made an input, scores or a copy of the cache.

    def pause(self, residual: Span) -> Between:
        return Between(tuple(self.holes), self.top, residual, tuple(self.inputs.items()))

    def rows(self, weight: str) -> int:
        """The values that a matrix makes of one token; 0 if the block has no such matrix."""
        return self.tensors[weight].tensor.shape[1] if weight in self.tensors else 0

    def op(self, size: int, *spent: Span, use: Use = _ACTIVATIONS) -> Span:
        """A new tensor, made from inputs of which `spent` are not needed again. An activation ignores the context."""
        if self.here and size:
            result = self.take(size, use)
            if use is not _ACTIVATIONS:
                self.grows_with_context = True
        else:
            result = ELSEWHERE, size
        if spent:
            self.free(*spent)
        return result

    def multiply(self, weight: str, size: int, *spent: Span) -> Span:
        copy = self.turn_to(weight)
        return self.op(size, *spent) if copy is NO_TENSOR else self.op(size, copy, *spent)

    def turn_to(self, weight: str) -> Span:
        """Moves to the device that computes with a weight. Returns the copy that it needs, if any."""
        duty = self.duty
        spilled = duty.spill is not Spill.NOTHING and spills(duty.spill, weight)
        self.here, fetches = (duty.runs_spill, duty.fetches_spill) if spilled else (duty.runs, duty.fetches)
        return self.take(self.tensors[weight].bytes, Use.WEIGHT) if fetches and weight in self.tensors else NO_TENSOR

    def bring(self, tensor: Span) -> Span:
        """The tensor, moved to the device that is computing now."""
        if self.here:
            return self.op(tensor[1]) if tensor[0] == ELSEWHERE else tensor
        self.free(tensor)
        return ELSEWHERE, tensor[1]

    def need(self, name: Input, size: int) -> None:
        if self.here and name not in self.inputs:
            self.inputs[name] = self.op(size, use=Use.INPUTS)

    def drop_inputs(self) -> None:
        self.free(*self.inputs.values())
        self.inputs.clear()
