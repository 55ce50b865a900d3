"""The kinds of attention: grouped heads, a latent cache (MLA), and a latent cache compressed along the context."""

from dataclasses import replace

from memsim.errors import InputError
from memsim.models.config.families import Family
from memsim.models.config.fields import MOST_HEADS, Fields
from memsim.models.config.tensors import linear, norm, small
from memsim.models.model import Attention, Layer, Tensor

_OVERLAPPING_RATIO = 4  # Only layers that compress by this much overlap their windows and have an indexer.


def attention_block(config: Fields, family: Family, index: int, windowed: bool) -> Layer:
    if config.has("compress_ratios"):
        return _compressed(config, index)
    if config.has("kv_lora_rank"):
        return _latent(config, index)
    return _grouped(config, family, index, windowed)


def _grouped_heads(config: Fields, index: int, windowed: bool) -> Attention:
    # Some families give their windowed layers other heads than their full ones.
    kind = "swa" if windowed else "global"
    heads = config.count_at(index, "num_attention_heads_per_layer", MOST_HEADS) or config.count(
        f"{kind}_num_attention_heads", default=config.heads, most=MOST_HEADS
    )
    kv_heads = config.count(
        f"{kind}_num_key_value_heads", f"num_{kind}_key_value_heads", "num_key_value_heads", default=heads
    )
    if heads % kv_heads:
        raise InputError(f"the config's num_key_value_heads ({kv_heads}) must divide its {heads} attention heads")
    key_dim = config.count(f"{kind}_head_dim", "head_dim", default=config.width // config.heads)
    if not key_dim:
        raise InputError(f"the config's hidden_size ({config.width}) is less than its {config.heads} attention heads")
    return Attention(
        heads,
        kv_heads,
        key_dim,
        value_dim=config.count(f"{kind}_v_head_dim", "v_head_dim", default=key_dim),
        window=config.count("sliding_window", "attention_chunk_size") if windowed else None,
        chunked=windowed and not config.has("sliding_window"),
        borrows_cache=index >= config.layers - config.count("num_kv_shared_layers", default=0),
    )


def _grouped(config: Fields, family: Family, index: int, windowed: bool) -> Layer:
    shape = _grouped_heads(config, index, windowed)
    queries, mixed = shape.heads * shape.key_dim, shape.heads * shape.value_dim
    projections = {"q": queries * (2 if family.attention_gate == "query" else 1)}
    if not shape.borrows_cache:
        projections["k"] = shape.key_values
        if windowed or not config.flag("attention_k_eq_v"):
            projections["v"] = shape.value_values

    tensors: list[Tensor] = []
    biased = "qkv" in family.biased or config.flag("attention_bias")
    for name, size in ({"qkv": sum(projections.values())} if "qkv" in family.fused else projections).items():
        tensors += linear(f"attn_{name}", config.width, size, biased=biased)
    tensors += linear("attn_output", mixed, config.width, biased="attn_output" in family.biased)
    if family.attention_gate in ("head", "value"):
        tensors += linear("attn_gate", config.width, shape.heads if family.attention_gate == "head" else mixed)
    # Beside chunked attention the norm has no weights.
    if family.head_norms or (config.flag("use_qk_norm") and not config.has("attention_chunk_size")):
        whole = config.text("qk_norm_type") == "per_layer"
        for name in sorted(projections.keys() - {"v"}):
            tensors += norm(f"attn_{name}_norm", projections[name] if whole else shape.key_dim)
    if family.sinks or config.flag(f"add_{'swa' if windowed else 'full'}_attention_sink_bias"):
        tensors += small("attn_sinks.weight", shape.heads)
    return _with_block_indexer(config, index, shape, tensors)


def _with_block_indexer(config: Fields, index: int, shape: Attention, tensors: list[Tensor]) -> Layer:
    """An indexer that picks the blocks of context worth reading, if the layer has one."""
    sparse = config.section("sparse_attention_config")
    if sparse.at(index, "sparse_attention_freq"):
        heads, dim = sparse.count("sparse_num_index_heads"), sparse.count("sparse_index_dim")
        top_k = sparse.count("sparse_topk_blocks") * sparse.count("sparse_block_size")
    elif config.has("indexer_budget"):
        heads, dim, top_k = (config.count(f"indexer_{key}") for key in ("n_heads", "head_dim", "budget"))
    else:
        return Layer(tuple(tensors), shape)
    indexer = linear("indexer.q_proj", config.width, heads * dim) + linear("indexer.k_proj", config.width, dim)
    indexer += norm("indexer.q_norm", dim) + norm("indexer.k_norm", dim)
    return Layer(tuple(tensors + indexer), replace(shape, indexer_dim=dim, top_k=top_k))


def _latent(config: Fields, index: int) -> Layer:
    heads, width = config.heads, config.width
    rank, value_dim = config.count("kv_lora_rank"), config.count("v_head_dim")
    plain_dim, rotary_dim = config.count("qk_nope_head_dim"), config.count("qk_rope_head_dim", default=0)
    tensors = _queries(config, plain_dim + rotary_dim)
    tensors += linear("attn_kv_a_mqa", width, rank + rotary_dim) + norm("attn_kv_a_norm", rank)
    tensors += linear("attn_k_b", plain_dim, rank, heads) + linear("attn_v_b", rank, value_dim, heads)
    tensors += linear("attn_output", heads * value_dim, width)
    if config.flag("mla_use_output_gate"):
        tensors += linear("attn_gate", width, heads * value_dim)

    top_k = config.count("index_topk", default=0) or None
    indexer_dim = config.count("index_head_dim") if top_k and config.at(index, "indexer_types") != "shared" else 0
    if indexer_dim:
        tensors += _indexer_queries(config) + linear("indexer.attn_k", width, indexer_dim)
        tensors += norm("indexer.k_norm", indexer_dim, biased=True)
    shape = Attention(heads, 1, rank + rotary_dim, rank, latent=True, indexer_dim=indexer_dim, top_k=top_k)
    return Layer(tuple(tensors), shape)


def _compressed(config: Fields, index: int) -> Layer:
    """Every layer keeps a short window, and most also one row for each few tokens before it."""
    heads, width, dim = config.heads, config.width, config.count("head_dim")
    groups, rank = config.count("o_groups", most=heads), config.count("o_lora_rank")
    tensors = _queries(config, dim) + linear("attn_kv", width, dim) + norm("attn_kv_a_norm", dim)
    tensors += linear("attn_output_a", heads * dim // groups, rank * groups)
    tensors += linear("attn_output_b", rank * groups, width) + small("attn_sinks.weight", heads)

    ratio = config.count_at(index, "compress_ratios")
    sources = config.items("kv_source_layer_ids")
    stores = index in sources if sources else ratio > 0
    sparse = ratio > 0 if sources else ratio == _OVERLAPPING_RATIO
    indexer_dim = config.count("index_head_dim") if stores and sparse else 0
    for name, size in (("attn_compressor", dim), ("indexer_compressor", indexer_dim)):
        if stores and size:
            row = size * (2 if ratio == _OVERLAPPING_RATIO else 1)
            tensors += linear(f"{name}_kv", width, row) + linear(f"{name}_gate", width, row)
            tensors += norm(f"{name}_norm", size)
    if indexer_dim or index in config.items("index_source_layer_ids"):
        tensors += _indexer_queries(config)
    shape = Attention(
        heads,
        kv_heads=1,
        key_dim=dim,
        value_dim=dim,
        window=None if ratio == 1 else config.count("sliding_window"),
        latent=True,
        borrows_cache=ratio > 0 and not stores,
        indexer_dim=indexer_dim,
        top_k=config.count("index_topk") if sparse else None,
        compression=ratio or 1,
    )
    return Layer(tuple(tensors), shape)


def _queries(config: Fields, head_dim: int) -> list[Tensor]:
    size = config.heads * head_dim
    if rank := config.count("q_lora_rank", default=0):
        return linear("attn_q_a", config.width, rank) + norm("attn_q_a_norm", rank) + linear("attn_q_b", rank, size)
    return linear("attn_q", config.width, size)


def _indexer_queries(config: Fields) -> list[Tensor]:
    heads, dim = config.count("index_n_heads"), config.count("index_head_dim")
    queries = linear("indexer.attn_q_b", config.count("q_lora_rank"), heads * dim)
    return queries + linear("indexer.proj", config.width, heads)
