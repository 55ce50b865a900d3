"""llama-server: GPU layers, experts in RAM, the tensor split and the micro-batch.

A packing on paper proposes, and the engine's own placement corrects it for what else each GPU holds.
"""

from collections.abc import Callable, Iterator

from memsim.advice.outcome import on_gpu
from memsim.advice.tune.options import batch_sizes, is_safe, margin_bytes
from memsim.advice.tune.packing import Packer, Packing
from memsim.engines import place
from memsim.engines.llamacpp.devices import usable_gpus
from memsim.estimate import Estimate
from memsim.hardware.gpus import Gpu
from memsim.scenario import Scenario
from memsim.speed import predict_speed

_MOST_CORRECTIONS = 6


def search(defaults: Estimate, quick: bool) -> Iterator[Estimate]:
    gpus = usable_gpus(defaults.scenario.machine, str(defaults.placement.settings["backend"]))
    if not gpus:
        return
    cards = [defaults.scenario.machine.gpus[gpu] for gpu in gpus]
    packers = [_packer(defaults, order) for order in _orders(cards, quick)]
    for size in batch_sizes(defaults.scenario, quick):
        scenario = defaults.scenario.with_engine(ubatch_size=size)
        for packer in packers:
            yield from _packed(scenario, packer, gpus, defaults)
        if len(gpus) > 1 and on_gpu(defaults.placement):
            # Even shares let the GPUs overlap their micro-batches.
            even = scenario.with_engine(n_gpu_layers="all")
            if is_safe(even, placement := place(even)):
                yield Estimate(even, placement, predict_speed(even, placement))


def _packed(scenario: Scenario, packer: Packer, gpus: tuple[int, ...], defaults: Estimate) -> Iterator[Estimate]:
    margin, memories = margin_bytes(scenario), [defaults.placement.layout.gpus[gpu] for gpu in gpus]
    rooms = [memory.capacity - memory.overhead - memory.compute - margin for memory in memories]
    tried: set[Packing] = set()
    for _ in range(_MOST_CORRECTIONS):
        if (packing := packer.pack(rooms)) in tried:
            return
        tried.add(packing)
        trial = _with_packing(scenario, packing)
        placement = place(trial)
        if safe := is_safe(trial, placement):
            yield Estimate(trial, placement, predict_speed(trial, placement))
        layout = placement.layout
        borrowed = layout.borrowed_ram or [0] * len(layout.gpus)
        spare = (layout.gpus[gpu].capacity - layout.gpus[gpu].used - borrowed[gpu] - margin for gpu in gpus)
        measured = list(map(sum, zip(packer.sizes(packing), spare, strict=True)))
        # Compute buffers come and go with the plan, so rooms that could grow again might never settle.
        rooms = measured if safe or len(tried) == 1 else list(map(min, rooms, measured))


def _with_packing(scenario: Scenario, packing: Packing) -> Scenario:
    offloaded = sum(packing.counts)
    return scenario.with_engine(
        n_gpu_layers="all" if offloaded > len(scenario.model.layers) else offloaded,
        n_cpu_moe=packing.cpu_moe if packing.cpu_moe and offloaded else None,
        tensor_split=packing.counts if len(packing.counts) > 1 and offloaded else None,
    )


def _packer(defaults: Estimate, slowest_first: tuple[int, ...]) -> Packer:
    scenario, layout = defaults.scenario, defaults.placement.layout
    stored = (*scenario.weights.layers, scenario.weights.output)
    cache = sum(memory.context for memory in layout.devices().values())
    shares = [*_cache_shares(scenario, defaults.placement.limits.request_tokens), 0]
    total = sum(shares) or 1
    return Packer(
        lean=[
            layer.bytes - layer.expert_bytes + cache * share // total
            for layer, share in zip(stored, shares, strict=True)
        ],
        experts=[layer.expert_bytes for layer in stored],
        slowest_first=slowest_first,
    )


def _orders(cards: list[Gpu], quick: bool) -> list[tuple[int, ...]]:
    """The GPUs to use, slowest first. A weak card can cost more than the RAM that it replaces."""

    def order(speed: Callable[[Gpu], tuple[float, float]]) -> tuple[int, ...]:
        return tuple(sorted(range(len(cards)), key=lambda index: (speed(cards[index]), -index)))

    orders = [order(lambda card: (card.bandwidth_gb_s, card.fp16_tflops))]
    orders += [] if quick else [order(lambda card: (card.fp16_tflops, card.bandwidth_gb_s))]
    without_weakest = [tuple(index for index in each if cards[index].id != cards[each[0]].id) for each in orders]
    return list(filter(None, dict.fromkeys((*orders, *without_weakest))))


def _cache_shares(scenario: Scenario, tokens: int) -> Iterator[int]:
    """Roughly how the cache is spread over the blocks."""
    for layer in scenario.model.layers:
        attention = layer.attention
        if attention is None or attention.borrows_cache:
            yield 0
        else:
            yield min(tokens, attention.window or tokens) * (attention.key_values + attention.value_values)
