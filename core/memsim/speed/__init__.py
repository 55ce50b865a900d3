"""How fast a placement serves a workload: what one step costs, and requests through slots or batches."""

from memsim.engines.placement import Placement
from memsim.scenario import Scenario
from memsim.speed.constants import fitted
from memsim.speed.figures import Run, run_workload
from memsim.speed.ranges import likely_ranges
from memsim.speed.request import fitted_request, held_at_once
from memsim.speed.result import Speed
from memsim.units import format_tokens

LIMITS = {
    "GPU memory": "GPU memory speed",
    "GPU compute": "GPU compute",
    "RAM": "RAM speed",
    "CPU": "CPU speed",
    "SSD": "SSD speed",
    "PCIe": "PCIe speed",
    "GPU links": "Links between GPUs",
    "launches": "Kernel launches",
    "prompts": "Reading prompts",
}


def predict_speed(scenario: Scenario, placement: Placement) -> Speed:
    run = run_workload(scenario, placement, fitted())
    request, traffic, replicas = run.server.request, run.traffic, placement.layout.replicas
    shares = _time_shares(run)
    # Little's law: requests in a stage are their rate times their stay in it.
    requests_s = run.figures["total_tok_s"] / request.output
    serving_s = traffic.first_token - traffic.queue + (request.output - 1) * traffic.token_gap
    running = min(requests_s * serving_s, run.slots * replicas)
    return Speed(
        **run.figures,
        limited_by=LIMITS[next(iter(shares))],
        time_shares=shares,
        ranges=likely_ranges(run.figures, placement, run.server.cost.processor.scopes, traffic.prompts_share),
        running=running,
        waiting=max(0, requests_s * (traffic.queue + serving_s) - running),
        most_running=run.slots * replicas,
        cache_share=min(1, running / replicas / max(1, held_at_once(request, placement))),
    )


def workload_notes(scenario: Scenario, placement: Placement) -> tuple[str, ...]:
    workload = scenario.workload
    asked = workload.cached_tokens + workload.prompt_tokens + workload.output_tokens
    kept = fitted_request(workload, placement.limits).length
    if kept == asked:
        return ()
    return (f"A request of {asked:,} tokens is longer than the context, so it is cut to {format_tokens(kept)}.",)


def _time_shares(run: Run) -> dict[str, float]:
    """A step that only decodes, by what it waits for; and prompts as one more share, where they hold others up."""
    server, traffic = run.server, run.traffic
    times = server.cost.times(server.request.batch(traffic.running))
    step_s = sum(times.values())
    prompts = max(0, 1 - step_s / traffic.token_gap)
    shares = {name: seconds / step_s * (1 - prompts) for name, seconds in times.items()} | {"prompts": prompts}
    return {name: shares[name] for name in sorted(shares, key=shares.__getitem__, reverse=True) if shares[name] > 1e-9}
