"""What Ollama 0.30 decides from a rough size, before it starts llama-server (server/sched.go)."""

from collections.abc import Sequence

from memsim.engines.ollama.cards import Card, by_library
from memsim.engines.ollama.mapping import Unmapped, unless_asked
from memsim.engines.ollama.request import DEFAULT_BATCH, Request
from memsim.engines.platform import ram_budget
from memsim.units import GB, GIB, MIB

_COMFORTABLE_SHARE = 0.8  # Of free VRAM.
# A larger micro-batch: the context above which it is tried, the share of VRAM that the model may fill, and its cost.
_LARGER_BATCHES = ((2048, 32768, 0.6, 2 * GIB), (1024, 4096, 0.75, 768 * MIB))
_SMALL_BATCH, _SMALL_CARD, _SHORT_CONTEXT = 256, 8 * GIB, 4096
_RAM_HEADROOM, _RAM_HEADROOM_SHARE = 8 * GB, 0.1


def rough_size(request: Request) -> int:
    """The file, and an f16 cache as if every block attended to everything (llm/llama_server.go)."""
    model = request.scenario.model
    attentions = [layer.attention for layer in model.layers]
    heads = max((each.heads for each in attentions if each), default=0)
    kv_heads = min(each.kv_heads if each else 1 for each in attentions)
    token_bytes = 2 * 2 * len(attentions) * kv_heads * (heads and model.width // heads)
    return _file_size(request) + token_bytes * request.tokens


def choose_cards(request: Request, size: int) -> list[Card]:
    """The roomiest GPU if it holds the model with ease, else all those of the library that has the most."""
    if not request.cards:
        return []
    roomiest = max(request.cards, key=lambda card: card.free)
    if size <= roomiest.free * _COMFORTABLE_SHARE:
        return [roomiest]
    return max(by_library(request.cards), key=_free)


def choose_batch(request: Request, cards: Sequence[Card], size: int) -> int:
    if request.options.flash_attention is False and _library(cards) == "cuda":
        cramped = request.tokens > _SHORT_CONTEXT and any(card.free <= _SMALL_CARD for card in cards)
        return _SMALL_BATCH if cramped else DEFAULT_BATCH
    free = _free(cards)
    for batch, above, share, cost in _LARGER_BATCHES:
        affordable = not free or (size <= free * share and size + cost <= free * _COMFORTABLE_SHARE)
        if request.tokens > above and affordable:
            return batch
    return DEFAULT_BATCH


def why_unmapped(request: Request, cards: Sequence[Card], size: int) -> Unmapped | None:
    machine, library, default = request.scenario.machine, _library(cards), None
    if machine.system == "linux" and machine.unified and library in ("cuda", "rocm"):
        return Unmapped.DIRECT_IO  # llm/llama_server.go
    if library == "metal":
        partial = size > _free(cards) if request.num_gpu is None else request.partial_by_hand
        default = Unmapped.METAL_PARTIAL if partial else None
    elif machine.system == "linux" and size <= _free(cards) * _COMFORTABLE_SHARE:
        ram = ram_budget(machine)
        headroom = max(_RAM_HEADROOM, ram.capacity * _RAM_HEADROOM_SHARE)
        default = Unmapped.SHORT_OF_RAM if ram.free < _file_size(request) + headroom else None
    return unless_asked(request.options.use_mmap, machine.system, library, default)


def _file_size(request: Request) -> int:
    """Ollama's own files hold the vision tower too."""
    return request.weights.bytes + request.weights.vision_bytes


def _free(cards: Sequence[Card]) -> int:
    return sum(card.free for card in cards)


def _library(cards: Sequence[Card]) -> str:
    return cards[0].library if cards else "cpu"
