"""Finds the mildest changes that reach a goal: to load, to leave the SSD, to fit the GPU, or to stop queueing."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import cache, reduce

from memsim.advice.context import request_tokens, with_context
from memsim.advice.fixes import hardware, levers
from memsim.advice.fixes.levers import Change, Ladder
from memsim.advice.outcome import on_gpu, queues, throughput
from memsim.advice.quality import bits
from memsim.advice.tune import tune
from memsim.advice.tune.vllm import starts_up
from memsim.engines.placement import Verdict
from memsim.estimate import Estimate, estimate
from memsim.scenario import Scenario

Goal = Callable[[Estimate], bool]

_GRADES = {Verdict.WONT_LOAD: 0, Verdict.SSD_SPILL: 1, Verdict.CPU_OFFLOAD: 2, Verdict.KV_STARVED: 2, Verdict.TIGHT: 3}
_WORTH_A_CLICK, _WORTH_A_LOSS, _WORTH_BUYING = 1.05, 1.15, 1.4  # Times as fast.


def grade(verdict: Verdict) -> int:
    return _GRADES.get(verdict, 4)


def candidates(now: Estimate) -> Iterator[Estimate]:
    """Estimates that load and are better than this one, whose context must not be automatic."""
    return _to_load(now) if now.speed is None else _to_improve(now)


class _Search:
    """Tries changes on one scenario, each combination once."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.trial = cache(self._trial)

    def _trial(self, *changes: Change) -> Estimate | None:
        scenario = reduce(lambda each, change: change(each), changes, self.scenario)
        answer = estimate(scenario) if scenario.gguf or starts_up(scenario) else None
        return answer if answer and answer.speed else None

    def mildest(self, ladders: Sequence[Ladder], goal: Goal) -> Estimate | None:
        """Takes the ladders to their ends, in turn, until the goal is reached; then gives back all that it can."""

        def reaches(steps: Sequence[Change | None]) -> bool:
            answer = self.trial(*filter(None, steps))
            return answer is not None and goal(answer)

        ladders = [ladder for ladder in ladders if ladder]
        ends: list[Change | None] = [ladder[-1] for ladder in ladders]
        steps = next((ends[:count] for count in range(1, len(ends) + 1) if reaches(ends[:count])), None)
        if steps is None:
            return None
        for index in reversed(range(len(steps))):
            rungs = [*[None] * (index < len(steps) - 1), *ladders[index]]
            before, after = steps[:index], steps[index + 1 :]
            found = bisect_left(rungs, True, hi=len(rungs) - 1, key=lambda rung: reaches([*before, rung, *after]))
            steps[index] = rungs[found]
        return self.trial(*filter(None, steps))


def _to_load(now: Estimate) -> Iterator[Estimate]:
    scenario, search = now.scenario, _Search(now.scenario)

    def loading(*ladders: Ladder) -> Estimate | None:
        in_memory = search.mildest(ladders, lambda answer: grade(answer.placement.verdict) > 1)
        return in_memory or search.mildest(ladders, lambda answer: True)

    repairs = levers.repairs(scenario)
    smaller = [levers.fewer_slots(now), levers.shorter_context(now), levers.smaller_cache(scenario)]
    smaller.append(levers.smaller_quant(scenario, last_resort=True))
    purchases = [hardware.more_ram(now), hardware.bigger_gpu(scenario), hardware.more_gpus(scenario)]
    found = [answer for ladder in (*repairs, *smaller) if (answer := loading(ladder))]
    if (tuned := tune(scenario, quick=True)).speed:
        found.append(tuned)
    if not found:
        found += filter(None, [loading(*repairs, *smaller) if scenario.gguf else loading(levers.vllm_remedy(scenario))])
    if scenario.engine.name != "llama-server" and not any(map(_is_fast_and_whole, found)):
        found += filter(None, [loading([lambda each: levers.on_llama_server(now)])])
    found += filter(None, (loading(ladder) or loading(*repairs, ladder) for ladder in purchases if ladder))
    if not found:
        fresh = levers.on_llama_server(now)
        last_resort = [*levers.repairs(fresh), levers.shorter_context(now), hardware.more_ram(now, any_machine=True)]
        found += filter(None, [loading([lambda each: fresh], *last_resort)])
    yield from found


def _is_fast_and_whole(answer: Estimate) -> bool:
    return on_gpu(answer.placement) and bits(answer.scenario.quant) >= 4


def _to_improve(now: Estimate) -> Iterator[Estimate]:
    scenario, placement = now.scenario, now.placement
    needed = min(request_tokens(scenario), scenario.model.context_length)
    if needed > placement.limits.request_tokens:
        longer = _Search(with_context(scenario, levers.context_for(scenario)))
        yield from filter(None, [longer.trial() or longer.trial(levers.automatic_layers)])
    free = [tune(scenario, quick=True), *filter(None, map(_Search(scenario).trial, levers.more_slots(now)))]
    if scenario.engine.name == "ollama":
        free.append(tune(levers.on_llama_server(now), quick=True))
    yield from (answer for answer in free if _gain(now, answer) >= _WORTH_A_CLICK)

    # Layers that were placed by hand would not move into the room that a change makes.
    search = _Search(scenario if on_gpu(placement) else levers.automatic_layers(scenario))
    baseline = max(now, search.trial() or now, key=throughput)
    yield from _compromises(baseline, search)
    if not on_gpu(placement) or (queues(now) and not scenario.gguf):
        for ladder in (hardware.more_ram(now), hardware.bigger_gpu(scenario), hardware.more_gpus(scenario)):
            reached = (search.mildest([ladder], goal) for goal in _goals(baseline))
            if (answer := next(filter(None, reached), None)) and _gain(baseline, answer) >= _WORTH_BUYING:
                yield answer


def _compromises(now: Estimate, search: _Search) -> Iterator[Estimate]:
    scenario, goals = search.scenario, _goals(now)
    ladders = [levers.fewer_slots(now), levers.shorter_context(now), levers.smaller_cache(scenario)[:1]]
    usual = levers.smaller_quant(scenario, usual_only=True)
    reached_alone = False
    for ladder, for_speed in (*zip(ladders, ladders, strict=True), (levers.smaller_quant(scenario), usual)):
        answer = next(filter(None, (search.mildest([ladder], goal) for goal in goals)), None)
        if answer and _gain(now, answer) >= (_WORTH_A_CLICK if scenario.gguf else 0.99):
            reached_alone |= bits(answer.scenario.quant) >= min(4, bits(scenario.quant))
            yield answer
        elif answer := search.mildest([for_speed], lambda answer: _gain(now, answer) >= _WORTH_A_LOSS):
            yield answer
    if goals and not reached_alone:
        together = search.mildest([*ladders, usual], goals[0])
        yield from [together] if together and _gain(now, together) >= _WORTH_A_CLICK else []


def _goals(now: Estimate) -> list[Goal]:
    """The next thing to put right, if there is one."""
    verdict = now.placement.verdict
    if verdict is Verdict.SSD_SPILL:
        return [lambda answer: grade(answer.placement.verdict) > 1]
    if not on_gpu(now.placement):
        return [lambda answer: on_gpu(answer.placement)]
    if now.scenario.gguf:
        return []
    if queues(now):
        return [lambda answer: not queues(answer)]
    return [lambda answer: grade(answer.placement.verdict) > 2] * (verdict is Verdict.KV_STARVED)


def _gain(now: Estimate, after: Estimate) -> float:
    return throughput(after) / throughput(now)
