"""What Ollama 0.24 expects its llama.cpp runner to allocate (fs/ggml/ggml.go: GraphSize).

The formulas date from before flash attention, so they often budget several times the real compute buffer.
"""

from typing import NamedTuple

from memsim.engines.llamacpp.context import F32, Context, state_bytes
from memsim.models.model import Attention, Model
from memsim.models.weights import Weights

_VALUE_BYTES = {"f16": 2, "q8_0": 1, "q4_0": 0.5}  # Without their scales.


class Graph(NamedTuple):
    """The compute buffer of each GPU, when all layers are offloaded and when only some are."""

    full: int
    partial: int


def expected_caches(model: Model, context: Context) -> list[int]:
    """For each block. Sliding windows are ignored, and a recurrent state counts once."""
    cell = context.tokens * _VALUE_BYTES[context.key_type]
    return [
        int(cell * each.kv_heads * (each.key_dim + each.value_dim)) if (each := layer.attention) else state_bytes(layer)
        for layer in model.layers
    ]


def expected_graph(model: Model, weights: Weights, context: Context, cache_bytes: int) -> Graph:
    attention = model.layers[0].attention
    graph = _by_family(model, weights, attention, context) if attention else None
    if graph is None:
        attentions = [layer.attention for layer in model.layers]
        heads = max(each.heads if each else 0 for each in attentions)
        group = heads // min(each.kv_heads if each else 1 for each in attentions)
        graph = Graph(*[group * cache_bytes // 6] * 2)
    return graph._replace(partial=graph.full) if context.backend == "metal" else graph


def _by_family(model: Model, weights: Weights, attention: Attention, context: Context) -> Graph | None:
    cells, width, heads = context.tokens, model.width, attention.heads
    row = F32 * context.micro_batch  # One value for each token of a micro-batch.
    scores, logits = row * cells * (1 + heads), row * (width + model.vocabulary)
    # After a partial offload, weights are copied in: the output matrix as Q6_K, a projection as Q4_K.
    output, projection = logits + width * model.vocabulary * 105 // 128, width * width * 9 // 16

    match model.architecture:
        case "llama":
            full = max(logits, scores + row * (1 + 4 * width))
            key_width = width // heads * attention.kv_heads
            attending = row * cells * heads + F32 * cells * key_width
            if experts := model.layers[0].experts:
                gate = next(each.bytes for each in weights.layers[0].tensors if "_exps" in each.tensor.name)
                mixing = 3 * gate + row * (2 * experts.width + attention.kv_heads + width + cells + key_width)
                return Graph(full, max(mixing, attending + row * (1024 + key_width)))
            return Graph(
                full, row * width + max(output, attending + row * (1 + width + max(cells, width)) + projection)
            )
        case "gemma" | "gemma2":
            query_width = attention.key_dim * heads
            attending = scores + row * (1 + 2 * width + 2 * query_width)
            copied = F32 * attention.key_dim * cells * 8 + width * query_width * 9 // 16
            return Graph(max(logits, attending + row), max(output, attending + copied))
        case "qwen2":
            attending = scores + row * (1 + 2 * width)
            return Graph(max(logits, attending), max(output, attending + F32 * width * (1 + cells)))
        case "command-r":
            attending = scores + row * (1 + 2 * width) + F32 * width * cells + projection
            return Graph(max(logits, scores + row * (2 + 4 * width)), max(output, attending))
        case "phi2":
            full = max(logits, scores + row * (1 + 4 * width))
            return Graph(full, max(output + row * width, scores + row * (2 + 3 * width)))
    return None
