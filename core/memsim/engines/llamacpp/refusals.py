"""Settings that the engine refuses, however much memory there is (src/llama-context.cpp)."""

from memsim.engines.llamacpp.context import FLOAT_TYPES
from memsim.engines.llamacpp.load import Load
from memsim.engines.llamacpp.releases import RELEASES, predates
from memsim.models.quants import GGUF_QUANTS, nearest_quant

_BLOCK_VALUES = 32  # In one block of every quantised cache type.


def refusal(load: Load, split_tensors: bool = False) -> str | None:
    """Why the engine won't start, and what to change."""
    quant = load.weights.quant
    if quant not in GGUF_QUANTS:
        nearest = nearest_quant(load.model, quant, gguf=True)
        return f"llama.cpp reads GGUF files, and {quant} is a format of vLLM's. Choose a GGUF quant such as {nearest}."
    return (_tensor_split_refusal(load) if split_tensors else None) or _cache_refusal(load)


def release_refusal(version: str | None, architecture: str) -> str | None:
    if predates(version, architecture):
        return f"llama.cpp {version} does not know the {architecture} architecture. Use release {RELEASES[0]}."
    return None


def _cache_refusal(load: Load) -> str | None:
    context = load.context
    quantised_keys, quantised_values = context.key_type not in FLOAT_TYPES, context.value_type not in FLOAT_TYPES
    if quantised_values and not context.flash_attention:
        if not context.has_flash_kernel:
            return (
                "A quantised V cache needs flash attention, which this build has only for K and V of one type. "
                "Give both caches the same type, with flash attention on."
            )
        return "A quantised V cache needs flash attention. Turn flash attention on, or store V as f16."
    for layer, _ in load.distinct_layers():
        if (attention := layer.attention) is None:
            continue
        if attention.latent and context.release.latent_types_match and context.key_type != context.value_type:
            return "This model keeps K and V in one cache, so they can't differ in type. Give both the same type."
        for quantised, values in ((quantised_keys, attention.key_dim), (quantised_values, attention.value_dim)):
            if quantised and context.flash_attention and values % _BLOCK_VALUES:
                return (
                    f"A quantised cache stores blocks of {_BLOCK_VALUES} values, and this model's heads have {values}. "
                    "Store the cache as f16."
                )
    return None


def _tensor_split_refusal(load: Load) -> str | None:
    context, architecture = load.context, load.model.architecture
    if architecture in context.release.never_split:
        return f"llama.cpp can't split the tensors of a {architecture} model across GPUs. Split by layer instead."
    if not context.flash_attention:
        return "Splitting by tensor needs flash attention. Turn it on, or split by layer."
    quantised = context.key_type not in FLOAT_TYPES or context.value_type not in FLOAT_TYPES
    if quantised and not context.release.splits_quantised_cache:
        return (
            f"Release {context.release.name} can't split a quantised cache by tensor. "
            "Store the cache as f16, split by layer, or use a newer release."
        )
    return None
