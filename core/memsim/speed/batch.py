"""What one step works on, and how much of the model and the cache that touches."""

from typing import NamedTuple

from memsim.models.model import Attention, Experts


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
