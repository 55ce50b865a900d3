"""Attention's tensors, in the order in which the engine makes them (src/llama-graph.cpp, src/models/)."""

from typing import NamedTuple

from memsim.engines.llamacpp.arena import NO_TENSOR, Span, Use
from memsim.engines.llamacpp.context import F16, F32, FLOAT_TYPES, Context, rotations
from memsim.engines.llamacpp.trace import RESIDUAL, Between, Trace
from memsim.models.model import Attention
from memsim.models.quants import CACHE_BYTES

INDEX_BYTES, _CELL_BYTES = 8, 4


class Attending(NamedTuple):
    """One block's attention over one micro-batch."""

    attention: Attention
    context: Context
    cells: int  # That each token attends to.
    window: int  # Or 0. Windowed blocks have a cache and a mask of their own.
    tokens: int
    keys_first: bool  # Models with sliding windows make K before V.

    def mask_bytes(self, uncast: bool) -> int:
        return self.cells * self.tokens * (F16 if self.context.flash_attention and not uncast else F32)

    @property
    def index_bytes(self) -> int:
        """A transposed V cache is written value by value, so each value needs an index."""
        return self.attention.value_values * self.tokens * INDEX_BYTES if self.context.transposes_values else 0

    @property
    def cell_list_bytes(self) -> int:
        context = self.context
        is_listed = context.release.lists_cells and context.flash_attention and context.unified
        return self.cells * context.slots * _CELL_BYTES * (is_listed and context.key_type in FLOAT_TYPES)

    @property
    def score_bytes(self) -> int:
        return self.cells * self.attention.heads * self.tokens * F32

    def copy_inputs(self, trace: Trace, copies: int = 1, holds_cache: bool = False) -> None:
        trace.need(("positions", 0), self.tokens * F32)
        if holds_cache or trace.duty.holds_cache:
            trace.need(("indices", self.window), self.index_bytes * copies)
        trace.need(("mask", self.window), self.mask_bytes(trace.duty.casts_masks) * copies)
        trace.need(("cells", self.window), self.cell_list_bytes * copies)
        if trace.awaited:
            trace.need(RESIDUAL, trace.awaited)
            trace.awaited = 0

    def finds_inputs(self, between: Between) -> bool:
        """Whether `copy_inputs` has nothing left to bring: the indices never come without the rest."""
        return ("indices", self.window) in dict(between.inputs)

    def replay(self, trace: Trace, normed: Span) -> Span:
        return self._latent(trace, normed) if self.attention.latent else self._plain(trace, normed)

    def _plain(self, trace: Trace, normed: Span) -> Span:
        attention, column = self.attention, self.tokens * F32
        query_bytes = attention.heads * attention.key_dim * column
        rotate_keys, rotate_values = rotations(attention, self.context)

        gated = trace.rows("attn_q") * column == 2 * query_bytes
        projected = trace.multiply("attn_q", query_bytes * (1 + gated))
        if "attn_q_norm" not in trace.tensors:
            trace.need(("positions", 0), column)
        query = trace.op(query_bytes, NO_TENSOR if gated else projected)  # Its heads are normed, or given positions.
        trace.need(("positions", 0), column)
        if rotate_keys:
            query = trace.op(query_bytes, query)

        def make_keys(spent: Span) -> Span:
            keys = trace.multiply("attn_k", attention.key_values * column, spent)
            keys = trace.op(keys[1], keys)
            return trace.op(keys[1], keys) if rotate_keys else keys

        def make_values(spent: Span) -> Span:
            values = trace.multiply("attn_v", attention.value_values * column, spent)
            return trace.op(values[1], values) if rotate_values else values

        first, second = (make_keys, make_values) if self.keys_first else (make_values, make_keys)
        trace.free(first(NO_TENSOR), second(normed))

        result_bytes = attention.heads * attention.value_dim * column
        result = self._read_cache(trace, query)
        if not self.context.flash_attention:
            result = self._join_heads(trace, result)
        if rotate_values:
            result = trace.op(result_bytes, result)
        if gated:
            trace.free(trace.op(result_bytes, projected))
        return result

    def _latent(self, trace: Trace, normed: Span) -> Span:
        """src/models/deepseek2.cpp: the queries are projected into the cache's latent space, and the result back."""
        attention, column = self.attention, self.tokens * F32
        heads = attention.heads * column
        if rank := trace.rows("attn_q_a"):
            low_rank = trace.multiply("attn_q_a", rank * column)
            query = trace.multiply("attn_q_b", trace.rows("attn_q_b") * column, low_rank)
        else:
            query = trace.multiply("attn_q", trace.rows("attn_q") * column)
        absorbed = trace.multiply("attn_k_b", attention.value_dim * heads)
        trace.need(("positions", 0), column)
        rotary = trace.op((attention.key_dim - attention.value_dim) * heads, query)
        query = trace.op(attention.key_dim * heads, absorbed, rotary)
        trace.free(trace.multiply("attn_kv_a_mqa", attention.key_dim * column, normed))
        latent = self._read_cache(trace, query)
        return self._join_heads(trace, trace.multiply("attn_v_b", trace.rows("attn_v_b") * heads, latent))

    def _read_cache(self, trace: Trace, query: Span) -> Span:
        attention, context = self.attention, self.context
        keys = attention.key_values * self.cells * context.streams
        values = attention.kv_heads * attention.value_dim * self.cells * context.streams
        result_bytes = attention.heads * attention.value_dim * self.tokens * F32
        # A cache that is in RAM is copied in whole, block after block.
        key_copy_bytes = value_copy_bytes = 0
        if not trace.duty.holds_cache:
            key_copy_bytes = round(keys * CACHE_BYTES[context.key_type])
            value_copy_bytes = key_copy_bytes if attention.latent else round(values * CACHE_BYTES[context.value_type])

        if not context.flash_attention:
            return trace.op(result_bytes, *self._score(trace, query, key_copy_bytes, value_copy_bytes, values))

        if not context.has_flash_kernel:  # The CPU attends instead.
            trace.free(query)
            return trace.op(result_bytes)
        if trace.duty.casts_masks:
            self.copy_inputs(trace)
        copies = trace.op(key_copy_bytes, use=Use.CACHE), trace.op(value_copy_bytes, use=Use.CACHE)
        self.copy_inputs(trace)
        if trace.duty.casts_masks and trace.here:
            trace.need(("cast", self.window), self.mask_bytes(uncast=False))
            trace.free(trace.inputs["mask", self.window])
            trace.inputs["mask", self.window] = NO_TENSOR
        converted = 0
        if context.release.converts_cache and context.backend in ("cuda", "rocm"):  # ggml-cuda/fattn-common.cuh
            converted += keys * F16 * (context.key_type != "f16")
            converted += values * F16 * (context.value_type != "f16" and not attention.latent)
        return trace.op(result_bytes + converted, query, *copies, use=Use.CACHE if converted else Use.ACTIVATIONS)

    def _score(self, trace: Trace, query: Span, key_bytes: int, value_bytes: int, values: int) -> tuple[Span, Span]:
        """Without flash attention: the scores, and V as they multiply it. The bytes are those of the cache's copies."""
        waits = trace.duty.fetches and "attn_sinks" in trace.tensors  # Fetching them puts off the other copies.
        if self.context.gave_up_flash:  # V comes first then, since it must be transposed at every step.
            value_copy, key_copy = trace.op(value_bytes, use=Use.CACHE), trace.op(key_bytes, use=Use.CACHE)
            if not waits:
                self.copy_inputs(trace)
            value_copy = trace.op(values * F16, value_copy, use=Use.CACHE)
            scores = trace.op(self.score_bytes, query, key_copy, use=Use.SCORES)
            self.copy_inputs(trace)
            return scores, value_copy
        key_copy = trace.op(key_bytes, use=Use.CACHE)
        early = trace.op(self.score_bytes, query, key_copy, use=Use.SCORES) if waits else None
        self.copy_inputs(trace)
        value_copy = trace.op(value_bytes, use=Use.CACHE)
        if self.attention.latent:
            value_copy = trace.op(values * F16, value_copy, use=Use.CACHE)  # The latent rows, transposed.
        return early or trace.op(self.score_bytes, query, key_copy, use=Use.SCORES), value_copy

    def _join_heads(self, trace: Trace, heads: Span) -> Span:
        if self.context.flash_attention or self.context.kv_offload:
            return trace.op(heads[1], heads)
        trace.free(heads)  # The CPU does it, and sends the result back.
        return trace.op(heads[1])
