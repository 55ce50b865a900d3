"""From 0.30, Ollama starts llama-server with a fixed context and lets --fit place the layers (llm/llama_server.go)."""

from collections.abc import Sequence
from dataclasses import replace

from memsim.engines.llamacpp.choices import gives_up_flash
from memsim.engines.llamacpp.context import Context
from memsim.engines.llamacpp.fit import fit
from memsim.engines.llamacpp.host_caches import host_caches
from memsim.engines.llamacpp.load import Load, load_of
from memsim.engines.llamacpp.memory import allocate, projector_buffers
from memsim.engines.llamacpp.notes import model_notes
from memsim.engines.llamacpp.plan import Plan, Spill, split_layers
from memsim.engines.llamacpp.releases import find_release
from memsim.engines.ollama.cards import Card
from memsim.engines.ollama.request import CONTEXT_TIERS, Launch, Request
from memsim.engines.ollama.scheduler import choose_batch, choose_cards, rough_size, why_unmapped
from memsim.layout import HOST
from memsim.scenario import LlamaServer
from memsim.units import GIB, MIB, format_tokens, round_up

_DEFAULTS = LlamaServer()  # Of the flags that Ollama leaves out.
_PROJECTOR_HEADROOM = GIB


def launch_llama_server(request: Request) -> Launch:
    """Out of memory, Ollama tries once more with the next lower default context (server/sched.go)."""
    launch = _launch(request)
    lower = next((tokens for _, tokens in CONTEXT_TIERS if tokens < request.num_ctx), None)
    if not _out_of_memory(launch) or request.options.num_ctx or lower is None:
        return launch
    retry = _launch(replace(request, num_ctx=lower))
    first, second = format_tokens(request.num_ctx), format_tokens(lower)
    return replace(retry, notes=(f"A load with num_ctx {first} fails, so Ollama retries with {second}.", *retry.notes))


def _launch(request: Request) -> Launch:
    """The projector stays in RAM beside a model that is partly there by num_gpu, or if the GPUs lack room for it."""
    size, projector = rough_size(request), request.weights.vision_bytes
    cards = choose_cards(request, size)
    has_room = bool(cards) and all(card.free >= projector + _PROJECTOR_HEADROOM for card in cards)
    if projector and has_room and not request.partial_by_hand:
        launch = _start(request, cards, size, projector_on_gpu=True)
        if not _out_of_memory(launch):
            return launch
    return _start(request, cards, size, projector_on_gpu=False)


def _start(request: Request, cards: Sequence[Card], size: int, projector_on_gpu: bool) -> Launch:
    scenario, options = request.scenario, request.options
    context = Context(
        release=find_release(request.release.llama_cpp),
        backend=cards[0].library if cards else "cpu",
        tokens=request.tokens,
        slots=request.parallel,
        ubatch_size=options.num_batch or choose_batch(request, cards, size),
        key_type=options.kv_cache_type,
        value_type=options.kv_cache_type,
        flash_attention=options.flash_attention is not False,
    )
    free = {card.number: card.usable for card in cards}
    load, plan = _fit(request, context, free, projector_on_gpu)
    if options.flash_attention is None and gives_up_flash(load, plan):
        load, plan = _fit(request, context.without_auto_flash(), free, projector_on_gpu)

    unmapped = why_unmapped(request, cards, size)
    allocation = allocate(
        scenario.machine,
        load,
        plan,
        mmap=not unmapped,
        projector=True,
        projector_offload=projector_on_gpu,
        caches=host_caches(load, scenario.workload, _DEFAULTS.cache_ram, _DEFAULTS.ctx_checkpoints),
    )
    sizes = _logged_sizes(load, plan, mapped=not unmapped)
    notes = tuple(model_notes(load))
    return Launch(
        request, allocation, *sizes, context.micro_batch, unmapped, notes=notes, cache_ram_mib=_DEFAULTS.cache_ram
    )


def _fit(request: Request, context: Context, free: dict[int, int], projector_on_gpu: bool) -> tuple[Load, Plan]:
    load = load_of(request.scenario.model, request.weights, context, tuple(free))
    plan = split_layers(load.layers, load.layers if request.num_gpu is None else request.num_gpu, free)
    return fit(load, plan, _targets(load, free, projector_on_gpu), may_shorten=False, may_move=request.num_gpu is None)


def _targets(load: Load, free: dict[int, int], projector_on_gpu: bool) -> dict[int, int]:
    """LLAMA_ARG_FIT_TARGET holds for every GPU, and comes on top of what llama-server itself leaves a projector."""
    if not projector_on_gpu:
        return {gpu: room - _DEFAULTS.fit_target * MIB for gpu, room in free.items()}
    margin = round_up(load.weights.vision_bytes + _PROJECTOR_HEADROOM, MIB)
    targets = {gpu: room - margin for gpu, room in free.items()}
    targets[load.gpus[0]] -= projector_buffers(load).total * load.context.release.fits_projector
    return targets


def _logged_sizes(load: Load, plan: Plan, mapped: bool) -> tuple[int, int]:
    """Ollama adds up the buffers in the log. After a full offload it leaves out the host's."""
    vram = sum(load.buffers(plan, gpu).total for gpu in load.gpus)
    if all(run.device != HOST and run.spill is Spill.NOTHING for run in plan):
        return vram, vram
    # Mapped weights count for no more than the file, which holds a tied output layer once.
    second_copy = load.weights.tied_bytes if mapped and plan[-1].device != HOST else 0
    return vram + load.buffers(plan, HOST).total - second_copy, vram


def _out_of_memory(launch: Launch) -> bool:
    return any(device.used > device.capacity for device in (*launch.layout.gpus, launch.layout.ram))
