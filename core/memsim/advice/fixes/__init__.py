"""What would help: the few changes that matter most, each tried before it is offered."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from memsim.advice.context import with_context_pinned
from memsim.advice.fixes.search import candidates, grade
from memsim.advice.fixes.wording import Cost, describe, effect, explain_split, settings_to_change
from memsim.advice.outcome import Outcome, throughput
from memsim.advice.quality import bits
from memsim.estimate import Estimate, estimate
from memsim.scenario import Scenario

__all__ = ["Cost", "Fix", "advise", "explain_split"]

_MOST_FIXES, _MOST_PURCHASES = 5, 2
# How much of its gain a change is credited with. Hardware always comes last.
_WORTH = {Cost.FREE: 1.0, Cost.CONTEXT: 0.7, Cost.QUALITY: 0.5, Cost.HARDWARE: 1.0}
_WORTH_BELOW_FOUR_BITS = 0.4
_FREE_HEAD_START = 0.1


@dataclass(frozen=True, slots=True)
class Fix:
    title: str
    cost: Cost
    effect: str  # One short phrase.
    how: str  # The engine's settings that change, by their real names; empty if none do.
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
    by_title = {fix.title: fix for fix in sorted(_fixes(now, start), key=lambda fix: _rank(now, fix), reverse=True)}
    fixes = sorted(by_title.values(), key=lambda fix: _rank(now, fix))
    purchases = [fix for fix in fixes if fix.cost is Cost.HARDWARE][:_MOST_PURCHASES]
    others = [fix for fix in fixes if fix.cost is not Cost.HARDWARE][: _MOST_FIXES - bool(purchases)]
    return [*others, *purchases][:_MOST_FIXES]


def _fixes(now: Estimate, start: Estimate) -> Iterator[Fix]:
    for after in candidates(start):
        title, cost = describe(start, after)
        yield Fix(title, cost, effect(now, after), settings_to_change(now.scenario, after.scenario), Outcome.of(after))


def _rank(now: Estimate, fix: Fix) -> tuple[float, ...]:
    after = fix.outcome
    assert after.speed is not None
    crude = bits(after.scenario.quant) < min(4, bits(now.scenario.quant))
    if now.speed is None:
        switches = after.scenario.engine.name != now.scenario.engine.name
        return grade(after.verdict) < 2, switches, crude, list(Cost).index(fix.cost), -after.speed.total_tok_s
    gain = (
        math.log(after.speed.total_tok_s / throughput(now)) + (grade(after.verdict) > grade(now.placement.verdict)) / 4
    )
    worth = _WORTH[fix.cost] * (_WORTH_BELOW_FOUR_BITS if crude else 1)
    mends_cut = after.context_tokens > now.placement.limits.request_tokens
    return not mends_cut, -gain * worth - _FREE_HEAD_START * (fix.cost is Cost.FREE)
