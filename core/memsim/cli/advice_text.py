"""Advice as text: the answer first, then the table, then what to type."""

from collections.abc import Sequence

from memsim.advice.compare import describe_gpus, describe_ram, format_rate, format_wait
from memsim.advice.context import LongestContexts
from memsim.advice.fixes import Fix
from memsim.advice.fixes.effects import effect, explain_split
from memsim.advice.fixes.titles import settings_to_change
from memsim.advice.shortlist import Row, shortlist_context
from memsim.advice.sizing import Deployment, Targets, size, why_none
from memsim.advice.tables import deployment_table, shortlist_table
from memsim.cli.report import report
from memsim.cli.table import render
from memsim.estimate import Estimate
from memsim.scenario import Scenario
from memsim.units import format_tokens, plural


def fixes(now: Estimate, found: Sequence[Fix], longest: LongestContexts) -> str:
    state = [f"{now.placement.verdict}: {now.placement.reason}", explain_split(now)]
    if speed := now.speed:
        state.append(f"Now: {format_rate(speed.decode_tok_s)} a request, first token in {format_wait(speed.ttft_ms)}.")
    if longest.loads:
        resident = format_tokens(longest.on_gpu) if longest.on_gpu else "none"
        state.append(
            f"Longest context of a request: {resident} stays on the GPU, {format_tokens(longest.loads)} loads."
        )
    listed = [
        "\n   ".join(filter(None, (f"{number}. {fix.title} [{fix.cost}]", fix.effect, fix.how)))
        for number, fix in enumerate(found, start=1)
    ]
    nothing = "Nothing is worth changing." if now.speed else "No change of settings or hardware makes it load."
    last = f"To run the first:\n{found[0].estimate.placement.command}" if found else nothing
    too_big = longest.on_gpu is None and bool(now.scenario.machine.gpus) and not now.scenario.model.has_experts
    listed += ["`memsim shortlist` lists the models that suit this machine."] * too_big
    return _paragraphs("\n".join(filter(None, state)), "\n".join(listed), last)


def tuned(now: Estimate, best: Estimate) -> str:
    if best.speed is None:
        return _paragraphs("No settings make this load. `memsim advise` lists what would.", report(best))
    if not (changes := settings_to_change(now.scenario, best.scenario)):
        return _paragraphs("These settings are already the best.", report(best))
    return _paragraphs(f"Change: {changes}\nEffect: {effect(now, best)}", report(best))


def shortlisted(scenario: Scenario, rows: Sequence[Row], min_tok_s: float) -> str:
    fast = f" at {min_tok_s:g} tok/s or more" if min_tok_s else ""
    where = (
        f"{fast} with a context of {format_tokens(shortlist_context(scenario))} "
        f"on {describe_gpus(scenario.machine)}, {describe_ram(scenario.machine)}, under {scenario.engine.name}"
    )
    if not rows:
        return f"No model in the catalogue runs{where}. Ask for less speed or a shorter context."
    named = [("The biggest", rows[0])]
    whole = next((row for row in rows if not row.quality_warning), rows[0])
    named += [("The biggest in four bits or more", whole)] * (whole is not rows[0])
    answers = (
        f"{which}: {row.scenario.model.name} {row.scenario.quant}, {format_rate(row.decode_tok_s)}."
        for which, row in named
    )
    return _paragraphs(
        "\n".join([f"{plural(len(rows), 'model')} can run{where}.", *answers]),
        render(shortlist_table(rows), "text"),
        f"To run {whole.scenario.model.name}:\n{whole.estimate.placement.command}",
    )


def sized(
    scenario: Scenario, targets: Targets, found: Sequence[Deployment], others: Sequence[Deployment], price: float | None
) -> str:
    def listed(title: str, deployments: Sequence[Deployment]) -> str:
        return f"{title}\n{render(deployment_table(deployments, scenario, price), 'text')}" if deployments else ""

    alternatives = listed("In other formats, and on other GPUs:", others)
    if not found:
        return _paragraphs(why_none(scenario), alternatives)
    best, name = found[0], scenario.machine.gpus[0].name
    cautious = min(
        (each for each in found if each.gpus_with_margin), key=lambda each: each.gpus_with_margin or 0, default=None
    )
    margin = "If it runs at the slow end of the likely range, no number of them meets the targets."
    if cautious:
        margin = f"To meet the targets even at the slow end of the likely range, plan for {cautious.gpus_with_margin:,}"
        margin += f" ({cautious.shape_with_margin})."
    lines = [f"{best.gpus:,} × {name} ({best.shape}) for {plural(scenario.workload.concurrency, 'user')}.", margin]
    same_gpu = min((each for each in others if each.gpu == best.gpu), key=lambda each: each.gpus, default=best)
    lines += [f"In {same_gpu.format}, {same_gpu.gpus:,} will do ({same_gpu.shape})."] * (same_gpu.gpus < best.gpus)
    patient = size(scenario, Targets(targets.min_tok_s))[0]
    if targets.min_tok_s and patient.gpus < best.gpus and (speed := patient.replica.speed):
        wait = format_wait(speed.ttft_ms)
        lines.append(f"If the first token may take {wait}, {patient.gpus:,} will do ({patient.shape}).")
    if not scenario.workload.think_s and scenario.workload.concurrency > 1:
        lines.append("Every user has a request in flight at all times. If they pause to read, give --think-s.")
    return _paragraphs(
        "\n".join(lines),
        listed("For each size of replica:", found),
        alternatives,
        f"On each replica:\n{best.replica.estimate.placement.command}",
    )


def _paragraphs(*paragraphs: str) -> str:
    return "\n\n".join(filter(None, paragraphs))
