"""Each engine's controls."""

from functools import partial

from memsim.advice.context import context_shares
from memsim.advice.curves import SHORTEST_CONTEXT
from memsim.estimate import Estimate
from memsim.models.quants import CACHE_BYTES
from memsim.scenario.options import BACKENDS, OLLAMA_CACHE_TYPES, VLLM_CACHE_TYPES
from memsim.scenario.settings import MOST_TOKENS
from memsim.units import KIB, format_tokens
from memsim_qt.controls.control import Control, measured, plain, tokens

ON_OFF = (True, False)
BATCH_SIZES = (128, 256, 512, 1024, 2048, 4096)
SLOT_COUNTS = (1, 2, 3, 4, 6, 8, 12, 16, 32)
Typed = partial(Control, typed=True)
Advanced = partial(Control, advanced=True)
AdvancedTyped = partial(Control, advanced=True, typed=True)


def _contexts(now: Estimate) -> list[int]:
    """From 2K to 128K, and on to what the model allows."""
    limit = min(MOST_TOKENS, now.scenario.model.context_length * context_shares(now.scenario.engine))
    doubled = (SHORTEST_CONTEXT << doublings for doublings in range(14))
    return sorted({limit, *(size for size in doubled if size <= max(limit, 128 * KIB))})


def _total_context(total: int, now: Estimate) -> str:
    slots = now.placement.limits.slots
    if not total:
        return "0 (the model's limit)"
    if slots == 1:
        return tokens(total, now)
    if now.placement.settings.get("kv_unified"):
        return f"{format_tokens(total)} shared"
    return f"{format_tokens(total)} total, {format_tokens(total // slots)} a slot"


def _layer_counts(now: Estimate) -> list[int | str]:
    return ["all", *range(len(now.scenario.model.layers), -1, -1)]


def _gpu_layers(count: int | str, now: Estimate) -> str:
    layers = len(now.scenario.model.layers) + 1
    return f"all {layers}" if count in ("all", layers) else f"{count} of {layers}"


def _expert_counts(now: Estimate) -> list[int | str]:
    return [*range(len(now.scenario.model.layers)), "all"]


def _cpu_experts(count: int | str, now: Estimate) -> str:
    layers = len(now.scenario.model.layers)
    return f"all {layers}" if count in ("all", layers) else f"{count} of {layers}" if count else "none"


def _has_experts(now: Estimate) -> bool:
    return now.scenario.model.has_experts


def _even_split(now: Estimate) -> list[tuple[float, ...]]:
    return [(1.0,) * max(1, len(now.scenario.machine.gpus))]


def _layers_on_each_gpu(now: Estimate) -> list[int] | None:
    layout = now.placement.layout
    if len(layout.gpus) < 2 or layout.tensor_parallel > 1:
        return None
    devices = [home.device for home in layout.layers]
    return [devices.count(gpu) for gpu in range(len(layout.gpus))]


def _has_vision(now: Estimate) -> bool:
    return now.scenario.model.vision_params > 0


def _degrees(now: Estimate) -> range:
    return range(1, max(1, min(16, len(now.scenario.machine.gpus))) + 1)


def _releases(now: Estimate) -> list[str]:
    from memsim.engines import llamacpp, ollama, vllm  # The first frame needs only its own engine.

    return list({"ollama": ollama, "llama-server": llamacpp, "vllm": vllm}[now.scenario.engine.name].RELEASES)


def _share(share: float, now: Estimate) -> str:
    return f"{share:.2f}" if round(share, 2) == share else f"{share:g}"


def _pool_type(name: str, now: Estimate) -> str:
    resolved = now.placement.kernels.key_bytes * 8
    is_current = getattr(now.scenario.engine, "kv_cache_dtype", None) == name
    return f"auto ({resolved:g}-bit)" if name == "auto" and is_current else name


def _flash_attention(switch: str, now: Estimate) -> str:
    is_current = getattr(now.scenario.engine, "flash_attn", None) == switch
    return f"auto ({plain(now.placement.kernels.flash_attention, now)})" if switch == "auto" and is_current else switch


OLLAMA = (
    Typed("Context", "num_ctx", _contexts, tokens),
    Typed("Slots", "num_parallel", SLOT_COUNTS),
    Typed("GPU layers", "num_gpu", _layer_counts, _gpu_layers),
    Control("KV cache", "kv_cache_type", OLLAMA_CACHE_TYPES),
    Control("mmap", "use_mmap", ON_OFF),
    Advanced("Flash attention", "flash_attention", ON_OFF),
    AdvancedTyped("Batch", "num_batch", BATCH_SIZES, measured("tokens")),
    AdvancedTyped("Release", "version", _releases),
)

LLAMA_SERVER = (
    Typed("Context", "ctx_size", _contexts, _total_context),
    Typed("Slots", "parallel", SLOT_COUNTS),
    Typed("GPU layers", "n_gpu_layers", _layer_counts, _gpu_layers),
    Typed("CPU experts", "n_cpu_moe", _expert_counts, _cpu_experts, enabled=_has_experts),
    Control("K, V cache", "cache_type_k", CACHE_BYTES),
    Control("V cache", "cache_type_v", CACHE_BYTES, beside=True),
    Advanced("Flash attention", "flash_attn", ("auto", "on", "off"), _flash_attention),
    Advanced("KV offload", "kv_offload", ON_OFF),
    Advanced("Unified KV", "kv_unified", ON_OFF),
    Advanced("mmap", "mmap", ON_OFF),
    AdvancedTyped("Micro-batch", "ubatch_size", BATCH_SIZES, measured("tokens")),
    Advanced("Split mode", "split_mode", ("layer", "tensor")),
    AdvancedTyped("Tensor split", "tensor_split", _even_split, resolve=_layers_on_each_gpu),
    AdvancedTyped("Fit margin", "fit_target", (0, 256, 512, 1024, 2048), measured("MiB")),
    Advanced("Full windows", "swa_full", ON_OFF),
    AdvancedTyped("Prompt cache", "cache_ram", (0, 2048, 4096, 8192, 16384), measured("MiB")),
    AdvancedTyped("Checkpoints", "ctx_checkpoints", (0, 4, 8, 16, 32)),
    Advanced("Vision", "mmproj", ON_OFF, enabled=_has_vision),
    Advanced("Backend", "backend", BACKENDS),
    AdvancedTyped("Release", "version", _releases),
)

VLLM = (
    Typed("Max length", "max_model_len", _contexts, tokens),
    Typed("Tensor parallel", "tensor_parallel_size", _degrees),
    Control("KV cache", "kv_cache_dtype", VLLM_CACHE_TYPES, _pool_type),
    Typed("Max requests", "max_num_seqs", (1, 8, 16, 32, 64, 128, 256, 512, 1024, 2048)),
    Typed("GPU share", "gpu_memory_utilization", (0.5, 0.7, 0.8, 0.85, 0.9, 0.92, 0.95, 0.98, 1.0), _share),
    AdvancedTyped("Token budget", "max_num_batched_tokens", [512 << doublings for doublings in range(8)], tokens),
    AdvancedTyped("Pipeline stages", "pipeline_parallel_size", _degrees),
    AdvancedTyped("Replicas", "data_parallel_size", _degrees),
    Advanced("Prefix caching", "enable_prefix_caching", ON_OFF),
    Advanced("Eager mode", "enforce_eager", ON_OFF),
    AdvancedTyped("CPU offload", "cpu_offload_gb", (0, 4, 8, 16, 32, 64), measured("GiB")),
    AdvancedTyped("Release", "version", _releases),
)

ENGINE_CONTROLS = {"ollama": OLLAMA, "llama-server": LLAMA_SERVER, "vllm": VLLM}
ENGINE_TITLES = {"ollama": "Ollama", "llama-server": "llama-server", "vllm": "vLLM"}
