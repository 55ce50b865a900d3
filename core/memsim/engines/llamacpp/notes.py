"""What a user should know beside the verdict: choices that the engine made, traps, and every guess."""

from collections.abc import Iterator

from memsim.engines.llamacpp.devices import BACKEND_NAMES, MOST_GPUS, driven_gpus
from memsim.engines.llamacpp.host_caches import HostCaches
from memsim.engines.llamacpp.load import Load
from memsim.layout import HOST, Layout
from memsim.scenario import LlamaServer, Machine
from memsim.units import GIB, format_bytes, format_tokens, plural

_SWAPPABLE_SHARE = 0.1  # Of the RAM: a round guess at what idle programs can give up.


def model_notes(load: Load) -> Iterator[str]:
    """What we can't know about this model on this release."""
    release, architecture = load.context.release, load.model.architecture
    if architecture not in release.architectures:
        yield (
            f"llama.cpp {release.name} is not known to run the {architecture} architecture. "
            "The figures assume a release that does, and are a guess."
        )
    attentions = [layer.attention for layer, _ in load.distinct_layers() if layer.attention]
    if any(each.indexer_dim or each.compression > 1 for each in attentions):
        yield "The cache and compute buffers of sparse or compressed attention are approximate."
    elif any(each.borrows_cache for each in attentions):
        yield "Some layers share a cache, so the compute buffers are approximate, and too low if the model is split."


def setting_notes(machine: Machine, options: LlamaServer, load: Load, layout: Layout) -> Iterator[str]:
    context, model = load.context, load.model
    if options.version not in (None, context.release.name):
        yield f"Release {options.version} is taken to follow the rules of {context.release.name}."
    if options.ctx_size is None and context.tokens < model.context_length:
        yield f"--fit shortens the context from the model's {format_tokens(model.context_length)} tokens."
    if context.stream_cells > model.context_length + 255 and context.streams == context.slots:
        yield (
            f"A slot reserves {format_tokens(context.stream_cells)} tokens, "
            f"but the server lets a request use only the model's {format_tokens(model.context_length)}."
        )
    if not context.has_flash_kernel and options.flash_attn != "off":
        effect = "attention runs on the CPU, which is slow" if context.flash_attention else "it is turned off"
        yield f"This build has no flash attention for K and V caches of different types, so {effect}."
    elif context.gave_up_flash:
        yield f"With this model partly in RAM, {context.release.name} turns flash attention off, unless given -fa on."
    if not context.flash_attention and load.gpus and any(home.context_device == HOST for home in layout.layers):
        yield "Without flash attention and with a cache in RAM, the compute buffer can be larger than this."
    if options.n_cpu_moe and not model.has_experts:
        yield "This model has no experts, so --n-cpu-moe moves nothing; it still stops --fit from placing layers."
    if options.mmproj and model.vision_params:
        yield "The vision projector's compute buffer is a guess."
    elif options.mmproj:
        yield "This model has no vision projector to load."

    driven = driven_gpus(machine, context.backend)
    if unseen := len(machine.gpus) - len(driven):
        yield f"The {BACKEND_NAMES[context.backend]} build can't use {plural(unseen, 'GPU')} of this machine."
    elif options.backend is None and len({gpu.vendor for gpu in machine.gpus}) > 1:
        yield "Cards of several vendors need the Vulkan build of llama.cpp, which these figures assume."
    if len(driven) > MOST_GPUS:
        yield f"llama.cpp runs on at most {MOST_GPUS} GPUs, so the others stay idle."
    if options.split_mode == "tensor" and load.gpus:
        yield "With --split-mode tensor, --fit does nothing, and each GPU's share is approximate."


def memory_notes(machine: Machine, layout: Layout, caches: HostCaches) -> Iterator[str]:
    if layout.borrowed_ram:
        yield "Fewer GPU layers are usually faster than the driver's spill. Which bytes it moves is a guess."
    if machine.unified and machine.system == "macos" and layout.gpus[0].used > layout.gpus[0].capacity:
        yield "macOS limits the GPU's share of the memory; `sudo sysctl iogpu.wired_limit_mb=N` raises the limit."
    room = layout.ram.capacity - layout.ram.used
    if -_SWAPPABLE_SHARE * machine.ram_gib * GIB < room < 0:
        yield f"RAM is only {format_bytes(-room)} short. Swap is not counted: with it, this may load and run slowly."
    if room >= 0 and caches.ceiling > caches.working + room:
        yield (
            f"Saved prompts and checkpoints can grow to {format_bytes(caches.ceiling)}, more than RAM has left. "
            "--cache-ram and --ctx-checkpoints limit them."
        )
