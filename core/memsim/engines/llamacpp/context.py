"""The engine's context: its cells and slots, and the cache that each block keeps for them."""

from dataclasses import dataclass, replace

from memsim.engines.llamacpp.releases import Release
from memsim.models.model import Attention, Layer, Model
from memsim.models.quants import CACHE_BYTES
from memsim.units import ceil_div, round_up

CELL_PADDING = 256
F16, F32 = 2, 4
_ROTATION = 64
FLOAT_TYPES = ("f32", "f16", "bf16")
# These attend to the whole context, whatever window their config names (src/models/).
_IGNORE_WINDOWS = frozenset({"llama", "mistral3", "phi3", "phimoe", "qwen2", "qwen2moe", "qwen3", "starcoder2"})


@dataclass(frozen=True, slots=True)
class Context:
    """Settings with nothing left to choose."""

    release: Release
    backend: str
    tokens: int  # --ctx-size, before padding.
    slots: int = 1
    unified: bool = False
    ubatch_size: int = 512
    key_type: str = "f16"
    value_type: str = "f16"
    flash_attention: bool = True
    gave_up_flash: bool = False  # -fa auto turned it off, after the cache had been laid out for it.
    kv_offload: bool = True
    swa_full: bool = False

    @property
    def streams(self) -> int:
        """Separate caches: one for each slot, or one for all."""
        return 1 if self.unified else self.slots

    @property
    def stream_cells(self) -> int:
        """Tokens that one stream holds (src/llama-context.cpp)."""
        return round_up(max(round_up(self.tokens, CELL_PADDING) // self.streams, 1), CELL_PADDING)

    @property
    def cells(self) -> int:
        return self.stream_cells * self.streams

    @property
    def micro_batch(self) -> int:
        return min(self.ubatch_size, self.tokens)

    @property
    def transposes_values(self) -> bool:
        """Whether the V cache is stored transposed, as attention without flash reads it."""
        return not (self.flash_attention or self.gave_up_flash)

    def without_auto_flash(self) -> "Context":
        return replace(self, flash_attention=False, gave_up_flash=True)

    @property
    def has_flash_kernel(self) -> bool:
        """Whether the GPU has flash attention for these cache types (ggml-cuda/fattn.cu)."""
        if self.backend == "metal":
            return self.key_type == self.value_type
        return self.key_type == self.value_type or self.backend not in ("cuda", "rocm") or self.release.converts_cache


def window_of(model: Model, attention: Attention) -> int | None:
    return None if model.architecture in _IGNORE_WINDOWS else attention.window


def attended_cells(model: Model, attention: Attention, context: Context) -> int:
    """Cells in one stream of a block's cache (src/llama-kv-cache-iswa.cpp)."""
    cells, window = context.stream_cells, window_of(model, attention)
    if window is None or context.swa_full:
        recent = cells
    else:
        sequences = context.slots if context.unified else 1
        recent = round_up(min(cells, window * sequences + context.micro_batch), CELL_PADDING)
    if attention.compression == 1:
        return recent
    return ceil_div(cells, attention.compression) + (recent if window else 0)


def cache_bytes(model: Model, layer: Layer, context: Context) -> int:
    """All that one block reserves for the context, at load."""
    total = state_bytes(layer) * context.slots
    if (attention := layer.attention) and not attention.borrows_cache:
        total += kv_bytes(model, attention, context) + rotation_bytes(attention, context)
    return total


def kv_bytes(model: Model, attention: Attention, context: Context) -> int:
    return round(attended_cells(model, attention, context) * context.streams * cell_bytes(model, attention, context))


def rotation_bytes(attention: Attention, context: Context) -> int:
    sides = (*rotations(attention, context), attention.indexer_dim) if context.release.stores_rotations else ()
    return sum(side * side * F32 for side in sides)


def rotations(attention: Attention, context: Context) -> tuple[int, int]:
    """The sides of the matrices that spread the outliers of a quantised K and V, or 0 (src/llama-kv-cache.cpp)."""
    keys = context.key_type not in FLOAT_TYPES and attention.key_dim % _ROTATION == 0
    values = context.value_type not in FLOAT_TYPES and attention.value_dim % _ROTATION == 0 and not attention.latent
    largest_power_of_two = attention.key_dim & -attention.key_dim
    return largest_power_of_two * keys, _ROTATION * values


def state_bytes(layer: Layer) -> int:
    """One sequence's recurrent state, which is f32 whatever the cache types (src/llama-memory-recurrent.cpp)."""
    return (layer.recurrent.state_values + layer.recurrent.conv_values) * F32 if layer.recurrent else 0


def cell_bytes(model: Model, attention: Attention, context: Context) -> float:
    """One token's K and V in one block (src/llama-kv-cache.cpp)."""
    keys, values = attention.key_values + attention.indexer_dim * context.release.caches_indexer, attention.value_values
    if values and context.transposes_values:
        # Every block's rows are then as long as the longest.
        values = max(layer.attention.value_values for layer in model.layers if layer.attention)
    return keys * CACHE_BYTES[context.key_type] + values * CACHE_BYTES[context.value_type]
