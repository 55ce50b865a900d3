"""What a shortlist or a deployment search comes to, in a few sentences. The window and the command line share them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memsim.advice.compare import format_rate, format_wait
from memsim.advice.context import chosen_context
from memsim.advice.quality import quality_lost, with_quant
from memsim.advice.shortlist import Row
from memsim.advice.sizing import Deployment, Targets, size, why_none
from memsim.models.quants import nearest_quant
from memsim.scenario import Scenario, Vllm
from memsim.units import format_bytes, format_tokens, plural

_READING_S = 30  # A pause in which a person reads a reply and types the next request.
_MUCH_FASTER, _NEARLY_AS_BIG = 2, 0.6


class Conclusion(NamedTuple):
    headline: str
    sentences: list[str]


def of_shortlist(rows: Sequence[Row]) -> Conclusion:
    """The biggest model, and those that someone might well prefer to it."""
    if not rows:
        return Conclusion("Nothing in the catalogue meets that", ["Try a lower speed or a shorter context."])
    first = rows[0]
    early, late = format_rate(first.decode_tok_s), format_rate(first.filled_tok_s)
    speeds = f"{early} even" if early == late else f"{early}, or {late}"
    sentences = [f"{format_bytes(first.weights_bytes)}, {first.verdict}: {speeds} with its context full."]
    sound = [row for row in rows if not row.quality_warning]
    if first.quality_warning:
        sentences.append(f"That quant has {first.quality_warning}.")
        sentences += [f"At four bits or more, the biggest is {_timed(row)}." for row in sound[:1]]
    near = (row for row in sound if row.scenario.model.params >= _NEARLY_AS_BIG * sound[0].scenario.model.params)
    if brisk := next((row for row in near if row.filled_tok_s >= _MUCH_FASTER * sound[0].filled_tok_s), None):
        sentences.append(f"A little smaller and much faster is {_timed(brisk)}.")
    return Conclusion(f"The biggest is {_named(first)}", sentences)


def of_sizing(
    scenario: Scenario, targets: Targets, found: Sequence[Deployment], others: Sequence[Deployment]
) -> Conclusion:
    """The fewest GPUs, what that assumes, and what would change it most."""
    if not found:
        advice = "Other formats or GPUs do." if others else "Ease a target, or pick a smaller model."
        return Conclusion(f"Not on {scenario.machine.gpus[0].name} as {scenario.quant}", [why_none(scenario), advice])
    best, workload = found[0], scenario.workload
    lean = min((best, *(each for each in others if each.gpu == best.gpu)), key=lambda each: each.gpus)
    lengths = f"{format_tokens(workload.prompt_tokens)} tokens in and {format_tokens(workload.output_tokens)} out"
    pace = f"a {workload.think_s:g} s pause" if workload.think_s else "no pause"
    sentences = [f"That is in {best.format}, with {lengths}, and {pace} between a user's requests.", _margin(found)]
    sentences += [*_savings(scenario, targets, best, lean), *_other_pause(scenario, targets, best, lean)]
    headline = f"{best.gpus:,} × {best.gpu.name} ({best.shape}) for {plural(workload.concurrency, 'user')}"
    return Conclusion(headline, sentences)


def _savings(scenario: Scenario, targets: Targets, best: Deployment, lean: Deployment) -> Iterator[str]:
    loss = quality_lost(best.replica.estimate, lean.replica.estimate)
    options = [(f"In {lean.format}" + f", with {loss}" * bool(loss), lean)]
    if scenario.gguf and best.gpus > 1:
        options += [(f"Under vLLM in {each.format}", each) for each in size(_on_vllm(scenario), targets)[:1]]
    if targets.min_tok_s and targets.max_ttft_ms:
        patient = size(scenario, Targets(targets.min_tok_s))[0]
        options.append((f"If the first token may take {format_wait(patient.speed.ttft_ms)}", patient))
    return (
        f"{condition}, {each.gpus:,} will do ({each.shape})." for condition, each in options if each.gpus < best.gpus
    )


def _other_pause(scenario: Scenario, targets: Targets, best: Deployment, lean: Deployment) -> Iterator[str]:
    """People pause and programs don't, which can change the answer several times over."""
    pause = 0 if scenario.workload.think_s else _READING_S
    workload = scenario.with_workload(think_s=pause).workload
    servers = [each.replica.scenario for each in ([best] if lean is best else [best, lean])]
    found = [each for server in servers for each in size(server.model_copy(update={"workload": workload}), targets)[:1]]
    if found and found[0].gpus != best.gpus:
        leaner = "".join(f", or {each.gpus:,} in {each.format}" for each in found if each.gpus < found[0].gpus)
        users = f"If users pause {pause} s to read" if pause else "With no pause"
        yield f"{users}, it takes {found[0].gpus:,}{leaner}."


def _on_vllm(scenario: Scenario) -> Scenario:
    moved = scenario.model_copy(update={"engine": Vllm.parse({"max_model_len": chosen_context(scenario.engine)})})
    return with_quant(moved, nearest_quant(scenario.model, scenario.quant, gguf=False))


def _margin(found: Sequence[Deployment]) -> str:
    safest = min(found, key=lambda each: each.gpus_with_margin or float("inf"))
    if not safest.gpus_with_margin:
        return "At the slow end of the likely range, no number of them meets the targets."
    if safest.gpus_with_margin == found[0].gpus:
        return f"{found[0].gpus:,} will do even at the slow end of the likely range."
    gpus = plural(safest.gpus_with_margin, "GPU")
    return f"At the slow end of the likely range, it takes {gpus} ({safest.shape_with_margin})."


def _named(row: Row) -> str:
    return f"{row.scenario.model.name}, as {row.scenario.quant}"


def _timed(row: Row) -> str:
    return f"{_named(row)} ({format_rate(row.decode_tok_s)})"
