"""What some models keep beside their layers' two blocks: lookup tables, and several residual streams."""

from memsim.models.config.fields import MOST_ROWS, Fields, checked_count
from memsim.models.config.tensors import linear, norm, small
from memsim.models.model import Role, Tensor


def lookup_tables(config: Fields) -> list[Tensor]:
    """A second embedding, by token and layer or by n-gram. It can outweigh the layers, but is read a row at a time."""
    if dim := config.count("hidden_size_per_layer_input", default=0):
        shape = (dim * config.layers, config.count("vocab_size_per_layer_input", default=config.vocabulary))
    elif config.items("ple_layer_ids"):
        heads = config.count("heads_per_ngram") * max(1, config.count("ngram_size") - 1)
        rows = heads * config.count("ngram_vocab_size_base", most=MOST_ROWS)
        shape = (max(1, config.count("ple_embed_dim") // heads), rows)
    elif sizes := config.items("engram_num_embeddings"):
        rows = sum(checked_count("engram_num_embeddings", size, 1, MOST_ROWS) for size in sizes)
        shape = (config.count("engram_head_dim"), rows)
    else:
        return []
    return linear("per_layer_token_embd", *shape, role=Role.EMBEDDING)


def layer_extras(config: Fields, index: int) -> list[Tensor]:
    return _table_readers(config, index) + _stream_mixers(config)


def _table_readers(config: Fields, index: int) -> list[Tensor]:
    width, role = config.width, Role.FEED_FORWARD
    if dim := config.count("hidden_size_per_layer_input", default=0):
        tensors = linear("inp_gate", width, dim, role=role) + linear("proj", dim, width, role=role)
        if index == 0:  # llama.cpp keeps what the layers share with the first of them.
            tensors += linear("per_layer_model_proj", width, dim * config.layers, role=role)
            tensors += norm("per_layer_proj_norm", dim)
        return tensors + norm("post_norm", width)
    if index + 1 in config.items("ple_layer_ids"):
        keys = linear("ple_key", width, width * _streams(config), role=role)
        return keys + linear("ple_value", width, width, role=role)
    if index in config.items("engram_layer_ids"):
        heads = config.count("engram_n_heads") * max(1, config.count("engram_max_ngram_size") - 1)
        return linear("engram_kv", heads * config.count("engram_head_dim"), width * (_streams(config) + 1), role=role)
    return []


def _stream_mixers(config: Fields) -> list[Tensor]:
    """Hyper-connections, which mix the residual streams around each block."""
    streams = _streams(config)
    if streams == 1:
        return []
    wide, rank = streams * config.width, config.count("hc_lowrank", default=0)
    tensors: list[Tensor] = []
    for name, role in (("hc_attn", Role.ATTENTION), ("hc_ffn", Role.FEED_FORWARD)):
        if rank:
            tensors += norm(f"{name}_norm", wide) + linear(f"{name}_inject", wide, streams, role=role)
            tensors += linear(f"{name}_down", wide, rank, role=role) + linear(f"{name}_up", rank, wide, role=role)
        else:
            tensors += small(f"{name}_fn.weight", wide, (2 + streams) * streams)
    return tensors


def _streams(config: Fields) -> int:
    return config.count("hc_mult", "hc_count", default=1)
