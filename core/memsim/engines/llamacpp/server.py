"""llama-server: from its options to a placement."""

from memsim.engines.llamacpp.choices import choose_placement
from memsim.engines.llamacpp.command import DEFAULT_BATCH, launch_command
from memsim.engines.llamacpp.context import Context, state_bytes, window_of
from memsim.engines.llamacpp.host_caches import host_caches
from memsim.engines.llamacpp.load import Load
from memsim.engines.llamacpp.memory import allocate
from memsim.engines.llamacpp.notes import memory_notes, model_notes, setting_notes
from memsim.engines.llamacpp.refusals import refusal, release_refusal
from memsim.engines.llamacpp.verdict import judge
from memsim.engines.placement import Kernels, Limits, Placement, Verdict
from memsim.layout import HOST, Layout
from memsim.models.quants import CACHE_BYTES
from memsim.scenario import LlamaServer, Scenario
from memsim.units import MIB


def place_llama_server(scenario: Scenario, options: LlamaServer) -> Placement:
    machine = scenario.machine
    load, plan, slices = choose_placement(scenario, options)
    caches = host_caches(load, scenario.workload, options.cache_ram, options.ctx_checkpoints)
    allocation = allocate(
        machine, load, plan, mmap=options.mmap, projector=options.mmproj, caches=caches, slices=slices
    )
    layout = allocation.layout
    refused = release_refusal(options.version, scenario.model.architecture) or refusal(load, split_tensors=bool(slices))
    verdict, reason = (Verdict.WONT_LOAD, refused) if refused else judge(machine, load, plan, layout)
    return Placement(
        verdict=verdict,
        finding=reason,
        notes=(
            *model_notes(load),
            *setting_notes(machine, options, load, layout),
            *memory_notes(machine, layout, caches),
        ),
        settings=_settings(options, load.context, layout),
        layout=layout,
        kernels=kernels_of(load),
        limits=limits_of(load, options.cache_ram),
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


def limits_of(load: Load, cache_ram_mib: int) -> Limits:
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
        prompt_cache_bytes=cache_ram_mib * MIB,
    )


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
