"""Finds the mildest changes that reach a goal."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import cache, partial, reduce

from memsim.advice.fixes.levers import Change, Ladder
from memsim.advice.tune.vllm import starts_up
from memsim.engines.placement import Verdict
from memsim.estimate import Estimate, estimate
from memsim.scenario import Scenario

Goal = Callable[[Estimate], bool]
Steps = list[Change | None]  # One rung of each ladder, or none.

_GRADES = {Verdict.WONT_LOAD: 0, Verdict.SSD_SPILL: 1, Verdict.CPU_OFFLOAD: 2, Verdict.KV_STARVED: 2, Verdict.TIGHT: 3}


def grade(verdict: Verdict) -> int:
    return _GRADES.get(verdict, 4)


def in_memory(answer: Estimate) -> bool:
    return grade(answer.placement.verdict) > grade(Verdict.SSD_SPILL)


class Search:
    """Tries changes on one scenario, each combination once."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.trial = cache(self._trial)

    def mildest(self, ladders: Sequence[Ladder], goal: Goal) -> Estimate | None:
        """Takes the ladders to their ends, in turn, until the goal is reached; then gives back all that it can."""

        def reaches(steps: Steps) -> bool:
            answer = self.trial(*filter(None, steps))
            return answer is not None and goal(answer)

        def reaches_with(steps: Steps, index: int, rung: Change | None) -> bool:
            return reaches([*steps[:index], rung, *steps[index + 1 :]])

        ladders = [ladder for ladder in ladders if ladder]
        ends: Steps = [ladder[-1] for ladder in ladders]
        steps = next((ends[:count] for count in range(1, len(ends) + 1) if reaches(ends[:count])), None)
        if steps is None:
            return None
        for index in reversed(range(len(steps))):
            rungs = [*[None] * (index < len(steps) - 1), *ladders[index]]
            steps[index] = rungs[bisect_left(rungs, True, hi=len(rungs) - 1, key=partial(reaches_with, steps, index))]
        return self.trial(*filter(None, steps))

    def _trial(self, *changes: Change) -> Estimate | None:
        """None if it won't load."""
        scenario = reduce(lambda each, change: change(each), changes, self.scenario)
        answer = estimate(scenario) if scenario.gguf or starts_up(scenario) else None
        return answer if answer and answer.speed else None
