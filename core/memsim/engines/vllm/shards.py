"""The weights as each GPU holds them: cut into stages, sliced, and in part copied."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import accumulate, pairwise

from memsim.models.model import Layer, Model, Role
from memsim.models.weights import StoredLayer, StoredTensor, Weights
from memsim.units import MIB, ceil_div, round_up

# Latent attention's down-projections and a sparse indexer are whole on every rank (models/deepseek_v2.py).
_WHOLE_TENSORS = ("attn_q_a.", "attn_kv_a_mqa.", "indexer.")
_KV_TENSORS = ("attn_k.", "attn_v.", "attn_kv.", "attn_compressor_")
_LATENT_UP_TENSORS = ("attn_k_b.", "attn_v_b.", "attn_kv_b.")
_FUSED_INTO = {"attn_k.weight": "attn_q.weight", "attn_v.weight": "attn_q.weight", "ffn_up.weight": "ffn_gate.weight"}
_GEMMA3_ROPE_STRETCH = 8


@dataclass(frozen=True, slots=True)
class Stage:
    """What each GPU of one pipeline stage loads."""

    layers: range
    shared: int  # The layers, but for their routed experts.
    experts: int
    embedding: int
    output: int
    vision: int
    rotary: int

    @property
    def layer_weights(self) -> int:
        """These alone can be offloaded."""
        return self.shared + self.experts

    @property
    def weights(self) -> int:
        return self.shared + self.experts + self.embedding + self.output + self.vision + self.rotary


def stage_layers(layers: int, stages: int) -> list[range]:
    """Spare layers go to the stages before the last, counting back (distributed/utils.py)."""
    each, spare = divmod(layers, stages)
    sizes = [each + (stages - 1 - spare <= stage < stages - 1) for stage in range(stages)]
    return [range(first, end) for first, end in pairwise(accumulate(sizes, initial=0))]


@lru_cache(maxsize=64)
def cut_into_stages(model: Model, weights: Weights, ranks: int, stages: int, replicas: int) -> tuple[Stage, ...]:
    """`ranks` is the tensor-parallel degree."""
    dense, routed = _layer_shards(model, weights, ranks, replicas)
    # Every stage builds the vision tower and the rotary tables, whether or not it runs them.
    vision, rotary = ceil_div(weights.vision_bytes, ranks), _rotary_bytes(model)
    embedding = ceil_div(weights.inputs.bytes, ranks)
    # A tied output is the embedding itself, unless they are on different stages (models/llama.py).
    output = ceil_div(weights.output.bytes - (weights.tied_bytes if stages == 1 else 0), ranks)

    def stage(index: int, layers: range) -> Stage:
        shared, experts = sum(dense[layers.start : layers.stop]), sum(routed[layers.start : layers.stop])
        return Stage(layers, shared, experts, embedding * (index == 0), output * (index == stages - 1), vision, rotary)

    return tuple(stage(index, layers) for index, layers in enumerate(stage_layers(len(model.layers), stages)))


@lru_cache(maxsize=64)
def _layer_shards(model: Model, weights: Weights, ranks: int, replicas: int) -> tuple[tuple[int, ...], ...]:
    """The two parts of `_layer_shard`, each for every layer."""
    distinct = {id(stored): (layer, stored) for layer, stored in zip(model.layers, weights.layers, strict=True)}
    shards = {key: _layer_shard(model, *pair, ranks, replicas) for key, pair in distinct.items()}
    return tuple(zip(*(shards[id(stored)] for stored in weights.layers), strict=True))


def _layer_shard(model: Model, layer: Layer, stored: StoredLayer, ranks: int, replicas: int) -> tuple[int, int]:
    """One GPU's bytes of a layer: all but its routed experts, and those."""
    shared = sum(_tensor_shard(layer, each, ranks) for each in stored.tensors if each.tensor.role is not Role.EXPERTS)
    shared += _allocator_slack(layer, stored, ranks)
    # Replicas share one set of experts (layers/fused_moe/config.py).
    expert_ranks = ranks * replicas
    experts = ceil_div(stored.expert_bytes, expert_ranks)
    if layer.experts and any(each.type == "MXFP4" for each in stored.tensors):
        # The kernels want whole tiles (layers/quantization/mxfp4.py).
        width = ceil_div(layer.experts.width, expert_ranks)
        experts = experts * round_up(model.width, 256) * round_up(width, 128) // (model.width * width)
    return shared, experts


def _tensor_shard(layer: Layer, stored: StoredTensor, ranks: int) -> int:
    name, attention = stored.tensor.name, layer.attention
    if stored.tensor.role in (Role.ROUTER, Role.SMALL) or name.startswith(_WHOLE_TENSORS):
        return stored.bytes
    if attention and name.startswith(_KV_TENSORS):
        return ceil_div(stored.bytes, min(ranks, attention.kv_heads))  # Past that, heads are copied (layers/linear.py).
    if name.startswith(_LATENT_UP_TENSORS) and stored.bytes < 2 * stored.tensor.params:
        return ceil_div(stored.bytes + 2 * stored.tensor.params, ranks)  # Decoding keeps a 16-bit copy.
    return ceil_div(stored.bytes, ranks)


def _allocator_slack(layer: Layer, stored: StoredLayer, ranks: int) -> int:
    """PyTorch takes large tensors in steps of 2 MiB, and reuses the rest of a step only if that is over 1 MiB."""
    matrices = Counter[str]()
    for each in stored.tensors:
        if each.tensor.role in (Role.ATTENTION, Role.FEED_FORWARD):
            bits = 8 * each.bytes // each.tensor.params  # Less the scales, which are tensors of their own.
            packed = replace(each, bytes=each.tensor.params * bits // 8)
            matrices[_FUSED_INTO.get(each.tensor.name, each.tensor.name)] += _tensor_shard(layer, packed, ranks)
    rests = (-size % (2 * MIB) for size in matrices.values() if size >= 10 * MIB)
    return sum(rest for rest in rests if rest <= MIB)


@lru_cache(maxsize=64)
def _rotary_bytes(model: Model) -> int:
    """A 16-bit table of sines and cosines for every position, for each kind of layer (layers/rotary_embedding/)."""
    tables = {}
    for attention in {layer.attention for layer in model.layers if layer.attention}:
        row = attention.key_dim - attention.value_dim if attention.latent else attention.key_dim
        # Gemma 3 stretches its full-attention positions linearly, and the table is built for the stretched range.
        stretched = model.architecture == "gemma3" and model.vision_params and not attention.window
        tables[row, stretched] = 2 * row * model.context_length * (_GEMMA3_ROPE_STRETCH if stretched else 1)
    return sum(tables.values())
