"""How the KV pool is cut into blocks, and how many of them a request takes (v1/core/kv_cache_planning.py)."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NamedTuple

from memsim.engines.vllm.shards import stage_layers
from memsim.models.model import Attention, Layer, Model
from memsim.units import ceil_div, round_up

_SCALE_BYTES, _VALUES_PER_SCALE = 4, 128  # Of the FP8 rows that sparse attention keeps.


class Kind(NamedTuple):
    """Layers of one kind can share a table of blocks."""

    name: Literal["full", "sliding", "chunked", "state"]
    window: int = 0


@dataclass(frozen=True, slots=True)
class Groups:
    """The equal groups into which the layers of one kind are cut. Each takes its own blocks from the one pool."""

    kind: Kind
    count: int
    block_tokens: int

    def blocks(self, tokens: int, in_flight: int, states: int) -> int:
        """v1/core/single_type_kv_cache_manager.py"""
        match self.kind.name:
            case "full":
                each = ceil_div(tokens, self.block_tokens)
            case "sliding":  # One more, as the window need not start where a block does.
                each = ceil_div(min(self.kind.window - 1 + in_flight, tokens), self.block_tokens) + 1
            case "chunked":
                each = ceil_div(min(self.kind.window + in_flight, tokens), self.block_tokens)
            case "state":
                each = states
        return self.count * each


@dataclass(frozen=True, slots=True)
class CachePlan:
    groups: tuple[Groups, ...]
    block_bytes: tuple[int, ...]  # On one GPU of each stage.

    def request_blocks(self, tokens: int, in_flight: int = 0, states: int = 1) -> int:
        """By default, of a request that is decoding. A prompt also needs room for the tokens `in_flight`."""
        return max(1, sum(groups.blocks(tokens, in_flight, states) for groups in self.groups))

    @property
    def has_states(self) -> bool:
        return any(groups.kind.name == "state" for groups in self.groups)


@lru_cache(maxsize=64)
def plan_cache(model: Model, ranks: int, stages: int, value_bytes: int, block_tokens: int) -> CachePlan:
    """`ranks` is the tensor-parallel degree."""
    caches: dict[Kind, dict[int, int]] = defaultdict(dict)  # Each layer's bytes a token, or of its whole state.
    distinct = {id(layer): layer for layer in model.layers}
    by_layer = {key: list(_layer_caches(layer, ranks, value_bytes)) for key, layer in distinct.items()}
    for index, layer in enumerate(model.layers):
        for kind, size in by_layer[id(layer)]:
            caches[kind][index] = size
    if not caches:
        return CachePlan((Groups(Kind("full"), 1, block_tokens),), block_bytes=(block_tokens,) * stages)

    # A group is as large as the rarest kind, or as the commonest where they are close. Short groups are padded.
    fewest, most = min(map(len, caches.values())), max(map(len, caches.values()))
    group_layers = most if most < 1.5 * fewest else fewest

    # Every layer's page is one size. Blocks grow until a page holds a recurrent state (platforms/interface.py),
    # and those of layers with smaller rows grow further, to fill it.
    rows = {kind: ceil_div(sum(sizes.values()), len(sizes)) for kind, sizes in caches.items()}
    state = rows.pop(Kind("state"), 0)
    widest = max(rows.values(), default=0)
    if widest:
        block_tokens = max(block_tokens, round_up(ceil_div(state, widest), block_tokens))
    page = max(block_tokens * widest, state)
    groups = tuple(
        Groups(kind, ceil_div(len(sizes), group_layers), block_tokens * (widest // rows[kind] if kind in rows else 1))
        for kind, sizes in caches.items()
    )

    def block_bytes(layers: range) -> int:
        """A block has a page for each layer of the stage's largest group."""
        held = (ceil_div(sum(index in layers for index in caches[each.kind]), each.count) for each in groups)
        return page * (group_layers if stages == 1 else max(held))

    return CachePlan(groups, tuple(map(block_bytes, stage_layers(len(model.layers), stages))))


def _layer_caches(layer: Layer, ranks: int, value_bytes: int) -> Iterator[tuple[Kind, int]]:
    if recurrent := layer.recurrent:  # model_executor/layers/mamba/mamba_utils.py
        yield Kind("state"), ceil_div(recurrent.state_values * recurrent.state_bytes + recurrent.conv_values * 2, ranks)
    attention = layer.attention
    if attention is None or attention.borrows_cache:
        return
    row = _row_bytes(attention, ranks, value_bytes)
    if attention.window:
        yield Kind("chunked" if attention.chunked else "sliding", attention.window), row
    if not attention.window or attention.compression > 1:
        yield Kind("full"), ceil_div(row + _scaled_fp8_bytes(attention.indexer_dim), attention.compression)


def _row_bytes(attention: Attention, ranks: int, value_bytes: int) -> int:
    """One token of one layer on one GPU (v1/kv_cache_interface.py)."""
    if not attention.latent:
        heads = max(1, attention.kv_heads // ranks)  # With more ranks than heads, each rank keeps a copy of one.
        return heads * (attention.key_dim + attention.value_dim) * value_bytes
    if attention.top_k and value_bytes == 1:  # fp8_ds_mla leaves the rotary part in 16 bits.
        return _scaled_fp8_bytes(attention.value_dim) + 2 * (attention.key_dim - attention.value_dim)
    return attention.key_dim * value_bytes  # Every rank holds the whole latent.


def _scaled_fp8_bytes(values: int) -> int:
    return values + ceil_div(values, _VALUES_PER_SCALE) * _SCALE_BYTES
