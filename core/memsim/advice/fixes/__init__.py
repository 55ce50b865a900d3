"""What would help: the few changes that matter most, each tried before it is offered."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from memsim.advice.context import LongestContexts, is_cut, unpinned, with_context_pinned
from memsim.advice.fixes.effects import effect, explain_split
from memsim.advice.fixes.hardware import vram_bought
from memsim.advice.fixes.improving import improvements
from memsim.advice.fixes.loading import ways_to_load
from memsim.advice.fixes.search import grade, in_memory
from memsim.advice.fixes.titles import Cost, describe, settings_to_change
from memsim.advice.outcome import Outcome, throughput
from memsim.advice.quality import is_below_four_bits
from memsim.estimate import Estimate, estimate
from memsim.scenario import Scenario

__all__ = ["Cost", "Fix", "advise", "explain_split", "next_search", "why_no_fix"]

_MOST_FIXES, _MOST_PURCHASES = 6, 2
# How much of its gain a change is credited with.
_WORTH = {Cost.FREE: 1.0, Cost.CONTEXT: 0.7, Cost.QUALITY: 0.5, Cost.HARDWARE: 1.0}
# Added to the logarithm of the gain in speed.
_FREE_HEAD_START, _BETTER_VERDICT = 0.1, 0.25


@dataclass(frozen=True, slots=True)
class Fix:
    title: str
    cost: Cost
    effect: str  # One short phrase.
    how: str  # The engine's settings that change, by their real names, unless the title has them.
    outcome: Outcome

    @property
    def scenario(self) -> Scenario:
        return self.outcome.scenario

    @property
    def estimate(self) -> Estimate:
        return self.outcome.estimate


def advise(scenario: Scenario) -> list[Fix]:
    """Best first. Empty if nothing is worth changing."""
    now = estimate(scenario)
    start = Estimate(with_context_pinned(scenario, now.placement), now.placement, now.speed)
    found = list(improvements(start) if now.speed else ways_to_load(start))
    # Gains count from the present speed or, if there is none, from the slowest fair way to load.
    base = throughput(now) or min(map(throughput, list(filter(in_memory, found)) or found), default=0)
    described = (_Described(after, *describe(start, after)) for after in found)
    best_first = sorted(described, key=lambda each: _rank(now, each, base))
    fixes = []
    for after, title, cost in _few(now, best_first):
        answer = unpinned(scenario, after)
        how = settings_to_change(scenario, answer.scenario, said=title)
        fixes.append(Fix(title, cost, effect(now, answer), how, Outcome.of(answer)))
    return fixes


def why_no_fix(now: Estimate) -> str:
    if not now.speed:
        return "No change of settings or hardware makes it load."
    tried = "Other settings" if now.scenario.gguf else "Other replica sizes and batch limits"
    return f"Nothing is worth changing. {tried} gain little, and a smaller quant or cache too little for its loss."


def next_search(now: Estimate, longest: LongestContexts, has_fixes: bool) -> str | None:
    """Fixes keep the model and the users, so "shortlist" or "size" may have the better answer."""
    scenario = now.scenario
    if not has_fixes:
        return "size" if now.speed and not scenario.gguf and scenario.workload.concurrency > 1 else "shortlist"
    runs_well_from_ram = scenario.model.has_experts and in_memory(now)
    return "shortlist" if longest.on_gpu is None and not runs_well_from_ram else None


class _Described(NamedTuple):
    after: Estimate
    title: str
    cost: Cost


def _rank(now: Estimate, fix: _Described, base: float) -> tuple[float, ...]:
    """Lowest is best."""
    old, new = now.placement, fix.after.placement
    gain = math.log(throughput(fix.after) / base)
    gain += _BETTER_VERDICT * (grade(new.verdict) > grade(old.verdict))
    merit = gain * _WORTH[fix.cost] + _FREE_HEAD_START * (fix.cost is Cost.FREE)
    if now.speed is None:
        return not in_memory(fix.after), fix.after.scenario.engine.name != now.scenario.engine.name, -merit
    mends_cut = is_cut(now) and new.limits.request_tokens > old.limits.request_tokens
    return not mends_cut, -merit


def _comes_to_the_same(one: Estimate, other: Estimate) -> bool:
    """As "auto" does, and the value that it resolves to."""
    return one.speed == other.speed and one.placement.settings == other.placement.settings


def _few(now: Estimate, best_first: list[_Described]) -> list[_Described]:
    """Every free fix, the best of the rest, and a purchase. The SSD, crude quants and purchases are last resorts."""
    distinct: dict[str, _Described] = {}
    for fix in best_first:
        if not any(_comes_to_the_same(fix.after, kept.after) for kept in distinct.values()):
            distinct.setdefault(fix.title, fix)
    purchases = [fix for fix in distinct.values() if fix.cost is Cost.HARDWARE][:_MOST_PURCHASES]
    purchases.sort(key=lambda fix: vram_bought(now.scenario.machine, fix.after.scenario.machine))
    others = [fix for fix in distinct.values() if fix.cost is not Cost.HARDWARE]
    kept = {fix.title for fix in sorted(others, key=lambda fix: fix.cost is not Cost.FREE)[: _MOST_FIXES - 1]}

    def resort(fix: _Described) -> tuple[bool, bool]:
        return now.speed is None and not in_memory(fix.after), is_below_four_bits(now.scenario, fix.after.scenario)

    return [*sorted((fix for fix in others if fix.title in kept), key=resort), *purchases][:_MOST_FIXES]
