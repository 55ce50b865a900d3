"""Ollama 0.24's own engine: llama.cpp's kernels, with a cache and a home for vision of its own."""

from functools import lru_cache

from memsim.engines.llamacpp.context import CELL_PADDING, Context, state_bytes, window_of
from memsim.engines.llamacpp.load import Buffers, Load
from memsim.engines.llamacpp.plan import Plan
from memsim.layout import HOST
from memsim.models.model import Attention, Layer, Model
from memsim.models.quants import CACHE_BYTES
from memsim.models.weights import Weights
from memsim.units import MIB, round_up

_CHECKPOINTS = 24  # Copies of each recurrent state, on the layer's own device (kvcache/recurrent.go).
_REMEMBERED_TOKENS = {"gemma4": 4096, "gpt-oss": 4096}  # Kept beyond a sliding window (model/models/).
# It reserves the graph of the largest image. We don't know the tower's shape; logged loads take about this much.
_VISION_GRAPH_BYTES = 900 * MIB


class GoLoad(Load):
    def __init__(self, model: Model, weights: Weights, context: Context, gpus: tuple[int, ...]) -> None:
        super().__init__(model, weights, context, gpus)
        by_layer = {id(layer): self._cache_bytes(layer) for layer, _ in self.distinct_layers()}
        self.caches = [by_layer[id(layer)] for layer in model.layers]
        # All but the token embedding goes with the output layer, the vision tower too (ml/backend/ggml/ggml.go).
        self._other_tables = weights.inputs.bytes - weights.inputs.tensors[0].bytes
        self._vision_graph = _VISION_GRAPH_BYTES if weights.vision_bytes else 0

    def layer_sizes(self) -> list[int]:
        """All that moves with each layer."""
        weights = self.weights
        blocks = (layer.bytes + cache for layer, cache in zip(weights.layers, self.caches, strict=True))
        return [*blocks, weights.output.bytes + self._other_tables + weights.vision_bytes + self._vision_graph]

    def text_graph(self, plan: Plan, device: int) -> int:
        return super().buffers(plan, device).compute

    def pipelines(self, plan: Plan) -> bool:
        return False

    def buffers(self, plan: Plan, device: int, may_pipeline: bool = True) -> Buffers:
        weights, experts, _, compute = super().buffers(plan, device)
        if device == HOST:
            weights -= self._other_tables
        if device == plan[-1].device:
            second_copy = self.weights.tied_bytes if device == HOST else 0  # Even beside the embedding.
            weights += self._other_tables + self.weights.vision_bytes + second_copy
            compute += self._vision_graph
        cache = sum(sum(self.caches[run.start : run.stop]) for run in plan if run.device == device)
        return Buffers(weights, experts, cache, compute)

    def _cache_bytes(self, layer: Layer) -> int:
        total = state_bytes(layer) * self.context.slots * (1 + _CHECKPOINTS)
        if (attention := layer.attention) and not attention.borrows_cache:
            # Latent attention stores its values again, beside the keys that contain them (model/models/deepseek2).
            values = attention.kv_heads * (attention.key_dim + attention.value_dim)
            total += round(self._cells(attention) * values * CACHE_BYTES[self.context.key_type])
        return total

    def _cells(self, attention: Attention) -> int:
        """kvcache/causal.go. Chunked attention saves nothing."""
        context, cells = self.context, self.context.tokens
        if (window := window_of(self.model, attention)) and not attention.chunked:
            kept = max(_REMEMBERED_TOKENS.get(self.model.architecture, 0), window + (context.slots > 1))
            if kept * context.slots < context.tokens:
                cells = kept * context.slots + context.micro_batch
        return round_up(cells, CELL_PADDING)


go_load_of = lru_cache(maxsize=128)(GoLoad)
