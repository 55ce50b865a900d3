"""How many GPUs a workload needs: replicas behind a load balancer, each on a few GPUs."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import cache

from memsim.advice.compare import format_rate, format_wait
from memsim.advice.context import chosen_context, needed_context, request_tokens, with_context, with_slots
from memsim.advice.deployment import Deployment, Targets
from memsim.advice.fixes.hardware import in_a_laptop
from memsim.advice.outcome import Outcome
from memsim.advice.quality import usual_quants, with_quant
from memsim.advice.tune.options import with_defaults
from memsim.advice.tune.vllm import SERVER_GPUS, starts_up, with_widest_split
from memsim.errors import InputError
from memsim.estimate import Estimate, estimate
from memsim.hardware.gpus import find_gpu
from memsim.scenario import Scenario
from memsim.speed.result import Speed
from memsim.units import ceil_div, format_tokens

__all__ = ["Deployment", "Targets", "alternatives", "size", "why_none"]

OTHER_GPUS = ("b200", "h200", "h100-sxm-80", "mi300x", "a100-sxm-80", "rtx-pro-6000-server", "l40s")
_WIDTHS = (1, 2, 4, 8)
_WIDTHS_OVER_NODES = (16, 32, 64)
_MOST_SLOTS = 256  # Of Ollama and llama-server.


def size(scenario: Scenario, targets: Targets) -> list[Deployment]:
    """On the machine's first GPU, in the scenario's format: one for each width of replica, fewest GPUs first."""
    if not scenario.machine.gpus:
        raise InputError("choose the type of GPU to size a deployment for")
    if (tokens := request_tokens(scenario)) > scenario.model.context_length:
        limit = format_tokens(scenario.model.context_length)
        raise InputError(f"a request of {tokens:,} tokens is past the model's limit of {limit}")
    return sorted(_deployments(scenario, targets), key=_rank)


def alternatives(scenario: Scenario, targets: Targets) -> Iterator[Deployment]:
    """The best deployment in each smaller format, then on each other GPU."""
    for variant in _variants(scenario):
        yield from size(variant, targets)[:1]


def why_none(scenario: Scenario) -> str:
    """For a search that found nothing: how near one user with a replica to themselves comes."""
    alone = scenario.with_workload(concurrency=1, requests=None)
    answers = [estimate(_server(alone, width)) for width in _widths(scenario)]
    name = scenario.machine.gpus[0].name
    if not (speeds := [answer.speed for answer in answers if answer.speed]):
        return f"It won't load on any number of {name}. {answers[-1].placement.reason}"
    fastest, soonest = max(speed.decode_tok_s for speed in speeds), min(speed.ttft_ms for speed in speeds)
    return (
        f"No number of {name} meets the targets: even a lone user gets at most {format_rate(fastest)}, "
        f"and waits at least {format_wait(soonest)} for the first token."
    )


def _widths(scenario: Scenario) -> tuple[int, ...]:
    one_to_a_computer = scenario.machine.unified or in_a_laptop(scenario.machine)
    return (1,) if one_to_a_computer else _WIDTHS + _WIDTHS_OVER_NODES * (not scenario.gguf)


def _variants(scenario: Scenario) -> Iterator[Scenario]:
    quants = usual_quants(scenario.model, scenario.gguf)
    formats = [with_quant(scenario, quant) for quant in dict.fromkeys((*quants[:1], *quants[-2:]))]
    smaller = [each for each in formats if each.weights.bytes < 0.9 * scenario.weights.bytes]
    yield from smaller
    if not scenario.gguf and getattr(scenario.engine, "kv_cache_dtype", None) == "auto":
        eight_bits = next((each for each in smaller if each.quant == "FP8"), scenario)
        yield eight_bits.with_engine(kv_cache_dtype="fp8")
    for gpu in map(find_gpu, OTHER_GPUS):
        if scenario.machine.gpus and gpu.id != scenario.machine.gpus[0].id:
            yield scenario.with_machine(gpus=(gpu,), os="linux")


def _rank(deployment: Deployment) -> tuple[float, float, float]:
    return deployment.gpus, deployment.gpus_with_margin or float("inf"), -deployment.total_tok_s


def _deployments(scenario: Scenario, targets: Targets) -> Iterator[Deployment]:
    found = False
    for width in _widths(scenario):
        if found and width > SERVER_GPUS:
            return
        server = _server(scenario, width)
        if (server.gguf or starts_up(server)) and (deployment := _fewest_replicas(server, targets)):
            found = True
            yield deployment


def _server(scenario: Scenario, width: int) -> Scenario:
    server = scenario.with_machine(gpus=scenario.machine.gpus[:1] * width)
    tokens = max(chosen_context(server.engine) or needed_context(server), request_tokens(server))
    server = with_context(server, min(tokens, server.model.context_length))
    return with_defaults(server) if server.gguf else with_widest_split(server)


def _fewest_replicas(server: Scenario, targets: Targets) -> Deployment | None:
    users = server.workload.concurrency

    @cache
    def serving(clients: int) -> Estimate:
        requests = server.workload.requests and ceil_div(server.workload.requests * clients, users)
        share = server.with_workload(concurrency=clients, requests=requests)
        return estimate(with_slots(share, min(clients, _MOST_SLOTS)) if share.gguf else share)

    def fewest(met: Callable[[Speed], bool], least: int) -> int | None:
        def will_do(replicas: int) -> bool:
            speed = serving(ceil_div(users, replicas)).speed
            return speed is not None and met(speed)

        if not will_do(users):
            return None
        most = least
        while not will_do(most):
            least, most = most + 1, min(2 * most, users)
        return bisect_left(range(most), True, least, key=will_do)

    if (replicas := fewest(targets.met, 1)) is None:
        return None
    clients = ceil_div(users, replicas)
    busiest = serving(clients)
    assert busiest.speed is not None
    total = busiest.speed.total_tok_s * users / clients
    return Deployment(Outcome.of(busiest), replicas, fewest(targets.met_with_margin, replicas), total)
