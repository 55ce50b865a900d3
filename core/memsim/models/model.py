"""A model as layers of tensors. A catalogue entry, a `config.json` and a GGUF header all become this."""

import math
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property


class Role(StrEnum):
    """What a tensor does, which decides how it is quantised, where it may sit and how often it is read."""

    EMBEDDING = "embedding"  # A table: a token reads one row.
    OUTPUT = "output"
    ATTENTION = "attention"  # Recurrent layers' projections too.
    FEED_FORWARD = "feed-forward"  # Shared experts too: every token reads them.
    EXPERTS = "experts"  # Routed experts and their biases: a token reads only those that it uses.
    ROUTER = "router"
    SMALL = "small"  # Norms, biases and the like.


@dataclass(frozen=True)
class Tensor:
    name: str  # As in a GGUF, less the "blk.N." prefix: "attn_q.weight".
    shape: tuple[int, ...]  # As in a GGUF: the row length first, the number of experts last.
    role: Role

    @cached_property
    def params(self) -> int:
        return math.prod(self.shape)


@dataclass(frozen=True)
class Attention:
    """Attention over a cache that grows with the context.

    Latent attention (MLA) caches one row of `key_dim` values, whose first `value_dim` also serve as the value.
    """

    heads: int
    kv_heads: int
    key_dim: int
    value_dim: int
    window: int | None = None  # A sliding window, or the chunk size if `chunked`.
    chunked: bool = False
    latent: bool = False
    borrows_cache: bool = False  # Reads an earlier layer's cache and stores nothing itself.
    indexer_dim: int = 0  # Sparse attention: values a token in the indexer's own cache.
    top_k: int | None = None  # Sparse attention: the most tokens that a query reads.
    compression: int = 1  # Tokens that share one cached row.

    @property
    def key_values(self) -> int:
        """Values in one row of the K cache."""
        return self.kv_heads * self.key_dim

    @property
    def value_values(self) -> int:
        """Values in one row of the V cache."""
        return 0 if self.latent else self.kv_heads * self.value_dim

    def row_bytes(self, key_bytes: float, value_bytes: float) -> float:
        return self.key_values * key_bytes + self.value_values * value_bytes


@dataclass(frozen=True)
class Recurrent:
    """Mamba, a gated delta net or a short convolution: a fixed state for each sequence."""

    kind: str  # "mamba2", "delta-net" or "convolution".
    heads: int
    state_values: int
    conv_values: int
    state_bytes: int = 2  # Of one state value, as the checkpoint asks. llama.cpp always takes 4.


@dataclass(frozen=True)
class Experts:
    count: int
    used: int
    width: int


@dataclass(frozen=True)
class Layer:
    tensors: tuple[Tensor, ...]
    attention: Attention | None = None
    recurrent: Recurrent | None = None
    feed_forward_width: int = 0  # Of the dense part; beside `experts`, of the shared experts together.
    experts: Experts | None = None

    @cached_property
    def params(self) -> int:
        return sum(tensor.params for tensor in self.tensors)

    @cached_property
    def expert_params(self) -> int:
        return sum(tensor.params for tensor in self.tensors if tensor.role is Role.EXPERTS)

    @cached_property
    def active_params(self) -> int:
        if self.experts is None:
            return self.params
        return self.params - self.expert_params + self.expert_params * self.experts.used // self.experts.count


@dataclass(frozen=True)
class Download:
    """Where one quant of a model can really be had."""

    quant: str
    kind: str  # "ollama" (a tag), "gguf" or "projector" (a file), or "checkpoint" (a Hugging Face repository).
    name: str


@dataclass(frozen=True)
class Model:
    id: str
    name: str
    architecture: str  # llama.cpp's name for it: "qwen35moe".
    width: int
    vocabulary: int
    context_length: int
    inputs: tuple[Tensor, ...]  # The embedding tables.
    layers: tuple[Layer, ...]  # Equal layers are one object.
    outputs: tuple[Tensor, ...]  # The last norm and, unless `tied`, the output matrix.
    tied: bool = False
    vision_params: int = 0
    native_quant: str = "BF16"  # The format of the checkpoint that `id` names.
    native_types: tuple[tuple[Role, str], ...] = ()  # Where that checkpoint departs from its format's usual types.
    native_group_size: int = 128  # In that checkpoint, the INT4 values that share a scale.
    downloads: tuple[Download, ...] = ()
    caveat: str | None = None  # One sentence, if part of this description is a guess.
    file_quant: str | None = None  # If it was read from a GGUF: that file's quant.
    file_types: tuple[str, ...] = ()  # Its tensors' types, with spaces between: the inputs, each layer, the outputs.
    native_bytes: int = 0  # The text model's size in its own checkpoint, if that was read.
    vision_bytes: int = 0  # The vision tower's size, if that was read.

    def __hash__(self) -> int:
        # Models key several caches, and hashing every tensor would cost more than an estimate.
        return hash((self.id, self.width, len(self.layers)))

    @cached_property
    def params(self) -> int:
        ends = sum(tensor.params for tensor in self.inputs + self.outputs)
        return ends + sum(layer.params for layer in self.layers)

    @cached_property
    def active_params(self) -> int:
        """As model cards count them: without the unused experts, or lookup tables beyond the token embedding."""
        tables = sum(tensor.params for tensor in self.inputs[1:])
        return self.params - tables - sum(layer.params - layer.active_params for layer in self.layers)

    @property
    def checkpoint(self) -> str | None:
        """The repository or folder that holds `native_quant`. A GGUF or a lone config names none."""
        return self.id if not self.file_quant and ("/" in self.id or "\\" in self.id) else None

    @cached_property
    def has_experts(self) -> bool:
        return any(layer.experts for layer in self.layers)

    def kv_bytes_per_token(self, key_bytes: float = 2, value_bytes: float = 2) -> int:
        """What one more token costs once every sliding window is full."""
        growing = (layer.attention for layer in self.layers if layer.attention)
        return round(
            sum(
                (each.row_bytes(key_bytes, value_bytes) + each.indexer_dim * key_bytes) / each.compression
                for each in growing
                if not each.borrows_cache and (each.window is None or each.compression > 1)
            )
        )
