"""From a placement and a workload to the figures of speed, before their ranges are known."""

from typing import NamedTuple

from memsim.engines.placement import Placement
from memsim.scenario import Scenario
from memsim.speed.constants import ConstantTable
from memsim.speed.disk import loading
from memsim.speed.request import all_clients, clients_a_replica, fitted_request, most_running, served_request
from memsim.speed.service import Server
from memsim.speed.spent import Spent
from memsim.speed.step import StepCost
from memsim.speed.traffic import Clients, Traffic


class Run(NamedTuple):
    figures: dict[str, float]  # By their names in `Speed`.
    alone: Server  # For a request that has the engine to itself.
    server: Server
    traffic: Traffic  # Of the busiest replica.
    slots: int  # Of one replica.

    def step(self) -> list[tuple[Spent, float]]:
        """A step that only decodes, for the usual batch."""
        return self.server.cost.spent(self.server.request.batch(self.traffic.running))


def run_workload(scenario: Scenario, placement: Placement, table: ConstantTable) -> Run:
    workload, limits = scenario.workload, placement.limits
    request = fitted_request(workload, limits)
    alone = Server(StepCost(scenario, placement, table), request, limits.batch_tokens)
    slots = most_running(request, placement)
    count = clients_a_replica(workload, placement)
    replicas = all_clients(workload) / count
    server = Server(alone.cost, served_request(scenario, placement), limits.batch_tokens)
    pool_bound = placement.kv_pool is not None and slots < limits.slots
    clients = Clients(server, count, workload, slots, pool_bound)
    traffic = (
        clients.finite(max(count, round(workload.requests / replicas))) if workload.requests else clients.endless()
    )
    figures = {
        "tpot_ms": 1000 * traffic.token_gap,
        "decode_tok_s": 1 / traffic.token_gap,
        "prefill_tok_s": request.prompt / alone.prompt_alone_s(),
        "ttft_ms": 1000 * traffic.first_token,
        "ttft_p95_ms": 1000 * traffic.late_first_token,
        "total_tok_s": replicas * traffic.requests_s * request.output,
        "load_s": sum(item.seconds for item in loading(scenario, placement)),
    }
    return Run(figures, alone, server, traffic, slots)
