"""One request as the engine sees it, and how many it can serve at once."""

from dataclasses import dataclass, replace

from memsim.engines.placement import Limits, Placement
from memsim.scenario import LlamaServer, Scenario, Vllm, Workload
from memsim.speed.batch import Batch
from memsim.units import MIB, ceil_div


@dataclass(frozen=True, slots=True)
class Request:
    cached: int  # Tokens that need no computing: earlier context, and a shared prefix.
    shared: int  # The prefix, if the engine reuses it.
    prompt: int
    output: int

    @property
    def length(self) -> int:
        return self.cached + self.prompt + self.output

    def batch(self, decodes: float, prompt_tokens: float = 0) -> Batch:
        """A step with requests like this one, each halfway through its part."""
        return Batch(decodes, self.length - self.output / 2, prompt_tokens, self.cached + self.prompt / 2)


def fitted_request(workload: Workload, limits: Limits) -> Request:
    """Cut to the longest request that the engine takes: old context goes first, and the reply keeps at least half."""
    room = max(2, limits.request_tokens)
    output = min(workload.output_tokens, max(room // 2, room - workload.prompt_tokens))
    prompt = min(workload.prompt_tokens, room - output)
    cached = min(workload.cached_tokens, room - output - prompt)
    shared = min(workload.shared_tokens, prompt - 1) if limits.prefix_caching else 0
    return Request(cached + shared, shared, prompt - shared, output)


def with_history_reread(request: Request, scenario: Scenario, placement: Placement, clients: int) -> Request:
    """A client's earlier context is still there only if the cache can keep every client's between its requests."""
    engine, kernels, history = scenario.engine, placement.kernels, request.cached - request.shared
    kept = held_at_once(request, placement)
    if isinstance(engine, Vllm):
        kept *= engine.enable_prefix_caching
    else:
        kept = min(kept, placement.limits.slots)
        if isinstance(engine, LlamaServer):
            token_bytes = scenario.model.kv_bytes_per_token(kernels.key_bytes, kernels.value_bytes)
            kept += engine.cache_ram * MIB / max(1, token_bytes * request.length)
    lost = round(history * max(0, 1 - kept / clients))
    return replace(request, cached=request.cached - lost, prompt=request.prompt + lost) if lost else request


def held_at_once(request: Request, placement: Placement) -> float:
    """How many of these requests one replica's cache holds."""
    held = placement.limits.requests_held
    if placement.kv_pool is None:
        return held(request.length)
    # A paged pool hands out blocks as replies grow, and keeps one copy of a shared prefix.
    beside_prefix = max(0, 1 - 1 / max(1, held(request.shared))) if request.shared else 1
    return beside_prefix * held(request.length - request.shared - request.output // 2)


def most_running(request: Request, placement: Placement) -> int:
    limits = placement.limits
    return max(1, int(min(limits.slots, limits.batch_tokens, held_at_once(request, placement))))


def all_clients(workload: Workload) -> int:
    return min(workload.concurrency, workload.requests or workload.concurrency)


def clients_a_replica(workload: Workload, placement: Placement) -> int:
    """Of the busiest."""
    return ceil_div(all_clients(workload), placement.layout.replicas)
