"""One block's tensors, in the order in which the engine makes them (src/llama-graph.cpp and src/models/).

Operations that overwrite their input, such as rotary embedding and most norms and sums, take no room and are left out.
"""

from memsim.engines.llamacpp.arena import ELSEWHERE, NO_TENSOR, Span, Trace
from memsim.engines.llamacpp.context import F16, F32, FLOAT_TYPES, Context, attended_cells
from memsim.models.model import Attention, Experts, Layer, Model, Recurrent
from memsim.models.quants import CACHE_BYTES


class Block:
    """Replays a block into a trace. `masks` holds the attention masks that outlive it, by their number of cells."""

    def __init__(self, trace: Trace, model: Model, context: Context, tokens: int, masks: dict[int, Span]) -> None:
        self.trace, self.model, self.context, self.masks = trace, model, context, masks
        self.tokens = tokens
        self.column = tokens * F32  # Bytes of one value for every token.
        self.hidden = model.width * self.column

    def mix(self, layer: Layer, residual: Span) -> Span:
        """The first half of a block: attention or its recurrent stand-in."""
        trace = self.trace
        residual = trace.bring(residual)
        if layer.recurrent:
            residual = trace.multiply("ssm_out", self.hidden, self._recur(layer, layer.recurrent), residual)
        if attention := layer.attention:
            attended = self._attend_latent(layer, attention) if attention.latent else self._attend(layer, attention)
            residual = trace.multiply("attn_output", self.hidden, attended, residual)
        return residual

    def feed_forward(self, layer: Layer, residual: Span) -> Span:
        trace = self.trace
        if not (layer.experts or layer.feed_forward_width):
            return residual
        normed = trace.op(self.hidden)
        if layer.experts is None:
            result = self._project(layer.feed_forward_width, self.hidden, "", normed, normed)
        elif layer.feed_forward_width:
            result = self._route(layer.experts, normed, NO_TENSOR)
            trace.free(self._project(layer.feed_forward_width, self.hidden, "_shexp", normed, normed))
        else:
            result = self._route(layer.experts, normed, normed)
        result = trace.bring(result)
        trace.free(trace.bring(residual))
        return result

    def _project(self, width: int, result_bytes: int, suffix: str, normed: Span, spent: Span) -> Span:
        """Gate, up and down."""
        trace, size = self.trace, width * self.column
        gate = copy = NO_TENSOR
        if f"ffn_gate{suffix}" in trace.weights:
            weight = trace.turn_to(f"ffn_gate{suffix}")
            copy = trace.op(normed[1]) if normed[0] == ELSEWHERE else NO_TENSOR
            gate = trace.op(size, weight)
        up = trace.multiply(f"ffn_up{suffix}", size, spent, copy)
        active = trace.op(size, trace.bring(gate), up) if gate[1] else up
        weight = trace.turn_to(f"ffn_down{suffix}")
        return trace.op(result_bytes, weight, trace.bring(active))

    def _route(self, experts: Experts, normed: Span, spent: Span) -> Span:
        trace = self.trace
        scores = trace.multiply("ffn_gate_inp", experts.count * self.column)
        ranking = trace.op(experts.count * self.column)
        shares = trace.op(experts.used * self.column, scores)
        each = self._project(experts.width * experts.used, self.hidden * experts.used, "_exps", normed, spent)
        trace.free(ranking, shares)
        return trace.op(self.hidden, each)

    def _attend(self, layer: Layer, attention: Attention) -> Span:
        trace, context, column = self.trace, self.context, self.column
        query_bytes = attention.heads * attention.key_dim * column
        # A quantised cache is rotated first, which spreads its outliers.
        rotate_keys, rotate_values = context.key_type not in FLOAT_TYPES, context.value_type not in FLOAT_TYPES

        normed = trace.op(self.hidden)
        gated = _rows(layer, "attn_q") * column == 2 * query_bytes
        gate = trace.multiply("attn_q", 2 * query_bytes) if gated else NO_TENSOR
        query = trace.op(query_bytes) if gated else trace.multiply("attn_q", query_bytes)
        if rotate_keys:
            query = trace.op(query_bytes, query)
        values = trace.multiply("attn_v", attention.value_values * column)
        if rotate_values:
            values = trace.op(values[1], values)
        keys = trace.multiply("attn_k", attention.key_values * column, normed)
        if rotate_keys:
            keys = trace.op(keys[1], keys)
        trace.free(keys, values)

        result = self._read_cache(attention, query, attention.value_dim)
        if rotate_values:
            result = trace.op(result[1], result)
        if gated:
            trace.free(trace.op(query_bytes, gate))
        return result

    def _attend_latent(self, layer: Layer, attention: Attention) -> Span:
        """src/models/deepseek2.cpp: the queries are projected into the cache's latent space, and the result back."""
        trace, column = self.trace, self.column
        heads = attention.heads * column
        normed = trace.op(self.hidden)
        if rank := _rows(layer, "attn_q_a"):
            low_rank = trace.multiply("attn_q_a", rank * column)
            query = trace.multiply("attn_q_b", _rows(layer, "attn_q_b") * column, low_rank)
        else:
            query = trace.multiply("attn_q", _rows(layer, "attn_q") * column)
        absorbed = trace.multiply("attn_k_b", attention.value_dim * heads)
        rotary = trace.op((attention.key_dim - attention.value_dim) * heads, query)
        query = trace.op(attention.key_dim * heads, absorbed, rotary)
        trace.free(trace.multiply("attn_kv_a_mqa", attention.key_dim * column, normed))
        return self._read_cache(attention, query, _rows(layer, "attn_v_b") or attention.value_dim)

    def _read_cache(self, attention: Attention, query: Span, head_values: int) -> Span:
        trace, context = self.trace, self.context
        cells = attended_cells(self.model, attention, context)
        keys = attention.key_values * cells * context.streams
        values = keys if attention.latent else attention.value_values * cells * context.streams
        result_bytes = attention.heads * attention.value_dim * self.column

        if attends_on_host(context):
            trace.here = False
            query = trace.bring(query)
        key_copy = value_copy = NO_TENSOR
        if not trace.duty.holds_cache:
            key_copy = trace.op(round(keys * CACHE_BYTES[context.key_type]))
            value_copy = trace.op(round(values * CACHE_BYTES[context.value_type]))
        self.need_mask(cells)
        if context.flash_attention:
            if context.release.converts_cache and context.backend in ("cuda", "rocm"):
                result_bytes += keys * F16 * (context.key_type != "f16")
                result_bytes += values * F16 * (context.value_type != "f16" and not attention.latent)
            result = trace.op(result_bytes, query, key_copy, value_copy)
        else:
            scores = trace.op(cells * attention.heads * self.column, query, key_copy)
            if attention.latent:
                value_copy = trace.op(values * F16, value_copy)  # The latent rows, transposed.
            result = trace.op(result_bytes, scores, value_copy)
        size = attention.heads * head_values * self.column
        if attention.latent:
            result = trace.multiply("attn_v_b", size, result)
        if attention.latent or not context.flash_attention:
            result = trace.op(size, result)  # The heads are put back in the order of the tokens.
        trace.here = trace.duty.runs
        return trace.bring(result) if result[0] == ELSEWHERE else result

    def need_mask(self, cells: int) -> None:
        trace, context = self.trace, self.context
        if not trace.here:
            return
        if cells not in self.masks:
            self.masks[cells] = trace.take(cells * self.tokens * mask_bytes(context))
        if context.flash_attention and not context.release.half_masks and -cells not in self.masks:
            self.masks[-cells] = trace.op(cells * self.tokens * F16, self.masks[cells])
            self.masks[cells] = NO_TENSOR

    def _recur(self, layer: Layer, recurrent: Recurrent) -> Span:
        """src/models/delta-net-base.cpp and mamba-base.cpp: a short convolution, then a scan from the saved state."""
        trace, column, slots = self.trace, self.column, self.context.slots
        projection = next((name for name in ("attn_qkv", "ssm_in", "shortconv.in_proj") if _rows(layer, name)), "")
        channels = (_rows(layer, "ssm_conv1d") or self.model.width) * column
        inner = (_columns(layer, "ssm_out") or self.model.width) * column
        state_bytes = recurrent.state_values * F32 * slots

        normed = trace.op(self.hidden)
        history = trace.op(recurrent.conv_values * F32 * slots)
        projected = trace.multiply(projection, _rows(layer, projection) * column or channels)
        window = trace.op(channels + history[1], history, projected)
        state = trace.op(state_bytes)
        convolved = trace.op(channels, window)
        queries_and_keys = trace.op(max(channels - inner, 0))
        scanned = trace.op(inner + state_bytes, queries_and_keys, convolved, state)
        result = trace.op(inner, scanned)
        trace.free(trace.multiply("attn_gate", inner, normed))
        return result


def attends_on_host(context: Context) -> bool:
    """Whether the CPU computes attention even for a block that is on a GPU."""
    if context.backend == "cpu":
        return False
    return not (context.has_flash_kernel if context.flash_attention else context.kv_offload)


def mask_bytes(context: Context) -> int:
    """Of one cell for one token, as the mask leaves the host."""
    return F16 if context.flash_attention and context.release.half_masks else F32


def _shape(layer: Layer, name: str) -> tuple[int, ...]:
    return next((tensor.shape for tensor in layer.tensors if tensor.name == f"{name}.weight"), (0, 0))


def _rows(layer: Layer, name: str) -> int:
    return _shape(layer, name)[1]


def _columns(layer: Layer, name: str) -> int:
    return _shape(layer, name)[0]
