"""What an engine makes of a scenario: all of the answer but the speed."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from memsim.layout import Layout
from memsim.working import Part, Term


class Verdict(StrEnum):
    ALL_ON_GPU = "ALL ON GPU"
    CPU_OFFLOAD = "CPU OFFLOAD"
    SSD_SPILL = "SSD SPILL"
    WONT_LOAD = "WONT LOAD"
    KV_STARVED = "KV STARVED"
    TIGHT = "TIGHT"
    HEALTHY = "HEALTHY"


@dataclass(frozen=True, slots=True)
class Kernels:
    """The code that runs a step."""

    backend: str  # llama.cpp's "cuda", "rocm", "vulkan", "metal", "sycl" or "cpu"; or "vllm".
    release: tuple[int, ...]  # For vLLM (0, 36); for llama.cpp the build of the release followed, (9222,).
    flash_attention: bool
    key_bytes: float  # Of one cached value.
    value_bytes: float
    graph_tokens: int = 0  # The largest step that vLLM replays from a CUDA graph; 0 when it runs eagerly.


@dataclass(frozen=True, slots=True)
class Limits:
    """What the scheduler of one replica may do."""

    slots: int  # Requests that may run at once.
    request_tokens: int  # The longest request.
    batch_tokens: int  # Tokens scheduled in one step.
    micro_batch_tokens: int  # Tokens computed in one pass over the weights.
    prefix_caching: bool  # Whether a prefix that requests share is computed once.
    # How many requests of a given length the cache holds at once, whatever `slots` is.
    requests_held: Callable[[int], float] = field(compare=False)
    prompt_cache_bytes: int = 0  # RAM for the caches of chats that have lost their slot.


@dataclass(frozen=True, slots=True)
class KvPool:
    """As vLLM's start-up log prints them."""

    tokens: int
    max_concurrency: float


@dataclass(frozen=True, slots=True)
class Placement:
    verdict: Verdict
    finding: str  # The reason, but for any `remedy`.
    notes: tuple[str, ...]
    settings: Mapping[str, object]  # `name`, `version` and every option, with automatic choices filled in.
    layout: Layout
    kernels: Kernels
    limits: Limits
    command: str
    kv_pool: KvPool | None = None
    processor: str | None = None  # The PROCESSOR column of `ollama ps`: "48%/52% CPU/GPU".
    # The terms that add up to one part of one device, which is named as in `Layout.devices`.
    terms: Callable[[str, Part], Iterable[Term]] = field(default=lambda device, part: (), compare=False)
    # What to change, where it takes a search to know. Curves and advice never ask.
    remedy: Callable[[], str] | None = field(default=None, compare=False)

    @property
    def reason(self) -> str:
        """One plain sentence; for WONT LOAD, a second that says what to change."""
        return f"{self.finding} {self.remedy()}" if self.remedy else self.finding

    @property
    def loads(self) -> bool:
        return self.verdict is not Verdict.WONT_LOAD
