"""A device's caches, by kind of layer."""

from collections import Counter
from collections.abc import Iterator

from memsim.engines.llamacpp.context import (
    F32,
    attended_cells,
    cell_bytes,
    kv_bytes,
    rotation_bytes,
    state_bytes,
    window_of,
)
from memsim.engines.llamacpp.load import Load
from memsim.engines.llamacpp.plan import Plan
from memsim.models.model import Attention
from memsim.units import format_bytes, plural
from memsim.working import Term


def context_terms(load: Load, plan: Plan, device: int) -> Iterator[Term]:
    model, context = load.model, load.context
    homes = zip(model.layers, load.homes(plan), strict=False)
    layers = [layer for layer, home in homes if home.context_device == device]
    caches = Counter(layer.attention for layer in layers if layer.attention and not layer.attention.borrows_cache)
    for attention, count in caches.items():
        name, meaning = _describe(load, attention)
        slots = f" × {context.streams} slots" * (context.streams > 1)
        cells, cell = attended_cells(model, attention, context), cell_bytes(model, attention, context)
        arithmetic = f"{plural(count, 'layer')}{slots} × {cells:,} tokens × {cell:,.0f} bytes"
        yield Term(name, arithmetic, count * kv_bytes(model, attention, context), meaning)

    for state, count in Counter(map(state_bytes, layers)).items():
        arithmetic = f"{plural(count, 'layer')} × {plural(context.slots, 'slot')} × {state // F32:,} values × 4 bytes"
        meaning = "What a recurrent layer keeps instead of a cache. It doesn't grow with the context."
        yield Term("Recurrent state", arithmetic, count * context.slots * state, meaning)

    for size, count in Counter(rotation_bytes(attention, context) for attention in caches.elements()).items():
        meaning = "Matrices that spread outliers before the cache is quantised."
        yield Term("Rotations", f"{plural(count, 'layer')} × {format_bytes(size)}", count * size, meaning)


def _describe(load: Load, attention: Attention) -> tuple[str, str]:
    context = load.context
    types = " and ".join(dict.fromkeys((context.key_type, context.value_type)))
    row = f"{plural(attention.kv_heads, 'KV head')} × ({attention.key_dim} + {attention.value_dim}) values in {types}"
    if attention.latent:
        row = f"one row of {attention.key_values} values in {context.key_type}, for all heads"
    if attention.indexer_dim and context.release.caches_indexer:
        row += f", and {attention.indexer_dim} for the indexer"
    if attention.compression > 1:
        return "Compressed KV cache", f"Every {attention.compression} tokens share {row}."
    if (window := window_of(load.model, attention)) and not context.swa_full:
        return (
            "Sliding-window KV cache",
            f"The last {window:,} tokens of each slot and a micro-batch; each takes {row}.",
        )
    return "Latent KV cache" if attention.latent else "KV cache", f"Reserved at load. A token takes {row}."
