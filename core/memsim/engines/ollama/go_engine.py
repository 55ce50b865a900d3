"""Ollama 0.24's own engine: llama.cpp's kernels, with a cache and a home for vision of its own."""

import itertools
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from memsim.engines.llamacpp.context import CELL_PADDING, Context, state_bytes, window_of
from memsim.engines.llamacpp.load import Buffers, Load
from memsim.engines.llamacpp.plan import Plan
from memsim.layout import HOST
from memsim.models.model import Attention, Layer, Model
from memsim.models.quants import CACHE_BYTES
from memsim.models.weights import Weights
from memsim.units import MIB, format_bytes, format_params, plural, round_up
from memsim.working import Part, Term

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

    def text_graphs(self, plan: Plan) -> dict[int, int]:
        """For each GPU of any plan. They are numbered anew from this load's first, so that one load serves a search."""
        numbers = dict(zip((run.device for run in plan if run.device != HOST), itertools.count(self.gpus[0])))
        renumbered = tuple(run._replace(device=numbers.get(run.device, HOST)) for run in plan)
        return {gpu: Load.buffers(self, renumbered, number).compute for gpu, number in numbers.items()}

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
        return self._state_bytes(layer) + self._kv_bytes(layer.attention)

    def _state_bytes(self, layer: Layer) -> int:
        return state_bytes(layer) * self.context.slots * (1 + _CHECKPOINTS)

    def _kv_bytes(self, attention: Attention | None) -> int:
        if attention is None or attention.borrows_cache:
            return 0
        # Latent attention stores its values again, beside the keys that contain them (model/models/deepseek2).
        values = attention.kv_heads * (attention.key_dim + attention.value_dim)
        return round(self._cells(attention) * values * CACHE_BYTES[self.context.key_type])

    def _cells(self, attention: Attention) -> int:
        """kvcache/causal.go. Chunked attention saves nothing."""
        context, cells = self.context, self.context.tokens
        if (window := window_of(self.model, attention)) and not attention.chunked:
            kept = max(_REMEMBERED_TOKENS.get(self.model.architecture, 0), window + (context.slots > 1))
            if kept * context.slots < context.tokens:
                cells = kept * context.slots + context.micro_batch
        return round_up(cells, CELL_PADDING)

    def terms(self, plan: Plan, device: int, part: Part, may_pipeline: bool = True) -> Iterator[Term]:
        if part == "context":
            yield from self._cache_terms(plan, device)
        elif part == "weights":
            yield from self._weight_terms(plan, device)
        else:
            yield from super().terms(plan, device, part)
            if device == plan[-1].device:
                guess = "A guess at the room to encode the largest image."
                yield Term("Vision tower", f"about {format_bytes(self._vision_graph)}", self._vision_graph, guess)

    def _weight_terms(self, plan: Plan, device: int) -> Iterator[Term]:
        from memsim.engines.llamacpp.working.weights import stored_term

        weights, (embedding, *tables) = self.weights, self.weights.inputs.tensors
        if device == HOST:
            yield stored_term("Input embedding", [embedding], "The table of token vectors. It always stays in RAM.")
        ends = ("Input embedding", "Output layer")
        yield from (term for term in super().terms(plan, device, "weights") if term.name not in ends)
        if device != plan[-1].device:
            return
        copy = " It is a second copy of the input embedding." * self.model.tied
        yield stored_term("Output layer", weights.output.tensors, f"It scores every token of the vocabulary.{copy}")
        if tables:
            yield stored_term("Per-layer embeddings", tables, "This release keeps them with the output layer.")
        if params := self.model.vision_params:
            arithmetic = f"{format_params(params)} parameters × {8 * weights.vision_bytes / params:.3g} bits"
            yield Term("Vision tower", arithmetic, weights.vision_bytes, "Loaded whether or not you send images.")

    def _cache_terms(self, plan: Plan, device: int) -> Iterator[Term]:
        context = self.context
        layers = [layer for run in plan if run.device == device for layer in self.model.layers[run.start : run.stop]]
        for attention, count in Counter(layer.attention for layer in layers if layer.attention).items():
            cells, size = self._cells(attention), self._kv_bytes(attention)
            row = f"{plural(attention.kv_heads, 'KV head')} × ({attention.key_dim} + {attention.value_dim}) values"
            yield Term(
                "Sliding-window KV cache" if cells < context.tokens else "KV cache",
                f"{plural(count, 'layer')} × {cells:,} tokens × {size / cells:,.0f} bytes",
                count * size,
                f"Reserved at load. A token takes {row} in {context.key_type}.",
            )
        for size, count in Counter(map(self._state_bytes, layers)).items():
            copies = context.slots * (1 + _CHECKPOINTS)
            arithmetic = f"{plural(count, 'layer')} × {copies} copies × {format_bytes(size / copies)}"
            meaning = f"Each request's state, and the {_CHECKPOINTS} checkpoints of it that this release keeps."
            yield Term("Recurrent state", arithmetic, count * size, meaning)


go_load_of = lru_cache(maxsize=16)(GoLoad)
