"""Ollama 0.24 packs the layers itself, for its own engine or for its llama.cpp runner (llm/server.go)."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from memsim.engines.llamacpp.context import Context
from memsim.engines.llamacpp.load import load_of
from memsim.engines.llamacpp.memory import allocate
from memsim.engines.llamacpp.plan import Plan, plan_of
from memsim.engines.llamacpp.releases import find_release
from memsim.engines.ollama import families
from memsim.engines.ollama.cards import Card, by_library
from memsim.engines.ollama.formulas import expected_caches, expected_graph
from memsim.engines.ollama.go_engine import go_load_of
from memsim.engines.ollama.mapping import Unmapped, unless_asked
from memsim.engines.ollama.packing import pack
from memsim.engines.ollama.request import DEFAULT_BATCH, Launch, Request
from memsim.engines.platform import ram_budget
from memsim.layout import HOST
from memsim.units import MIB, format_bytes

_RESERVE, _METAL_RESERVE = 457 * MIB, 512 * MIB  # Of each GPU (ml/device.go).
_GEMMA4_FLASH_CAPABILITY = 7.5


def launch_runner(request: Request) -> Launch:
    """Of the libraries, the one whose GPUs take the most layers."""
    family = families.family_of(request.scenario.model)
    start = _start_go_engine if family in families.GO_ENGINE else _start_llama_runner
    groups = by_library(sorted(request.cards, key=lambda card: -card.free)) or [[]]
    launch = min((start(request, cards) for cards in groups), key=_layers_in_ram)
    if family in families.TOO_NEW:
        refusal = f"Ollama {request.release.name} doesn't know the {family} architecture. Use a newer release."
        return replace(launch, refusal=refusal)
    return launch


def _start_go_engine(request: Request, cards: Sequence[Card]) -> Launch:
    """It tries a layout, measures the graphs, and packs again until nothing moves."""
    model, weights, machine = request.scenario.model, request.weights, request.scenario.machine
    asked = request.options.flash_attention
    flash = _can_flash(request) and (families.family_of(model) in families.FLASH_BY_DEFAULT if asked is None else asked)
    context = _context(request, cards, flash, may_quantise=flash)
    context = replace(context, unified=True, release=replace(context.release, logits_per_slot=True))

    graphs = {card.number: 0 for card in cards}
    gauge = go_load_of(model, weights, context, (0,))
    sizes = gauge.layer_sizes()
    while True:
        plan = _pack(request, cards, sizes, graphs)
        grown = {gpu: graph for gpu, graph in gauge.text_graphs(plan).items() if graph > graphs[gpu]}
        if not grown:
            break
        graphs |= grown

    load = go_load_of(model, weights, context, _gpus_of(plan))
    vram, in_ram = sum(load.buffers(plan, gpu).total for gpu in load.gpus), load.buffers(plan, HOST).total
    return Launch(
        request,
        allocate(machine, load, plan, mmap=False),
        size=vram + in_ram,
        size_vram=vram + in_ram if all(run.device != HOST for run in plan) else vram,
        batch_tokens=context.micro_batch,
        why_unmapped=Unmapped.GO_ENGINE,
        refusal=_lack_of_ram(request, in_ram),
    )


def _start_llama_runner(request: Request, cards: Sequence[Card]) -> Launch:
    """Nothing is measured: formulas decide the layers, and they are what `ollama ps` shows."""
    model, weights, machine = request.scenario.model, request.weights, request.scenario.machine
    asked = request.options.flash_attention
    forced_on = bool(asked) and _can_flash(request)
    # The runner takes the library's default, a full-size cache for sliding windows (llama/llama.go).
    context = replace(_context(request, cards, forced_on or asked is None, may_quantise=forced_on), swa_full=True)

    caches = expected_caches(model, context)
    sizes = [*(layer.bytes + cache for layer, cache in zip(weights.layers, caches, strict=True)), weights.output.bytes]
    graph = expected_graph(model, weights, context, sum(caches))
    margin = sizes[0]  # One block with its cache.
    plan = _pack(request, cards, sizes, {card.number: max(graph) + margin for card in cards})
    load = load_of(model, weights, context, _gpus_of(plan))

    in_ram = sum(sum(sizes[run.start : run.stop]) for run in plan if run.device == HOST)
    size = sum(sizes) + len(load.gpus) * (graph.partial if in_ram else graph.full)
    unmapped, refusal = _why_unmapped(request, context.backend, size), _lack_of_ram(request, in_ram)
    allocation = allocate(machine, load, plan, mmap=not (unmapped or refusal), projector=True)
    return Launch(request, allocation, size, size - in_ram, context.micro_batch * context.slots, unmapped, refusal)


def _context(request: Request, cards: Sequence[Card], flash: bool, may_quantise: bool) -> Context:
    cache_type = request.options.kv_cache_type if may_quantise else "f16"
    return Context(
        release=find_release(request.release.llama_cpp),
        backend=cards[0].library if cards else "cpu",
        tokens=request.tokens,
        slots=request.parallel,
        ubatch_size=min(request.options.num_batch or DEFAULT_BATCH, request.num_ctx),
        key_type=cache_type,
        value_type=cache_type,
        flash_attention=flash,
    )


def _can_flash(request: Request) -> bool:
    """fs/ggml/ggml.go: SupportsFlashAttention."""
    model, gpus = request.scenario.model, request.scenario.machine.gpus
    too_old = (0 < gpus[card.number].capability < _GEMMA4_FLASH_CAPABILITY for card in request.cards)
    if model.architecture in families.NEVER_FLASH or (model.architecture == "gemma4" and any(too_old)):
        return False
    return all(each.key_dim == each.value_dim for layer in model.layers if (each := layer.attention))


def _pack(request: Request, cards: Sequence[Card], sizes: Sequence[int], held_back: Mapping[int, int]) -> Plan:
    def space(card: Card) -> int:
        reserve = _METAL_RESERVE if card.library == "metal" else _RESERVE
        # Where the reserve doesn't cover the runner's own context, Ollama backs off until the layout can be allocated.
        return max(min(card.free - reserve, card.usable) - held_back[card.number], 0)

    positions = pack(sizes, [space(card) for card in cards], request.num_gpu)
    return plan_of(HOST if position is None else cards[position].number for position in positions)


def _why_unmapped(request: Request, library: str, size: int) -> Unmapped | None:
    """For the llama.cpp runner."""
    machine = request.scenario.machine
    if library == "metal" and request.partial_by_hand:
        return Unmapped.METAL_NUM_GPU
    short_of_ram = machine.system == "linux" and size > ram_budget(machine).free
    default = Unmapped.VULKAN if library == "vulkan" else Unmapped.SHORT_OF_RAM if short_of_ram else None
    return unless_asked(request.options.use_mmap, machine.system, library, default)


def _lack_of_ram(request: Request, needed: int) -> str | None:
    """verifyLayout. Mapping doesn't help. Free swap would; we take there to be none."""
    machine = request.scenario.machine
    if machine.system == "macos" or needed <= (free := ram_budget(machine).free):
        return None
    return (
        f"Ollama {request.release.name} refuses a model that needs more system memory ({format_bytes(needed)}) "
        f"than is available ({format_bytes(free)}), mapped or not. "
        "Choose a smaller quant, lower num_ctx, add RAM or swap, or use a newer release with use_mmap true."
    )


def _gpus_of(plan: Plan) -> tuple[int, ...]:
    return tuple(run.device for run in plan if run.device != HOST)


def _layers_in_ram(launch: Launch) -> int:
    return sum(run.stop - run.start for run in launch.plan if run.device == HOST)
