"""Which kind of layer sits where, and a layer put together from its blocks."""

from dataclasses import replace

from memsim.models.config.attention import attention_block
from memsim.models.config.extras import layer_extras
from memsim.models.config.families import Family
from memsim.models.config.feed_forward import dense_block, is_routed, routed_block
from memsim.models.config.fields import Fields, bad_field
from memsim.models.config.recurrent import convolution_block, delta_net_block, mamba_block
from memsim.models.config.tensors import norm
from memsim.models.model import Layer

_KIND_LISTS = ("layer_types", "layers_block_type", "hybrid_override_pattern", "hybrid_layer_pattern")
_SPELLINGS = {
    "windowed": ("sliding_attention", "chunked_attention", 1),
    "delta-net": ("linear_attention",),
    "mamba": ("mamba", "M"),
    "convolution": ("conv",),
    "routed": ("moe", "E"),
    "dense": ("mlp", "-"),
}


def read_layer(config: Fields, family: Family, index: int) -> Layer:
    kind = _kind(config, index)
    mixer = _mixer(config, family, index, kind)
    if kind == "routed" or (not family.one_block_a_layer and is_routed(config, index)):
        feed_forward = routed_block(config, family)
    elif kind == "dense" or not family.one_block_a_layer:
        feed_forward = dense_block(config, family, bool(mixer.attention and mixer.attention.borrows_cache))
    else:
        feed_forward = Layer(())
    norms = (tensor for name in family.norms for tensor in norm(name, config.width, biased="norm" in family.biased))
    tensors = (*norms, *mixer.tensors, *feed_forward.tensors, *layer_extras(config, index))
    return replace(feed_forward, tensors=tensors, attention=mixer.attention, recurrent=mixer.recurrent)


def _mixer(config: Fields, family: Family, index: int, kind: str) -> Layer:
    match kind:
        case "full" | "windowed":
            return attention_block(config, family, index, windowed=kind == "windowed")
        case "delta-net":
            return delta_net_block(config, family)
        case "mamba":
            return mamba_block(config)
        case "convolution":
            return convolution_block(config)
    return Layer(())


def _kind(config: Fields, index: int) -> str:
    """A lone `sliding_window` (Mistral 7B, Phi-3) makes no layer windowed: llama.cpp reserves the whole context."""
    if (listed := config.at(index, *_KIND_LISTS)) is not None:
        if not isinstance(listed, str | int):
            raise bad_field("layer types", "names", listed)
        return next((kind for kind, spellings in _SPELLINGS.items() if listed in spellings), "full")
    if recurrent := config.section("linear_attn_config").items("kda_layers"):
        return "delta-net" if index + 1 in recurrent else "full"
    for key, kind in (("full_attention_interval", "delta-net"), ("sliding_window_pattern", "windowed")):
        if (index + 1) % config.count(key, default=1):
            return kind
    return "full"
