"""What runs here: one row for each model, in the best quant that is fast enough."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from memsim.advice.context import chosen_context, filled, longest, needed_context, round_sizes, with_context
from memsim.advice.outcome import Outcome, on_gpu
from memsim.advice.quality import bits, quality_loss, reduced_quants, usual_quants, with_quant
from memsim.advice.tune.options import with_defaults
from memsim.engines.placement import Placement, Verdict
from memsim.estimate import Estimate, estimate
from memsim.models.catalogue import find_model, list_models
from memsim.scenario import Scenario
from memsim.speed import predict_speed
from memsim.speed.result import Speed
from memsim.units import GIB, MIB

_FEWEST_BYTES_A_PARAMETER = 1.5 / 8


@dataclass(frozen=True, slots=True)
class Row(Outcome):
    """The model and the quant are those of `scenario`."""

    longest_context: int  # A round size, at which the verdict is no worse.
    filled_tok_s: float  # Of each request, once its context is full.

    @property
    def quality_warning(self) -> str | None:
        return quality_loss(width) if (width := bits(self.scenario.quant)) < 4 else None


class _Pace(NamedTuple):
    tok_s: float
    when_full: bool
    surely: bool = False  # Even at the slow end of the likely range.

    def kept_by(self, answer: Estimate) -> bool:
        return self._reached(answer.speed) and (not self.when_full or self._reached(_when_full(answer)))

    def _reached(self, speed: Speed | None) -> bool:
        if speed is None:
            return False
        return (speed.ranges["decode_tok_s"][0] if self.surely else speed.decode_tok_s) >= self.tok_s


def shortlist(
    scenario: Scenario, min_tok_s: float = 0, quant: str | None = None, when_full: bool = False
) -> Iterator[Row]:
    """Most parameters first, for the scenario's machine, engine, context and workload. Its model plays no part.

    With `when_full`, the speed must last until the context is full. A model is left out if it can't take the context,
    would be read from the SSD, or on a unified chip would take the memory that the system keeps from the GPU.
    """
    tokens, wanted = shortlist_context(scenario), _Pace(min_tok_s, when_full)
    base = with_context(with_defaults(scenario), tokens).model_copy(update={"weights_gib": None})
    for entry in sorted(list_models(), key=lambda entry: -entry.params):
        if entry.context_length < tokens or entry.params * _FEWEST_BYTES_A_PARAMETER > _memory(base):
            continue
        candidate = base.model_copy(update={"model": find_model(entry.id)})
        if answer := _first(candidate, [quant], wanted) if quant else _best_quant(candidate, wanted):
            yield _row(answer)


def shortlist_context(scenario: Scenario) -> int:
    """An automatic context would differ from model to model, so the workload decides."""
    return chosen_context(scenario.engine) or needed_context(scenario)


def _best_quant(scenario: Scenario, wanted: _Pace) -> Estimate | None:
    """More than four bits are worth having only if everything stays on the GPU, with speed to spare."""
    *finer, usual = usual_quants(scenario.model, scenario.gguf)
    answer = _first(scenario, [usual], wanted)
    if answer and not on_gpu(answer.placement):
        return answer
    resident = (quant for quant in finer if with_quant(scenario, quant).weights.bytes < _vram(scenario))
    if answer or not scenario.gguf:  # A GPU may lack vLLM's four-bit format and have another.
        return _first(scenario, list(resident), wanted._replace(surely=bool(answer)), resident=True) or answer
    reduced = reduced_quants(scenario.model, scenario.gguf)
    smallest = _first(scenario, list(reduced[-1:]), wanted)
    return smallest and (_first(scenario, list(reduced[:-1]), wanted) or smallest)


def _first(scenario: Scenario, quants: list[str], wanted: _Pace, resident: bool = False) -> Estimate | None:
    for quant in quants:
        trial = with_quant(scenario, quant)
        if trial.weights.bytes > _memory(trial):
            continue
        answer = estimate(trial)
        placed = on_gpu(answer.placement) if resident or trial.machine.unified else _in_memory(answer.placement)
        if placed and wanted.kept_by(answer):
            return answer
    return None


def _when_full(answer: Estimate) -> Speed:
    return predict_speed(filled(answer.scenario, answer.placement.limits.request_tokens), answer.placement)


def _row(answer: Estimate) -> Row:
    scenario, placement = answer.scenario, answer.placement
    tokens = placement.limits.request_tokens
    sizes = round_sizes(tokens, scenario.model.context_length)[1:]
    return Row(
        scenario=scenario,
        verdict=placement.verdict,
        speed=answer.speed,
        context_tokens=tokens,
        weights_bytes=scenario.weights.bytes,
        longest_context=longest(scenario, sizes, on_gpu if on_gpu(placement) else _in_memory) or tokens,
        filled_tok_s=_when_full(answer).decode_tok_s,
    )


def _in_memory(placement: Placement) -> bool:
    return placement.loads and placement.verdict is not Verdict.SSD_SPILL


def _vram(scenario: Scenario) -> float:
    machine = scenario.machine
    return machine.ram_gib * GIB if machine.unified else sum(gpu.memory_mib for gpu in machine.gpus) * MIB


def _memory(scenario: Scenario) -> float:
    spills = scenario.gguf and not scenario.machine.unified
    return _vram(scenario) + scenario.machine.ram_gib * GIB * spills
