"""For a model that loads: what takes it off the SSD, onto the GPU or out of the queue, or makes it faster."""

from collections.abc import Iterator

from memsim.advice.context import is_cut, with_context
from memsim.advice.fixes import hardware, levers
from memsim.advice.fixes.levers import Ladder
from memsim.advice.fixes.search import Goal, Search, grade, in_memory
from memsim.advice.outcome import is_roomier, on_gpu, queues, throughput
from memsim.advice.quality import is_below_four_bits
from memsim.advice.tune import tune
from memsim.engines.placement import Verdict
from memsim.estimate import Estimate

# Times as fast.
_WORTH_A_CLICK, _WORTH_A_LOSS, _WORTH_BUYING = 1.05, 1.15, 1.4
_WORTH_SWITCHING = 1.15  # Less is within the error of two engines' predictions.
_MOST_OF_THE_GAIN = 0.8


def improvements(now: Estimate) -> Iterator[Estimate]:
    scenario = now.scenario
    yield from _room_for_the_requests(now)
    yield from (answer for answer in _free(now) if _gain(now, answer) >= _WORTH_A_CLICK)

    # Layers that were placed by hand would not move into the room that a change makes.
    search = Search(scenario if on_gpu(now.placement) else levers.automatic_layers(scenario))
    baseline = max(now, search.trial() or now, key=throughput)
    yield from _compromises(baseline, search)
    if not on_gpu(baseline.placement) or (queues(now) and not scenario.gguf):
        for ladder in (hardware.more_ram(now), hardware.bigger_gpu(scenario), hardware.more_gpus(scenario)):
            if (answer := _reach(baseline, search, [ladder])) and _gain(baseline, answer) >= _WORTH_BUYING:
                yield answer


def _room_for_the_requests(now: Estimate) -> Iterator[Estimate]:
    if is_cut(now) and (tokens := levers.context_for(now.scenario)) > now.placement.limits.request_tokens:
        search = Search(with_context(now.scenario, tokens))
        yield from filter(None, [search.trial() or search.trial(levers.automatic_layers)])


def _free(now: Estimate) -> Iterator[Estimate]:
    tuned = tune(now.scenario, quick=True)
    with_more_slots = filter(None, map(Search(now.scenario).trial, levers.more_slots(now)))
    busiest = max((now, *with_more_slots), key=throughput)
    yield from (tuned, busiest)
    if now.scenario.engine.name == "ollama":
        switched = tune(levers.on_llama_server(busiest), quick=True)
        if _gain(busiest, switched) >= _WORTH_SWITCHING and _gain(tuned, switched) >= _WORTH_A_CLICK:
            yield switched


def _compromises(now: Estimate, search: Search) -> Iterator[Estimate]:
    """Only a goal is worth a quant of three bits, and only a goal that nothing else reaches is worth one of two."""
    scenario = search.scenario
    settings = [levers.fewer_slots(now), levers.shorter_context(now), levers.smaller_cache(scenario)[:1]]
    usual, reduced = levers.smaller_quant(scenario, usual_only=True), levers.smaller_quant(scenario)
    reached = []
    for for_goal, for_speed in zip([*settings, reduced], [*settings, usual], strict=True):
        if (answer := _reach(now, search, [for_goal])) and _is_no_setback(now, answer):
            reached.append(answer)
        elif answer := _for_speed(now, search, for_speed, mildest=for_speed is usual):
            yield answer
    yield from reached
    if all(is_below_four_bits(scenario, answer.scenario) for answer in reached):
        last_resort = [] if reached else levers.smaller_quant(scenario, last_resort=True)
        together = (_reach(now, search, [*settings, quants]) for quants in (usual, reduced, last_resort))
        if (answer := next(filter(None, together), None)) and _is_no_setback(now, answer):
            yield answer


def _reach(now: Estimate, search: Search, ladders: list[Ladder]) -> Estimate | None:
    return next(filter(None, (search.mildest(ladders, goal) for goal in _goals(now))), None)


def _for_speed(now: Estimate, search: Search, ladder: Ladder, mildest: bool) -> Estimate | None:
    """The first step that is worth its loss; or, unless `mildest`, the one that has most of what there is to gain."""
    if not ladder or (strongest := search.trial(ladder[-1])) is None:
        return None
    wanted = max(_WORTH_A_LOSS, 0 if mildest else 1 + _MOST_OF_THE_GAIN * (_gain(now, strongest) - 1))
    return search.mildest([ladder], lambda answer: _gain(now, answer) >= wanted)


def _goals(now: Estimate) -> Iterator[Goal]:
    """What there is to put right, the most pressing first."""
    if not in_memory(now):
        yield in_memory
    elif not on_gpu(now.placement):
        yield lambda answer: on_gpu(answer.placement)
    elif not now.scenario.gguf:
        if queues(now):
            yield lambda answer: not queues(answer)
        if now.placement.verdict is not Verdict.HEALTHY:
            yield lambda answer: grade(answer.placement.verdict) > grade(now.placement.verdict)
            yield lambda answer: is_roomier(now, answer)


def _is_no_setback(now: Estimate, after: Estimate) -> bool:
    """A roomier pool is worth having even if it is no faster."""
    return _gain(now, after) >= (_WORTH_A_CLICK if now.scenario.gguf else 0.99)


def _gain(now: Estimate, after: Estimate) -> float:
    return throughput(after) / throughput(now)
