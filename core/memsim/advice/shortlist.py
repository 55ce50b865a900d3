"""What runs here: one row for each model, in the best quant that is fast enough."""

from collections.abc import Iterator
from dataclasses import dataclass

from memsim.advice.context import chosen_context, filled, longest, needed_context, round_sizes, with_context
from memsim.advice.outcome import Outcome, on_gpu
from memsim.advice.quality import bits, quality_loss, reduced_quants, usual_quants, with_quant
from memsim.advice.tune.options import with_defaults
from memsim.engines.placement import Placement, Verdict
from memsim.estimate import Estimate, estimate
from memsim.models.catalogue import find_model, list_models
from memsim.scenario import Scenario
from memsim.speed import predict_speed
from memsim.units import GIB, MIB

_FEWEST_BYTES_A_PARAMETER = 1.5 / 8


@dataclass(frozen=True, slots=True)
class Row(Outcome):
    """The model and the quant are those of `scenario`."""

    longest_context: int  # A round size, at which the verdict is no worse.
    filled_tok_s: float  # Of each request, once its context is full.

    @property
    def quality_warning(self) -> str | None:
        return quality_loss(self.scenario.quant) if bits(self.scenario.quant) < 4 else None


def shortlist(scenario: Scenario, min_tok_s: float = 0, quant: str | None = None) -> Iterator[Row]:
    """Most parameters first, for the scenario's machine, engine, context and workload. Its model plays no part.

    A model is left out if it can't take the context, would be read from the SSD, or on a unified chip would take
    the memory that the system keeps from the GPU.
    """
    tokens = shortlist_context(scenario)
    base = with_context(with_defaults(scenario), tokens).model_copy(update={"weights_gib": None})
    for entry in sorted(list_models(), key=lambda entry: -entry.params):
        if entry.context_length < tokens or entry.params * _FEWEST_BYTES_A_PARAMETER > _memory(base):
            continue
        candidate = base.model_copy(update={"model": find_model(entry.id)})
        if answer := _first(candidate, [quant], min_tok_s) if quant else _best_quant(candidate, min_tok_s):
            yield _row(answer)


def shortlist_context(scenario: Scenario) -> int:
    """An automatic context would differ from model to model, so the workload decides."""
    return chosen_context(scenario.engine) or needed_context(scenario)


def _best_quant(scenario: Scenario, min_tok_s: float) -> Estimate | None:
    """More than four bits are worth having only while everything stays on the GPU."""
    *finer, usual = usual_quants(scenario.model, scenario.gguf)
    answer = _first(scenario, [usual], min_tok_s)
    if answer and not on_gpu(answer.placement):
        return answer
    resident = (quant for quant in finer if with_quant(scenario, quant).weights.bytes < _vram(scenario))
    if answer or not scenario.gguf:  # A GPU may lack vLLM's four-bit format and have another.
        return _first(scenario, list(resident), min_tok_s, resident=True) or answer
    reduced = reduced_quants(scenario.model, scenario.gguf)
    smallest = _first(scenario, list(reduced[-1:]), min_tok_s)
    return smallest and (_first(scenario, list(reduced[:-1]), min_tok_s) or smallest)


def _first(scenario: Scenario, quants: list[str], min_tok_s: float, resident: bool = False) -> Estimate | None:
    for quant in quants:
        trial = with_quant(scenario, quant)
        if trial.weights.bytes > _memory(trial):
            continue
        answer = estimate(trial)
        placed = on_gpu(answer.placement) if resident or trial.machine.unified else _in_memory(answer.placement)
        if placed and answer.speed and answer.speed.decode_tok_s >= min_tok_s:
            return answer
    return None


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
        filled_tok_s=predict_speed(filled(scenario, tokens), placement).decode_tok_s,
    )


def _in_memory(placement: Placement) -> bool:
    return placement.loads and placement.verdict is not Verdict.SSD_SPILL


def _vram(scenario: Scenario) -> float:
    machine = scenario.machine
    return machine.ram_gib * GIB if machine.unified else sum(gpu.memory_mib for gpu in machine.gpus) * MIB


def _memory(scenario: Scenario) -> float:
    spills = scenario.gguf and not scenario.machine.unified
    return _vram(scenario) + scenario.machine.ram_gib * GIB * spills
