"""Which tensor-parallel degrees a model allows."""

from functools import lru_cache

from memsim.engines.vllm.launch import Launch
from memsim.models.model import Model
from memsim.units import round_up

_VOCABULARY_PADDING = 64  # model_executor/layers/vocab_parallel_embedding.py
_FP8_BLOCK = 128  # model_executor/layers/quantization/utils/fp8_utils.py


def uneven_split(launch: Launch) -> str | None:
    """Names a part of the model that the tensor-parallel degree doesn't divide, if there is one."""
    model = launch.model
    # Most models that are released in FP8 scale square blocks of weights. The blocks of one that we know only in part
    # may be smaller, and are no reason to refuse it.
    in_blocks = launch.scenario.quant == model.native_quant == "FP8" and not model.caveat
    return _uneven_part(model, launch.tensor_parallel, launch.replicas, _FP8_BLOCK if in_blocks else 1)


def needs_whole_experts(launch: Launch) -> bool:
    """Whether slices of an expert would cut through its blocks, so that each GPU must take whole experts instead."""
    model, slices = launch.model, launch.tensor_parallel * launch.replicas
    published = (model.native_quant, *(each.quant for each in model.downloads))
    block = _FP8_BLOCK if launch.scenario.quant == "FP8" and "FP8" in published else 1
    experts = next((layer.experts for layer in model.layers if layer.experts), None)
    return slices > 1 and experts is not None and experts.width % (slices * block) > 0


@lru_cache(maxsize=64)
def _uneven_part(model: Model, ranks: int, replicas: int, block: int) -> str | None:
    if ranks == 1:
        return None
    blocks = f", in blocks of {block}," if block > 1 else ""
    for layer in {id(layer): layer for layer in model.layers}.values():
        attention, recurrent, experts = layer.attention, layer.recurrent, layer.experts
        if attention and attention.heads % ranks:  # config/model.py
            return f"{attention.heads} attention heads"
        if attention and attention.kv_heads % ranks and ranks % attention.kv_heads:  # model_executor/models/llama.py
            return f"{attention.kv_heads} KV heads"
        if recurrent and recurrent.kind != "convolution" and recurrent.heads % ranks:
            return f"{recurrent.heads} recurrent heads"
        if layer.feed_forward_width % (ranks * block):
            return f"feed-forward width of {layer.feed_forward_width:,}{blocks}"
        if experts and experts.width % (ranks * replicas * block) and experts.count < ranks * replicas:
            return f"{experts.count} experts"
    if round_up(model.vocabulary, _VOCABULARY_PADDING) % ranks:
        return f"vocabulary of {model.vocabulary:,}"
    return None
