"""Ollama: flash attention, the batch, and more layers on the GPU than it dares by itself."""

from bisect import bisect_left
from collections.abc import Iterator

from memsim.advice.outcome import on_gpu, throughput
from memsim.advice.tune.options import batch_sizes, is_safe
from memsim.engines import place
from memsim.estimate import Estimate, estimate
from memsim.scenario import Scenario


def search(defaults: Estimate, quick: bool) -> Iterator[Estimate]:
    start = defaults
    if not defaults.placement.settings["flash_attention"]:
        flash = estimate(defaults.scenario.with_engine(flash_attention=True))
        # Flash attention also wakes a cache type that was being ignored.
        same_cache = flash.placement.kernels.key_bytes == defaults.placement.kernels.key_bytes
        if same_cache and throughput(flash) > throughput(defaults):
            start = flash
    if start.speed is None:
        start = max(start, estimate(start.scenario.with_engine(use_mmap=True)), key=throughput)
    own_size = start.placement.settings["num_batch"]
    others = [] if quick else [size for size in batch_sizes(start.scenario, quick) if size != own_size]
    for automatic in (start, *(estimate(start.scenario.with_engine(num_batch=size)) for size in others)):
        trials = [automatic]
        if automatic.scenario.machine.gpus and not on_gpu(automatic.placement):
            trials.append(estimate(_with_most_layers(automatic.scenario)))
        yield from (each for each in trials if is_safe(each.scenario, each.placement))


def _with_most_layers(scenario: Scenario) -> Scenario:
    def overflows(layers: int) -> bool:
        trial = scenario.with_engine(num_gpu=layers)
        return not is_safe(trial, place(trial))

    return scenario.with_engine(num_gpu=bisect_left(range(1, len(scenario.model.layers) + 2), True, key=overflows))
