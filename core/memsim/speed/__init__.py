"""How fast a placement serves a workload: what one step costs, and requests through slots or batches."""

from collections.abc import Iterator

from memsim.engines.placement import Placement
from memsim.scenario import Scenario
from memsim.speed.constants import fitted
from memsim.speed.figures import Run, run_workload
from memsim.speed.ranges import likely_ranges
from memsim.speed.request import fitted_request, held_at_once, served_request
from memsim.speed.result import Speed
from memsim.speed.spent import by_resource
from memsim.units import format_tokens

LIMITS = {  # For each resource, its name as a limit and what that means.
    "GPU memory": ("GPU memory speed", "Reading weights and cache from VRAM. A smaller quant reads less."),
    "GPU compute": ("GPU compute", "Unpacking and multiplying on the GPU. It grows with the batch."),
    "RAM": ("RAM speed", "Reading what didn't fit on the GPU. More channels or faster RAM help."),
    "CPU": ("CPU speed", "Unpacking and multiplying on the CPU. More cores help."),
    "SSD": ("SSD speed", "Reading again what RAM can't keep. More RAM ends it."),
    "PCIe": ("PCIe speed", "Moving weights from RAM to the GPU."),
    "GPU links": ("Links between GPUs", "Adding up the results of the GPUs that share each layer."),
    "launches": ("Kernel launches", "Fixed costs for each operation and step, whatever their size."),
    "prompts": ("Reading prompts", "Other requests' prompts, which hold up the replies."),
    "preemption": ("A full KV pool", "Replies that are set aside for want of room, and computed again."),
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
        limited_by=LIMITS[next(iter(shares))][0],
        time_shares=shares,
        ranges=likely_ranges(run.figures, placement, run.server.cost.processor.scopes, traffic.prompts_share),
        running=running,
        waiting=max(0, requests_s * (traffic.queue + serving_s) - running),
        most_running=run.slots * replicas,
        cache_share=min(1, running / replicas / max(1, held_at_once(request, placement))),
        calibrated=any(each.correction in (scenario.machine.calibration or ()) for each in run.server.cost.processors),
    )


def workload_notes(scenario: Scenario, placement: Placement) -> Iterator[str]:
    workload = scenario.workload
    asked = workload.cached_tokens + workload.prompt_tokens + workload.output_tokens
    request = fitted_request(workload, placement.limits)
    if request.length < asked:
        kept = format_tokens(request.length)
        yield f"A request of {asked:,} tokens is longer than the context, so it is cut to {kept}."
    served = served_request(scenario, placement)
    if lost := served.prompt - request.prompt:
        yield f"The engine can't keep every client's chat so far, so the mean request reads {lost:,} tokens again."


def _time_shares(run: Run) -> dict[str, float]:
    """A token's gap, by what it waits for."""
    traffic, times = run.traffic, by_resource(run.step())
    times["prompts"] = max(0, traffic.token_gap - traffic.stalled - sum(times.values()))
    times["preemption"] = traffic.stalled
    whole = sum(times.values())
    shares = {name: seconds / whole for name, seconds in times.items()}
    return {name: shares[name] for name in sorted(shares, key=shares.__getitem__, reverse=True) if shares[name] > 1e-9}
