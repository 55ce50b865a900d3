"""What every release settles before it looks for room, and what comes of the search."""

from dataclasses import dataclass

from memsim.engines.llamacpp.load import Load
from memsim.engines.llamacpp.memory import Allocation
from memsim.engines.llamacpp.plan import Plan
from memsim.engines.ollama.cards import Card, find_cards
from memsim.engines.ollama.families import ONE_AT_A_TIME, family_of
from memsim.engines.ollama.mapping import Unmapped
from memsim.engines.ollama.releases import Release, find_release
from memsim.layout import Layout
from memsim.models.weights import Weights
from memsim.scenario import Ollama, Scenario
from memsim.units import GIB

CONTEXT_TIERS = ((47 * GIB, 262144), (23 * GIB, 32768), (0, 4096))  # Total VRAM, and num_ctx (server/routes.go).
DEFAULT_BATCH = 512  # api/types.go
_SHORTEST_CONTEXT, _SHORTEST_WITH_VISION = 4, 2048  # server/sched.go


@dataclass(frozen=True, slots=True)
class Request:
    scenario: Scenario
    options: Ollama
    release: Release
    weights: Weights
    cards: tuple[Card, ...]  # Empty with num_gpu 0.
    num_ctx: int
    parallel: int
    num_gpu: int | None

    @property
    def tokens(self) -> int:
        """Each request has a context of its own, all reserved at load."""
        return self.num_ctx * self.parallel

    @property
    def layers(self) -> int:
        return len(self.scenario.model.layers) + 1

    @property
    def partial_by_hand(self) -> bool:
        return self.num_gpu is not None and self.num_gpu < self.layers


@dataclass(frozen=True, slots=True)
class Launch:
    request: Request
    allocation: Allocation
    size: int  # The SIZE of `ollama ps`,
    size_vram: int  # and the part of it that Ollama counts as VRAM.
    batch_tokens: int
    why_unmapped: Unmapped | None  # None if the file is mapped.
    refusal: str | None = None
    notes: tuple[str, ...] = ()
    cache_ram_mib: int = 0  # Only llama-server has a prompt cache.

    @property
    def load(self) -> Load:
        return self.allocation.load

    @property
    def plan(self) -> Plan:
        return self.allocation.plan

    @property
    def layout(self) -> Layout:
        return self.allocation.layout


def read_request(scenario: Scenario, options: Ollama) -> Request:
    model, cards = scenario.model, find_cards(scenario.machine)
    vram, layers = sum(card.total for card in cards), len(model.layers) + 1
    asked = options.num_ctx or next(tokens for least, tokens in CONTEXT_TIERS if vram >= least)
    shortest = _SHORTEST_WITH_VISION if model.vision_params else _SHORTEST_CONTEXT
    num_gpu = layers if options.num_gpu == "all" else options.num_gpu
    return Request(
        scenario=scenario,
        options=options,
        release=find_release(options.version),
        weights=scenario.weights,
        cards=() if num_gpu == 0 else cards,
        num_ctx=min(max(asked, shortest), model.context_length),
        parallel=1 if family_of(model) in ONE_AT_A_TIME else options.num_parallel,
        num_gpu=None if num_gpu is None else min(num_gpu, layers),
    )
