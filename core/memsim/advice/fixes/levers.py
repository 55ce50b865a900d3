"""The changes that need no new hardware. A ladder lists ever stronger changes of one kind."""

from collections.abc import Callable, Sequence
from functools import partial

from memsim.advice.context import (
    SHORTEST_CHAT,
    chosen_context,
    needed_context,
    request_tokens,
    round_sizes,
    with_context,
    with_slots,
)
from memsim.advice.outcome import queues
from memsim.advice.quality import reduced_quants, usual_quants, with_quant
from memsim.advice.tune.options import with_defaults
from memsim.advice.tune.vllm import with_widest_split
from memsim.engines import place
from memsim.engines.vllm.launch import resolve
from memsim.engines.vllm.remedy import working_changes
from memsim.estimate import Estimate
from memsim.models.quants import CACHE_BYTES, nearest_quant
from memsim.scenario import LlamaServer, Ollama, Scenario, Vllm
from memsim.scenario.settings import MOST_TOKENS
from memsim.units import KIB, round_up

Change = Callable[[Scenario], Scenario]
Ladder = Sequence[Change]

_LAYER_OPTIONS: dict[str, dict[str, object]] = {
    "ollama": {"num_gpu": None},
    "llama-server": dict.fromkeys(("n_gpu_layers", "n_cpu_moe", "tensor_split")),
    "vllm": {"cpu_offload_gb": 0},
}
_MOST_SLOTS = 256


def setting(**options: object) -> Change:
    return lambda scenario: scenario.with_engine(**options)


def automatic_layers(scenario: Scenario) -> Scenario:
    return scenario.with_engine(**_LAYER_OPTIONS[scenario.engine.name])


def repairs(scenario: Scenario) -> list[Ladder]:
    """Ways back from settings that an engine refuses."""
    engine = scenario.engine
    own_format = partial(with_quant, quant=nearest_quant(scenario.model, scenario.quant, scenario.gguf))
    changes: list[Change] = [own_format, setting(version=None)]
    match engine:
        case LlamaServer():
            changes += [setting(mmap=True), setting(flash_attn="auto"), automatic_layers, with_defaults]
            changes += [setting(cache_type_k="f16", cache_type_v="f16"), setting(swa_full=False, mmproj=False)]
        case Ollama():
            changes += [automatic_layers, setting(num_batch=None), setting(kv_cache_type="f16")]
            changes += [setting(flash_attention=True), setting(use_mmap=True)]
        case Vllm():
            changes += [with_defaults, setting(kv_cache_dtype="auto")]
            changes += [with_widest_split] * (len(scenario.machine.gpus) > 1)
    return [[change] for change in changes if _differs(change(scenario), scenario)]


def vllm_remedy(scenario: Scenario) -> Ladder:
    """What the verdict's own sentence suggests."""
    if not isinstance(scenario.engine, Vllm) or not scenario.machine.gpus:
        return []
    if (changes := working_changes(resolve(scenario, scenario.engine))) is None:
        return []
    options = dict(changes)
    changed = with_quant(scenario, options.pop("quant", scenario.quant))
    if count := options.pop("gpus", None):
        changed = changed.with_machine(gpus=scenario.machine.gpus[:1] * count)
    return [lambda _: changed.with_engine(**options)]


def context_for(scenario: Scenario) -> int:
    return min(needed_context(scenario), scenario.model.context_length)


def shorter_context(now: Estimate) -> Ladder:
    """Never so short that it cuts the workload's requests, unless the model won't load."""
    scenario = now.scenario
    tokens = chosen_context(scenario.engine) or scenario.model.context_length
    shortest = context_for(scenario) if now.speed else SHORTEST_CHAT if tokens > SHORTEST_CHAT else KIB
    sizes = round_sizes(shortest, max(shortest, min(tokens, scenario.model.context_length)))
    return [partial(with_context, tokens=size) for size in reversed(sizes) if size < tokens]


def fewer_slots(now: Estimate) -> Ladder:
    """Each slot has a cache of its own, which is reserved whether or not a client uses it."""
    if not now.scenario.gguf or now.placement.settings.get("kv_unified"):
        return []
    slots, fewest = now.placement.limits.slots, now.scenario.workload.concurrency if now.speed else 1
    counts = {fewest, *(2**power for power in range(slots.bit_length()))}
    return [partial(with_slots, slots=count) for count in sorted(counts, reverse=True) if fewest <= count < slots]


def more_slots(now: Estimate) -> Ladder:
    wanted = min(now.scenario.workload.concurrency, _MOST_SLOTS)
    if not now.scenario.gguf or not queues(now):
        return []
    running = now.speed.most_running if now.speed else 1
    counts = [count for count in (*(2**power for power in range(1, 8) if 2**power < wanted), wanted) if count > running]
    if not now.placement.settings.get("kv_unified"):
        return [partial(with_slots, slots=count) for count in counts]
    # The slots share one cache, which may have to grow to hold a request for each.
    cells, each = int(str(now.placement.settings["ctx_size"])), round_up(request_tokens(now.scenario), KIB)
    sizes = {count: min(max(cells, count * each), MOST_TOKENS) for count in counts}
    return [setting(parallel=count, kv_unified=True, ctx_size=size) for count, size in sizes.items()]


def smaller_cache(scenario: Scenario) -> Ladder:
    match scenario.engine:
        case Vllm(kv_cache_dtype=dtype):
            return [] if dtype.startswith("fp8") else [setting(kv_cache_dtype="fp8")]
        case Ollama(kv_cache_type=kind):
            ignored = place(scenario.with_engine(kv_cache_type="q8_0")).settings["kv_cache_type"] != "q8_0"
            switch = {"flash_attention": True} if ignored else {}
            return [setting(kv_cache_type=each, **switch) for each in _cache_types_below("f16" if ignored else kind)]
        case LlamaServer(cache_type_k=kind, flash_attn=flash):
            flash = "on" if flash == "off" else flash
            return [setting(cache_type_k=to, cache_type_v=to, flash_attn=flash) for to in _cache_types_below(kind)]


def smaller_quant(scenario: Scenario, usual_only: bool = False, last_resort: bool = False) -> Ladder:
    model, gguf = scenario.model, scenario.gguf
    quants = usual_quants(model, gguf) + (() if usual_only else reduced_quants(model, gguf, last_resort))
    largest = 0.95 * scenario.weights.bytes
    smaller = [quant for quant in quants if with_quant(scenario, quant).weights.bytes < largest]
    return [partial(with_quant, quant=quant) for quant in smaller]


def on_llama_server(now: Estimate) -> Scenario:
    """The same question for llama-server: as many slots, as long a context, the same cache and vision tower."""
    scenario, placement = now.scenario, now.placement
    options: dict[str, object] = {"ctx_size": chosen_context(scenario.engine)}
    if isinstance(scenario.engine, Ollama):
        cache = placement.settings["kv_cache_type"]
        options = {"ctx_size": placement.limits.request_tokens, "cache_type_k": cache, "cache_type_v": cache}
        options["mmproj"] = bool(scenario.weights.vision_bytes)
    moved = scenario.model_copy(update={"engine": LlamaServer.parse(options)})
    moved = with_quant(moved, nearest_quant(scenario.model, scenario.quant, gguf=True))
    return with_slots(moved, placement.limits.slots) if isinstance(scenario.engine, Ollama) else moved


def _cache_types_below(kind: str) -> list[str]:
    return [each for each in ("q8_0", "q4_0") if CACHE_BYTES[each] < CACHE_BYTES[kind]]


def _differs(one: Scenario, other: Scenario) -> bool:
    return one.quant != other.quant or vars(one.engine) != vars(other.engine)
