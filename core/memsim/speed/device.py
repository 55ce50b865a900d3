"""The time that one device takes over its work, in one pass through the model."""

from collections.abc import Iterator
from typing import NamedTuple

from memsim.engines.placement import Kernels
from memsim.models.model import Attention
from memsim.speed.batch import Batch, rows_read, share_touched
from memsim.speed.constants import ConstantTable
from memsim.speed.processors import Processor
from memsim.speed.spent import Spent, overlapped
from memsim.speed.work import MatrixKind, Work

FLOPS_PER_WEIGHT = 2
MOST_VECTOR_TOKENS = 8  # llama.cpp uses the matrix units only for more than this (ggml-cuda/mmvq.cuh).
SMALLEST_TILE = 8
# For prompts vLLM expands a latent cache into ordinary heads, of 320 values in place of 1088 (mla_attention.py).
EXPANDED_LATENT_SHARE = 0.3
INDEXER_HEADS = 32


class MatrixCost(NamedTuple):
    """Seconds for all the matrices of one kind, were each of them used."""

    kind: MatrixKind
    bytes: float
    read: float
    unpack: float
    vector_token: float
    matrix_token: float
    idle_tokens: float


class DeviceCost:
    def __init__(self, work: Work, processor: Processor, kernels: Kernels, width: int, table: ConstantTable) -> None:
        self.work, self.processor, self._kernels, self._width = work, processor, kernels, width
        self._vllm = kernels.backend == "vllm"
        self._matrices = [self._matrix_cost(kind, table) for kind in work.matrix_bytes]
        constants = processor.constants
        self.kernel_count = (
            work.launches["matrix"]
            + work.launches["norm"] * constants.norm_kernels
            + work.launches["routing"] * constants.routing_kernels
            + work.launches["scored routing"] * constants.scored_routing_kernels
            + work.launches["recurrent"] * constants.recurrent_kernels
        )
        if any(self._activation_flops(kind) > processor.matrix_flops for kind in work.matrix_bytes):
            self.kernel_count += work.layers * constants.quantise_kernels

    def spent(self, batch: Batch) -> Iterator[Spent]:
        processor, constants, tokens = self.processor, self.processor.constants, batch.tokens
        size = read_s = arithmetic_s = 0.0
        for cost in self._matrices:
            used, rows = self._use(cost.kind, batch)
            size += used * cost.bytes / processor.ranks
            read_s += used * cost.read
            arithmetic_s += self._arithmetic(cost, used, rows)
        if size:
            yield overlapped("weights", processor.memory, size, read_s, arithmetic_s, constants.overlap, tokens)
        for attention, layers in self.work.attention.items():
            yield from self._attention(attention, layers, batch)
        if state_values := self.work.state_values / processor.ranks:
            state, scan_ops = batch.decodes * state_values * constants.state_bytes, state_values * constants.scan_ops
            yield self._moving("state", state)
            yield self._computing("scan", batch.prompt_tokens * scan_ops, processor.vector_flops)
        yield self._moving("activations", tokens * self.work.layers * self._width * constants.activation_bytes)
        kernels = self.kernel_count * (1 + constants.batch_kernels * min(1, max(0, tokens - 1)))
        kernel_s = constants.kernel_s / processor.correction.launches
        yield Spent("kernels", "launches", kernels * kernel_s, (kernels, kernel_s))

    def weight_bytes(self, batch: Batch) -> tuple[float, float]:
        """What this batch reads: of the weights that every token uses, and of the experts."""
        dense = sum(cost.bytes for cost in self._matrices if not cost.kind.experts)
        return dense, sum(cost.bytes * self._use(cost.kind, batch)[0] for cost in self._matrices if cost.kind.experts)

    def _matrix_cost(self, kind: MatrixKind, table: ConstantTable) -> MatrixCost:
        processor = self.processor
        engine, backend = processor.scopes[:2]
        routed = (f"{backend} experts",) if kind.experts else ()
        constants = table.constants(*processor.scopes, f"{engine} {kind.family}", f"{backend} {kind.family}", *routed)
        size, params = self.work.matrix_bytes[kind], self.work.matrix_params[kind] / processor.ranks
        width = min(self._width, (kind.experts.width if kind.experts else 4 * self._width) / processor.ranks)
        flops_s = self._activation_flops(kind) * constants.matrix_efficiency / (1 + constants.narrow_width / width)
        return MatrixCost(
            kind,
            size,
            read=size / processor.ranks / (processor.bytes_s * constants.bandwidth_efficiency),
            unpack=params * constants.unpack_ops / processor.vector_flops,
            vector_token=params * constants.token_ops / processor.vector_flops,
            matrix_token=params * FLOPS_PER_WEIGHT / flops_s,
            idle_tokens=constants.idle_tokens,
        )

    def _arithmetic(self, cost: MatrixCost, used: float, rows: float) -> float:
        if self._vllm or self.processor.memory == "RAM":  # One kind of kernel, whose tile grows with the batch.
            idle_tokens = min(cost.idle_tokens, rows + SMALLEST_TILE - 2)
            return used * (cost.unpack + (rows + idle_tokens) * cost.matrix_token)
        on_matrix_units = used * (rows + cost.idle_tokens) * cost.matrix_token
        if experts := cost.kind.experts:
            # Each token unpacks its own experts, whether or not another has done so.
            routed = experts.used / experts.count
            tokens, once, each = used * rows / routed, 0.0, routed * (cost.unpack + cost.vector_token)
        else:
            tokens, once, each = rows, cost.unpack, cost.vector_token
        on_vector_units = once + each * min(tokens, MOST_VECTOR_TOKENS)
        towards_matrix_units = min(1, max(0, tokens / MOST_VECTOR_TOKENS - 1))
        return on_vector_units + towards_matrix_units * max(0, on_matrix_units - on_vector_units)

    def _activation_flops(self, kind: MatrixKind) -> float:
        """vLLM quantises the activations too, where the GPU has units for the weights' format."""
        processor = self.processor
        peaks = (
            {"fp8": processor.fp8_flops, "int8": processor.int8_flops, "fp4": processor.fp4_flops} if self._vllm else {}
        )
        return peaks.get(kind.family, processor.matrix_flops)

    def _use(self, kind: MatrixKind, batch: Batch) -> tuple[float, float]:
        """The share of these matrices that the batch uses, and the tokens that each of those multiplies."""
        tokens = max(1, batch.decodes if kind.logits else batch.tokens)
        if kind.experts is None:
            return 1, tokens
        touched = share_touched(kind.experts, tokens, self.processor.constants.expert_evenness)
        return touched, tokens * kind.experts.used / (kind.experts.count * touched)

    def _attention(self, attention: Attention, layers: int, batch: Batch) -> Iterator[Spent]:
        processor, constants, kernels = self.processor, self.processor.constants, self._kernels
        heads = layers * attention.heads / processor.ranks
        cache_share = layers / min(processor.ranks, attention.kv_heads)
        row_flops = heads * 2 * (attention.key_dim + attention.value_dim)
        score_bytes = 0 if kernels.flash_attention else heads * constants.score_bytes
        if batch.decodes:
            rows, indexed = (batch.decodes * count for count in rows_read(attention, batch.decode_context))
            size = rows * (cache_share * attention.row_bytes(kernels.key_bytes, kernels.value_bytes) + score_bytes)
            size += indexed * layers * attention.indexer_dim * kernels.key_bytes
            ops = rows * row_flops * constants.decode_attention_ops
            if kernels.key_bytes < 2:
                ops += rows * cache_share * attention.row_bytes(1, 1) * constants.cache_unpack_ops
            read_s = size / (processor.bytes_s * constants.cache_efficiency)
            yield overlapped("cache", processor.memory, size, read_s, ops / processor.vector_flops, constants.overlap)
        if batch.prompt_tokens:
            rows, indexed = (batch.prompt_tokens * count for count in rows_read(attention, batch.prompt_context))
            expanded = EXPANDED_LATENT_SHARE if attention.latent and self._vllm else 1
            flops = rows * row_flops * expanded + indexed * layers * INDEXER_HEADS * 2 * attention.indexer_dim
            yield self._computing("attention", flops, processor.matrix_flops * constants.prompt_attention_efficiency)
            if score_bytes:
                yield self._moving("scores", rows * score_bytes)

    def _moving(self, purpose: str, size: float) -> Spent:
        return Spent(purpose, self.processor.memory, size / self.processor.bytes_s, (size, self.processor.bytes_s))

    def _computing(self, purpose: str, flops: float, flops_s: float) -> Spent:
        return Spent(purpose, self.processor.memory, flops / flops_s, (flops, flops_s), computing=1)
