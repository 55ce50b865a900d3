"""Advice as text: the answer first, then the table, then what to type."""

from collections.abc import Sequence

from memsim.advice.compare import describe_gpus, describe_ram, format_rate, format_wait
from memsim.advice.conclusions import Conclusion, of_shortlist, of_sizing
from memsim.advice.context import LongestContexts
from memsim.advice.fixes import Fix, next_search, why_no_fix
from memsim.advice.fixes.effects import effect, explain_split
from memsim.advice.fixes.titles import settings_to_change
from memsim.advice.shortlist import Row, shortlist_context
from memsim.advice.sizing import Deployment, Targets
from memsim.advice.tables import deployment_table, shortlist_table
from memsim.cli.report import report
from memsim.cli.table import render
from memsim.estimate import Estimate
from memsim.scenario import Scenario
from memsim.units import format_tokens, plural

_FURTHER: dict[str | None, str] = {
    "shortlist": "`memsim shortlist` lists the models that suit this machine.",
    "size": "`memsim size` finds the fewest GPUs that serve these users.",
}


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
    last = f"To run the first:\n{found[0].estimate.placement.command}" if found else why_no_fix(now)
    further = _FURTHER.get(next_search(now, longest, bool(found)), "")
    return _paragraphs("\n".join(filter(None, state)), "\n".join(listed), last, further)


def tuned(now: Estimate, best: Estimate) -> str:
    if best.speed is None:
        return _paragraphs("No settings make this load. `memsim advise` lists what would.", report(best))
    if not (changes := settings_to_change(now.scenario, best.scenario)):
        return _paragraphs("These settings are already the best.", report(best))
    return _paragraphs(f"Change: {changes}\nEffect: {effect(now, best)}", report(best))


def shortlisted(scenario: Scenario, rows: Sequence[Row], min_tok_s: float) -> str:
    fast = f" at {min_tok_s:g} tok/s or more" if min_tok_s else ""
    count = (
        f"{plural(len(rows), 'model')} can run{fast} with a context of {format_tokens(shortlist_context(scenario))} "
        f"on {describe_gpus(scenario.machine)}, {describe_ram(scenario.machine)}, under {scenario.engine.name}."
    )
    return _paragraphs(
        _lines(of_shortlist(rows)),
        f"{count}\n{render(shortlist_table(rows), 'text')}" if rows else count,
        *(f"To run {row.scenario.model.name}:\n{row.estimate.placement.command}" for row in rows[:1]),
    )


def sized(
    scenario: Scenario, targets: Targets, found: Sequence[Deployment], others: Sequence[Deployment], price: float | None
) -> str:
    def listed(title: str, deployments: Sequence[Deployment]) -> str:
        return f"{title}\n{render(deployment_table(deployments, scenario, price), 'text')}" if deployments else ""

    return _paragraphs(
        _lines(of_sizing(scenario, targets, found, others)),
        "--think-s sets the pause, and --quant the format." if found else "",
        listed("For each size of replica:", found),
        listed("In other formats, and on other GPUs:", others),
        *(f"On each replica:\n{best.replica.estimate.placement.command}" for best in found[:1]),
    )


def _lines(conclusion: Conclusion) -> str:
    return "\n".join([f"{conclusion.headline}.", *conclusion.sentences])


def _paragraphs(*paragraphs: str) -> str:
    return "\n\n".join(filter(None, paragraphs))
