"""A block's tensors, in the order in which the engine makes them (src/llama-graph.cpp, src/models/).

Operations that overwrite their input, such as activations and most sums, take no room and are left out.
"""

from collections.abc import Sequence

from memsim.engines.llamacpp.arena import ELSEWHERE, NO_TENSOR, Span
from memsim.engines.llamacpp.attention import Attending
from memsim.engines.llamacpp.context import F32
from memsim.engines.llamacpp.trace import RESIDUAL, Trace
from memsim.models.model import Experts, Layer, Recurrent


class Block:
    def __init__(self, trace: Trace, layer: Layer, width: int, tokens: int) -> None:
        self.trace, self.layer = trace, layer
        self.column = tokens * F32  # Bytes of one value for every token.
        self.hidden = width * self.column

    def mix(self, residual: Span, attending: Attending | None, slots: int, last: bool = False) -> Span:
        """The first half of a block: attention, or its recurrent stand-in."""
        trace, recurrent = self.trace, self.layer.recurrent
        if not trace.here and (attending or recurrent):  # This device has only the block's experts to run.
            trace.free(residual)
            return ELSEWHERE, self.hidden
        # The GPU before has made the norm. If the cache is in RAM, the residual comes in later, with the cache.
        arrives_late = attending and not recurrent and residual[0] == ELSEWHERE and residual[1]
        if arrives_late and not trace.duty.holds_cache:
            trace.awaited = residual[1]
        else:
            residual = trace.bring(residual)
        if recurrent:
            scanned = self._recur(recurrent, trace.op(self.hidden), slots)
            residual = trace.multiply("ssm_out", self.hidden, scanned, residual)
        if attending:
            attended = attending.replay(trace, trace.op(self.hidden))
            residual = trace.inputs.pop(RESIDUAL, residual)
            if last:
                trace.drop_inputs()
            residual = trace.multiply("attn_output", self.hidden, attended, residual)
        return residual

    def feed_forward(self, residual: Span, upcoming: Sequence[Attending] = ()) -> Span:
        """The inputs of the `upcoming` blocks come in with the last weight that this one fetches."""
        trace, experts, width = self.trace, self.layer.experts, self.layer.feed_forward_width
        if not (experts or width):
            return residual
        normed = trace.op(self.hidden)
        if experts is None:
            result = self._dense("", normed, upcoming)
        elif width:
            result = self._route(experts, normed, NO_TENSOR, () if trace.duty.fetches else upcoming)
            trace.free(self._dense("_shexp" if "ffn_up_shexp" in trace.tensors else "", normed, upcoming))
        else:
            result = self._route(experts, normed, normed, upcoming)
        result = trace.bring(result)
        trace.free(trace.bring(residual))
        return result

    def _route(self, experts: Experts, normed: Span, spent: Span, upcoming: Sequence[Attending]) -> Span:
        trace = self.trace
        scores = trace.multiply("ffn_gate_inp", experts.count * self.column)
        ranking = trace.op(experts.count * self.column)
        shares = trace.op(experts.used * self.column, scores)
        active, ranking = self._widen("_exps", experts.width, experts.used, normed, spent, ranking)
        weight = trace.turn_to("ffn_down_exps")
        active = trace.bring(active)
        self._receive(() if "ffn_down_exps.bias" in trace.tensors else upcoming)
        each = trace.op(trace.rows("ffn_down_exps") * experts.used * self.column, weight, active, ranking)
        self._receive(upcoming)
        trace.free(shares)
        return trace.op(self.hidden, each)

    def _dense(self, kind: str, normed: Span, upcoming: Sequence[Attending]) -> Span:
        active, _ = self._widen(kind, self.layer.feed_forward_width, 1, normed, normed, NO_TENSOR)
        weight = self.trace.turn_to(f"ffn_down{kind}")
        active = self.trace.bring(active)
        self._receive(upcoming)
        return self.trace.op(self.hidden, weight, active)

    def _receive(self, upcoming: Sequence[Attending]) -> None:
        for attending in upcoming:
            attending.copy_inputs(self.trace, holds_cache=True)

    def _widen(self, kind: str, width: int, used: int, normed: Span, spent: Span, ranking: Span) -> tuple[Span, Span]:
        """Gate and up, for each of the `used` experts. Some models have no gate, or fuse it with up."""
        trace, size = self.trace, width * used * self.column
        up_name = f"ffn_gate_up{kind}" if f"ffn_gate_up{kind}" in trace.tensors else f"ffn_up{kind}"
        has_gate, fused = f"ffn_gate{kind}" in trace.tensors, trace.rows(up_name) == 2 * width

        weight = trace.turn_to(f"ffn_gate{kind}" if has_gate else up_name)
        copy = trace.op(normed[1]) if normed[0] == ELSEWHERE else NO_TENSOR
        ranking = trace.bring(ranking)
        if has_gate:
            gate = trace.op(size, weight)
            up = trace.multiply(up_name, size, spent, copy)
            active = trace.op(size, trace.bring(gate), up)
        else:
            up = trace.op(size * (1 + fused), weight, spent, copy)
            active = trace.op(size, up) if fused else up
        return active, ranking

    def _recur(self, recurrent: Recurrent, normed: Span, slots: int) -> Span:
        """src/models/delta-net-base.cpp and mamba-base.cpp: a short convolution, then a scan from the saved state."""
        trace, column = self.trace, self.column
        projection = next((name for name in ("attn_qkv", "ssm_in", "shortconv.in_proj") if trace.rows(name)), "")
        channels = trace.rows("ssm_conv1d") * column or self.hidden
        inner = trace.tensors["ssm_out"].tensor.shape[0] * column if "ssm_out" in trace.tensors else self.hidden
        state_bytes = recurrent.state_values * F32 * slots

        history = trace.op(recurrent.conv_values * F32 * slots)
        if "attn_gate" not in trace.tensors:  # One projection makes the gate as well, so it lasts to the end.
            projected = trace.multiply(projection, trace.rows(projection) * column, normed)
            convolved = trace.op(channels, trace.op(channels + history[1], history))
            scanned = trace.op(inner + state_bytes, trace.op(state_bytes))
            summed = trace.op(inner, trace.op(inner, convolved), scanned)
            return trace.op(inner, summed, projected)
        projected = trace.multiply(projection, channels)
        window = trace.op(channels + history[1], history, projected)
        state = trace.op(state_bytes)
        convolved = trace.op(channels, window)
        queries_and_keys = trace.op(max(channels - inner, 0))
        scanned = trace.op(inner + state_bytes, queries_and_keys, convolved, state)
        result = trace.op(inner, scanned)
        gate = trace.multiply("attn_gate", inner, normed)
        trace.free(trace.op(inner, gate))
        return result
