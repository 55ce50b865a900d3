"""One request as the engine sees it, and how many it can serve at once."""

from dataclasses import dataclass, replace

from memsim.engines.placement import Limits, Placement
from memsim.scenario import Scenario, Workload
from memsim.speed.batch import Batch
from memsim.units import ceil_div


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


def served_request(scenario: Scenario, placement: Placement) -> Request:
    """A client's earlier context is read again, as far as the engine can't keep every client's between its requests."""
    request, limits, kernels = fitted_request(scenario.workload, placement.limits), placement.limits, placement.kernels
    if not (history := request.cached - request.shared):
        return request
    # A paged pool keeps a chat as a cached prefix; otherwise it stays in its slot.
    held = held_at_once(request, placement)
    kept = held * limits.prefix_caching if placement.kv_pool else min(held, limits.slots)
    chat_bytes = request.length * scenario.model.kv_bytes_per_token(kernels.key_bytes, kernels.value_bytes)
    kept += limits.prompt_cache_bytes / max(1, chat_bytes)
    lost = round(history * max(0, 1 - kept / clients_a_replica(scenario.workload, placement)))
    return replace(request, cached=request.cached - lost, prompt=request.prompt + lost)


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
