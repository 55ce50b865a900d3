"""The smallest changes with which a model loads: one at a time if that will do, else together."""

from memsim.advice.context import with_context_pinned
from memsim.advice.fixes import hardware, levers
from memsim.advice.fixes.levers import Ladder
from memsim.advice.fixes.search import Search, in_memory
from memsim.advice.outcome import on_gpu, throughput
from memsim.advice.quality import is_below_four_bits
from memsim.advice.tune import tune
from memsim.estimate import Estimate, estimate
from memsim.scenario import Scenario

_WORTH_TUNING = 1.05  # Times as fast as a single setting.


def ways_to_load(now: Estimate) -> list[Estimate]:
    scenario, search = now.scenario, Search(now.scenario)
    repairs, sacrifices = levers.repairs(scenario), _sacrifices(now)
    free = [answer for ladder in repairs if (answer := _loading(search, ladder))]
    tuned = tune(scenario, quick=True)
    if throughput(tuned) > _WORTH_TUNING * max(map(throughput, free), default=0):
        free.append(tuned)
    if any(_is_fast_and_whole(scenario, answer) for answer in free):
        return free

    # A setting that is refused stands in the way of every other change.
    needed = [] if free else repairs
    alone = (_loading(search, ladder) or _loading(search, *needed, ladder) for ladder in sacrifices if ladder)
    found = [*free, *filter(None, alone)]
    remedy = _loading(search, levers.vllm_remedy(scenario))
    if remedy and remedy.scenario.machine == scenario.machine and not found:
        found.append(remedy)
    if not any(map(in_memory, found)):
        found += filter(None, [_loading(search, *repairs, *sacrifices)])
    if all(answer.placement.limits.request_tokens < now.placement.limits.request_tokens for answer in found):
        precision = (levers.smaller_cache(scenario)[:1], levers.smaller_quant(scenario, usual_only=True))
        found += filter(None, [search.mildest([*needed, *precision], in_memory)])
    if scenario.engine.name != "llama-server" and not any(_is_fast_and_whole(scenario, each) for each in found):
        found += filter(None, [_on_llama_server(now)])

    purchases = (hardware.more_ram(now), hardware.bigger_gpu(scenario), hardware.more_gpus(scenario))
    bought = (_loading(search, ladder) or _loading(search, *repairs, ladder) for ladder in purchases if ladder)
    found += list(filter(None, bought)) or filter(None, [_cheapest_purchase(now, search) or remedy])
    return found or list(filter(None, [_on_llama_server(now, hardware.any_more_ram(scenario))]))


def _sacrifices(now: Estimate) -> list[Ladder]:
    quants = levers.smaller_quant(now.scenario, last_resort=True)
    return [levers.fewer_slots(now), levers.shorter_context(now), levers.smaller_cache(now.scenario), quants]


def _loading(search: Search, *ladders: Ladder) -> Estimate | None:
    return search.mildest(ladders, in_memory) or search.mildest(ladders, lambda answer: True)


def _cheapest_purchase(now: Estimate, search: Search) -> Estimate | None:
    """Where no purchase will do alone: as few GPUs as will do with a usual quant and a shorter context."""
    scenario = now.scenario
    savings = (levers.shorter_context(now), levers.smaller_quant(scenario, usual_only=True))
    ladders = (hardware.more_gpus(scenario), hardware.bigger_gpu(scenario))
    return next(filter(None, (_loading(search, *levers.repairs(scenario), *savings, each) for each in ladders)), None)


def _on_llama_server(now: Estimate, *purchases: Ladder) -> Estimate | None:
    """It runs on any hardware, and can spill to RAM and the SSD."""
    moved = estimate(levers.on_llama_server(now))
    if on_gpu(moved.placement):
        return moved
    # Running from RAM is slow, so the weights should be no bigger than is usual.
    usual = levers.smaller_quant(moved.scenario, usual_only=True)[-1:]
    pinned = with_context_pinned(moved.scenario, moved.placement)
    moved = estimate(usual[0](pinned) if usual else pinned)
    if in_memory(moved):
        return moved
    search = Search(moved.scenario)
    ladders = [*purchases, *levers.repairs(moved.scenario), *_sacrifices(moved)]
    return search.mildest(ladders, in_memory) or search.trial() or search.mildest(ladders, lambda answer: True)


def _is_fast_and_whole(asked: Scenario, answer: Estimate) -> bool:
    return on_gpu(answer.placement) and not is_below_four_bits(asked, answer.scenario)
