"""llama-server: from its options to a placement."""

from collections.abc import Mapping
from dataclasses import replace

from memsim.engines.llamacpp.command import DEFAULT_BATCH, launch_command
from memsim.engines.llamacpp.context import Context, state_bytes, window_of
from memsim.engines.llamacpp.devices import usable_gpus
from memsim.engines.llamacpp.fit import fit
from memsim.engines.llamacpp.host_caches import host_caches
from memsim.engines.llamacpp.load import Load, load_of
from memsim.engines.llamacpp.memory import allocate, projector_buffers
from memsim.engines.llamacpp.notes import memory_notes, model_notes, setting_notes
from memsim.engines.llamacpp.plan import Plan, split_layers, with_host_experts
from memsim.engines.llamacpp.refusals import refusal, release_refusal
from memsim.engines.llamacpp.releases import find_release
from memsim.engines.llamacpp.verdict import judge
from memsim.engines.placement import Kernels, Limits, Placement, Verdict
from memsim.engines.platform import default_backend, gpu_budgets, ram_budget
from memsim.layout import HOST, Layout
from memsim.models.quants import CACHE_BYTES
from memsim.scenario import LlamaServer, Machine, Scenario
from memsim.units import MIB

AUTOMATIC_SLOTS = 4  # They share one cache (tools/server/server.cpp).


def place_llama_server(scenario: Scenario, options: LlamaServer) -> Placement:
    machine, context = scenario.machine, _context(scenario, options)
    budgets = gpu_budgets(machine, context.backend)
    free = {gpu: budgets[gpu].free for gpu in usable_gpus(machine, context.backend)}
    given = dict(zip(free, options.tensor_split or (), strict=False))
    shares = {gpu: given.get(gpu, 0) for gpu in free} if any(given.values()) else None

    slices = None
    if options.split_mode == "tensor" and free:
        # The GPUs act as one, which the plan knows by the name of the first.
        slices = shares or dict.fromkeys(free, 1)
        first = next(gpu for gpu, share in slices.items() if share)
        load = load_of(scenario.model, scenario.weights, context, (first,))
        plan = _requested_plan(load, options, {first: 1})
    else:
        load = load_of(scenario.model, scenario.weights, context, tuple(free))
        plan = _requested_plan(load, options, shares or free)
        by_hand = options.n_gpu_layers is not None or options.n_cpu_moe or (shares and len(free) > 1)
        targets = _targets(machine, load, options, free)
        load, plan = fit(load, plan, targets, may_shorten=options.ctx_size is None, may_move=not by_hand)

    caches = host_caches(load, scenario.workload, options.cache_ram, options.ctx_checkpoints)
    allocation = allocate(
        machine, load, plan, mmap=options.mmap, projector=options.mmproj, caches=caches, slices=slices
    )
    layout = allocation.layout
    refused = release_refusal(options.version, scenario.model.architecture) or refusal(load, split_tensors=bool(slices))
    verdict, reason = (Verdict.WONT_LOAD, refused) if refused else judge(machine, load, plan, layout)
    return Placement(
        verdict=verdict,
        reason=reason,
        notes=(
            *model_notes(load),
            *setting_notes(machine, options, load, layout),
            *memory_notes(machine, layout, caches),
        ),
        settings=_settings(options, load.context, layout),
        layout=layout,
        kernels=kernels_of(load),
        limits=limits_of(load),
        command=launch_command(scenario, options, load.context),
        terms=allocation.terms,
    )


def kernels_of(load: Load) -> Kernels:
    context = load.context
    return Kernels(
        backend=context.backend if load.gpus else "cpu",
        release=(context.release.build,),
        flash_attention=context.flash_attention,
        key_bytes=CACHE_BYTES[context.key_type],
        value_bytes=CACHE_BYTES[context.value_type],
    )


def limits_of(load: Load) -> Limits:
    model, context = load.model, load.context
    streams, cells = context.streams, context.stream_cells
    # A slot keeps the start of its last prompt, unless a window or a recurrent state has already moved past it.
    forgets = any(
        state_bytes(layer) or (layer.attention and window_of(model, layer.attention) and not context.swa_full)
        for layer, _ in load.distinct_layers()
    )
    return Limits(
        slots=context.slots,
        request_tokens=min(cells, model.context_length),
        batch_tokens=min(max(DEFAULT_BATCH, context.ubatch_size), context.tokens),
        micro_batch_tokens=context.micro_batch,
        prefix_caching=not forgets,
        requests_held=lambda tokens: streams * cells / max(tokens, 1),
    )


def _context(scenario: Scenario, options: LlamaServer) -> Context:
    """The context before --fit has had its say."""
    context = Context(
        release=find_release(options.version),
        backend=(scenario.machine.gpus and options.backend) or default_backend(scenario.machine),
        tokens=options.ctx_size or scenario.model.context_length,
        slots=options.parallel or AUTOMATIC_SLOTS,
        unified=options.parallel is None if options.kv_unified is None else options.kv_unified,
        ubatch_size=options.ubatch_size,
        key_type=options.cache_type_k,
        value_type=options.cache_type_v,
        flash_attention=options.flash_attn != "off",
        kv_offload=options.kv_offload,
        swa_full=options.swa_full,
    )
    # The CPU has a kernel for any cache, and -ngl 1 offloads no block.
    if options.flash_attn == "auto" and not context.has_flash_kernel and options.n_gpu_layers not in (0, 1):
        context = replace(context, flash_attention=False)
    if not options.ctx_size and context.release.fits_per_slot and options.split_mode == "layer":
        context = replace(context, tokens=context.tokens * context.streams)
    return context


def _requested_plan(load: Load, options: LlamaServer, shares: Mapping[int, float]) -> Plan:
    def count(layers: int | str) -> int:
        return min(layers, load.layers) if isinstance(layers, int) else load.layers

    plan = split_layers(load.layers, count("all" if options.n_gpu_layers is None else options.n_gpu_layers), shares)
    return with_host_experts(plan, count(options.n_cpu_moe or 0))


def _targets(machine: Machine, load: Load, options: LlamaServer, free: dict[int, int]) -> dict[int, int]:
    """With a GPU, --fit never looks at RAM; without one, it takes all of the RAM to be free."""
    room = free or {HOST: ram_budget(machine).capacity}
    targets = {device: size - options.fit_target * MIB for device, size in room.items()}
    if options.mmproj and load.context.release.fits_projector:
        targets[next(iter(targets))] -= projector_buffers(load).total
    return targets


def _settings(options: LlamaServer, context: Context, layout: Layout) -> dict[str, object]:
    on_gpus = [home for home in layout.layers if home.device != HOST]
    return vars(options) | {
        "version": options.version or context.release.name,
        "ctx_size": context.cells,
        "parallel": context.slots,
        "kv_unified": context.unified,
        "n_gpu_layers": len(on_gpus),
        "n_cpu_moe": sum(home.experts_device == HOST or home.host_experts_share > 0 for home in on_gpus),
        "flash_attn": "on" if context.flash_attention else "off",
        "backend": context.backend,
    }
