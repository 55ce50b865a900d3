"""The first few requests of a workload, played out from the moment that their clients start together."""

import heapq
import math
from dataclasses import dataclass

from memsim.engines.placement import Placement
from memsim.scenario import Scenario
from memsim.speed.constants import fitted
from memsim.speed.request import all_clients, clients_a_replica, most_running, served_request
from memsim.speed.result import RequestSpan
from memsim.speed.step import StepCost
from memsim.units import ceil_div

MOST_ROWS = 32
ROUNDS = 2


@dataclass(slots=True)
class _Running:
    client: int
    sent: float
    started: float
    prompt_left: int
    output_left: int
    first_token: float = 0


def clients_a_row(scenario: Scenario, placement: Placement) -> int:
    return ceil_div(clients_a_replica(scenario.workload, placement), MOST_ROWS)


def request_timeline(scenario: Scenario, placement: Placement) -> tuple[RequestSpan, ...]:
    """Of one replica. A span's client is a row, which may stand for several clients that keep together."""
    workload, group = scenario.workload, clients_a_row(scenario, placement)
    request = served_request(scenario, placement)
    cost, most = StepCost(scenario, placement, fitted()), most_running(request, placement)
    everyone = clients_a_replica(workload, placement)
    clients = ceil_div(everyone, group)
    total = min(ROUNDS * clients, round(clients * (workload.requests or math.inf) / all_clients(workload), 0))
    # A row's clients run side by side as far as there are slots, and else one after another.
    slots = max(1, round(most / group))
    abreast = min(everyone / clients, most / slots)
    prompt, output = round(request.prompt * everyone / clients), round(request.output * everyone / clients / abreast)
    arrivals = [(0.0, client) for client in range(clients)]
    running: list[_Running] = []
    spans: list[RequestSpan] = []
    now = 0.0
    while arrivals or running:
        now = now if running else max(now, arrivals[0][0])
        while arrivals and arrivals[0][0] <= now and len(running) < slots:
            sent, client = heapq.heappop(arrivals)
            running.append(_Running(client, sent, now, prompt, output))
        decoding = [each for each in running if not each.prompt_left]
        chunks = _prompt_chunks(running, max(1, placement.limits.batch_tokens - round(abreast * len(decoding))))
        step_s = cost.seconds(request.batch(abreast * len(decoding), sum(tokens for _, tokens in chunks)))

        # The same step repeats until a prompt or a reply ends, or a request arrives for a free slot.
        repeats = [each.output_left for each in decoding] + [each.prompt_left // tokens for each, tokens in chunks]
        if arrivals and len(running) < slots:
            repeats.append(math.ceil((arrivals[0][0] - now) / step_s))
        steps = max(1, min(repeats))
        now += steps * step_s
        for each in decoding:
            each.output_left -= steps
        for each, tokens in chunks:
            each.prompt_left -= steps * tokens
            if not each.prompt_left:
                each.first_token, each.output_left = now, each.output_left - 1

        for each in [each for each in running if not each.output_left]:
            if len(spans) + len(running) + len(arrivals) < total:
                heapq.heappush(arrivals, (now + workload.think_s, each.client))
            running.remove(each)
            spans.append(RequestSpan(each.client, each.sent, each.started, each.first_token, now))
    return tuple(sorted(spans))


def _prompt_chunks(running: list[_Running], room: int) -> list[tuple[_Running, int]]:
    chunks = []
    for each in running:
        if tokens := min(each.prompt_left, room):
            chunks.append((each, tokens))
            room -= tokens
    return chunks
