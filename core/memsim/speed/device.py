"""The time that one device takes over its work, in one pass through the model."""

from collections import defaultdict
from typing import NamedTuple

from memsim.engines.placement import Kernels
from memsim.models.model import Attention, Experts
from memsim.speed.constants import Calibration
from memsim.speed.processors import Processor
from memsim.speed.work import MatrixKind, Work

Times = defaultdict[str, float]  # Seconds, by what they are spent on.
FLOPS_PER_WEIGHT = 2
# For prompts vLLM expands a latent cache into ordinary heads, of 320 values in place of 1088 (mla_attention.py).
EXPANDED_LATENT_SHARE = 0.3
INDEXER_HEADS = 32


class Batch(NamedTuple):
    """Counts are averages, so they need not be whole."""

    decodes: float = 0  # Sequences that each get one more token.
    decode_context: float = 0
    prompt_tokens: float = 0
    prompt_context: float = 0  # What a prompt token looks back on.

    @property
    def tokens(self) -> float:
        return self.decodes + self.prompt_tokens

    def part(self, parts: float) -> "Batch":
        return Batch(self.decodes / parts, self.decode_context, self.prompt_tokens / parts, self.prompt_context)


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
    def __init__(self, work: Work, processor: Processor, kernels: Kernels, width: int, calibration: Calibration):
        self.work, self.processor, self._kernels, self._width = work, processor, kernels, width
        self._matrices = [self._matrix_cost(kind, calibration) for kind in work.matrix_bytes]
        constants = processor.constants
        self.kernel_count = (
            work.tensors
            + work.routed_layers * constants.routing_kernels
            + work.recurrent_layers * constants.recurrent_kernels
        )

    def add_times(self, batch: Batch, times: Times) -> None:
        processor, constants, tokens = self.processor, self.processor.constants, batch.tokens
        read = arithmetic = 0.0
        for cost in self._matrices:
            used, rows = self._use(cost.kind, batch)
            on_vector_units = cost.unpack + rows * cost.vector_token
            on_matrix_units = (rows + cost.idle_tokens) * cost.matrix_token
            read += used * cost.read
            arithmetic += used * min(on_vector_units, on_matrix_units)
        self._add_overlapped(read, arithmetic, times)
        for attention, layers in self.work.attention.items():
            self._add_attention(attention, layers, batch, times)
        if state_values := self.work.state_values / processor.ranks:
            times[processor.memory_name] += batch.decodes * state_values * constants.state_bytes / processor.bytes_s
            scan_ops = batch.prompt_tokens * state_values * constants.scan_ops
            times[processor.compute_name] += scan_ops / processor.vector_flops
        activations = tokens * self.work.layers * self._width * constants.activation_bytes
        times[processor.memory_name] += activations / processor.bytes_s
        times["launches"] += self.kernel_count * constants.kernel_s

    def weight_bytes(self, batch: Batch) -> tuple[float, float]:
        """What this batch reads: of the weights that every token uses, and of the experts."""
        dense = sum(cost.bytes for cost in self._matrices if not cost.kind.experts)
        return dense, sum(cost.bytes * self._use(cost.kind, batch)[0] for cost in self._matrices if cost.kind.experts)

    def _matrix_cost(self, kind: MatrixKind, calibration: Calibration) -> MatrixCost:
        processor, vllm = self.processor, self._kernels.backend == "vllm"
        engine, backend = processor.scopes[:2]
        routed = (f"{backend} experts",) if kind.experts else ()
        constants = calibration.constants(*processor.scopes, f"{engine} {kind.family}", *routed)
        size, params = self.work.matrix_bytes[kind], self.work.matrix_params[kind] / processor.ranks
        peak = processor.fp8_flops if vllm and kind.family == "8-bit" else processor.matrix_flops
        return MatrixCost(
            kind,
            size,
            read=size / processor.ranks / (processor.bytes_s * constants.bandwidth_efficiency),
            unpack=params * constants.unpack_ops / processor.vector_flops,
            vector_token=params * constants.token_ops / processor.vector_flops,
            matrix_token=params * FLOPS_PER_WEIGHT / (peak * constants.matrix_efficiency),
            idle_tokens=constants.idle_tokens,
        )

    def _use(self, kind: MatrixKind, batch: Batch) -> tuple[float, float]:
        """The share of these matrices that the batch uses, and the tokens that each of those multiplies."""
        tokens = max(1, batch.decodes if kind.logits else batch.tokens)
        if kind.experts is None:
            return 1, tokens
        touched = share_touched(kind.experts, tokens, self.processor.constants.expert_evenness)
        return touched, tokens * kind.experts.used / (kind.experts.count * touched)

    def _add_attention(self, attention: Attention, layers: int, batch: Batch, times: Times) -> None:
        processor, constants, kernels = self.processor, self.processor.constants, self._kernels
        heads = layers * attention.heads / processor.ranks
        cache_share = layers / min(processor.ranks, attention.kv_heads)
        row_flops = heads * 2 * (attention.key_dim + attention.value_dim)
        score_bytes = 0 if kernels.flash_attention else heads * constants.score_bytes
        if batch.decodes:
            rows, indexed = (batch.decodes * count for count in rows_read(attention, batch.decode_context))
            cached = rows * cache_share * attention.row_bytes(kernels.key_bytes, kernels.value_bytes)
            cached += indexed * layers * attention.indexer_dim * kernels.key_bytes
            ops = rows * row_flops * constants.decode_attention_ops
            if kernels.key_bytes < 2:
                ops += rows * cache_share * attention.row_bytes(1, 1) * constants.cache_unpack_ops
            read = (cached + rows * score_bytes) / (processor.bytes_s * constants.cache_efficiency)
            self._add_overlapped(read, ops / processor.vector_flops, times)
        if batch.prompt_tokens:
            rows, indexed = (batch.prompt_tokens * count for count in rows_read(attention, batch.prompt_context))
            expanded = EXPANDED_LATENT_SHARE if attention.latent and kernels.backend == "vllm" else 1
            flops = rows * row_flops * expanded + indexed * layers * INDEXER_HEADS * 2 * attention.indexer_dim
            times[processor.compute_name] += flops / (processor.matrix_flops * constants.prompt_attention_efficiency)
            times[processor.memory_name] += rows * score_bytes / processor.bytes_s

    def _add_overlapped(self, read: float, arithmetic: float, times: Times) -> None:
        if read:
            power = self.processor.constants.overlap
            reading, computing = read**power, arithmetic**power
            scale = (reading + computing) ** (1 / power - 1)
            times[self.processor.memory_name] += reading * scale
            times[self.processor.compute_name] += computing * scale


def share_touched(experts: Experts, tokens: float, evenness: float) -> float:
    """The share of a layer's experts that some token picks. Popular experts make it grow slower than chance would."""
    if experts.used >= experts.count:
        return 1
    one_token = (1 - experts.used / experts.count) ** (-1 / evenness) - 1
    return float(1 - (1 + one_token * tokens) ** -evenness)


def rows_read(attention: Attention, context: float) -> tuple[float, float]:
    """The rows that one query reads: of the cache, and of a sparse layer's index."""
    if attention.window and attention.compression == 1:
        return min(context, attention.window / (2 if attention.chunked else 1)), 0
    stored = context / attention.compression
    return min(stored, attention.top_k or stored) + min(context, attention.window or 0), stored
