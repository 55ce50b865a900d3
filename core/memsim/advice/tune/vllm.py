"""vLLM: how the GPUs are divided into replicas, stages and slices, then the scheduler's limits."""

from collections.abc import Iterator

from memsim.advice.outcome import queues, throughput
from memsim.advice.tune.options import FULLEST_UTILIZATION
from memsim.engines.vllm.allocation import allocate
from memsim.engines.vllm.launch import Launch, resolve
from memsim.engines.vllm.refusals import memory_refusals, setup_refusals
from memsim.engines.vllm.splitting import uneven_split
from memsim.estimate import Estimate, estimate
from memsim.scenario import Scenario, Vllm
from memsim.units import ceil_div, round_up

SERVER_GPUS = 8
_WIDEST_TENSOR_PARALLEL = 16
_STEP_TOKENS = (512, 1024, 2048, 4096, 8192, 16384, 32768)
_MOST_REQUESTS = 4096
_SPLITS_REFINED = 3


def search(defaults: Estimate, quick: bool) -> Iterator[Estimate]:
    splits = list(_splits(defaults.scenario))
    starts = [estimate(each) for each in splits if starts_up(each)]
    starts = starts or [estimate(lean) for lean in map(_leanest, splits) if starts_up(lean)]
    yield from starts
    for best in sorted(starts, key=throughput, reverse=True)[: 1 if quick else _SPLITS_REFINED]:
        for vary in (_limits, _steps):
            trials = [estimate(each) for each in vary(best, quick) if starts_up(each)]
            yield from trials
            best = max([best, *trials], key=throughput)


def starts_up(scenario: Scenario) -> bool:
    """Quicker than a placement, which for a refusal also searches for a remedy."""
    launch = _launch(scenario)
    return not (next(setup_refusals(launch), None) or next(memory_refusals(allocate(launch)), None))


def with_widest_split(scenario: Scenario) -> Scenario:
    """One replica on all the GPUs: slices as far as the model and one server allow, then stages."""
    gpus = len(scenario.machine.gpus)
    widths = (width for width in range(min(gpus, SERVER_GPUS), 0, -1) if gpus % width == 0)
    splits = (_split(scenario, width, gpus // width, 1) for width in widths)
    return next(each for each in splits if not uneven_split(_launch(each)))


def _launch(scenario: Scenario) -> Launch:
    assert isinstance(scenario.engine, Vllm)
    return resolve(scenario, scenario.engine)


def _split(scenario: Scenario, tensor: int, stages: int, replicas: int) -> Scenario:
    return scenario.with_engine(tensor_parallel_size=tensor, pipeline_parallel_size=stages, data_parallel_size=replicas)


def _splits(scenario: Scenario) -> Iterator[Scenario]:
    """For each width and number of stages, as many replicas as there are GPUs and clients for."""
    gpus, clients = len(scenario.machine.gpus), scenario.workload.concurrency
    for tensor in range(min(gpus, _WIDEST_TENSOR_PARALLEL), 0, -1):
        groups = gpus // tensor
        for stages in sorted({1, groups, *(count for count in (2, 3, 4, 8) if groups % count == 0)}):
            yield _split(scenario, tensor, stages, min(groups // stages, clients))


def _leanest(scenario: Scenario) -> Scenario:
    return _fullest(scenario).with_engine(max_num_seqs=16, max_num_batched_tokens=_STEP_TOKENS[2])


def _fullest(scenario: Scenario) -> Scenario:
    """Some releases take more than this by default."""
    roomier = _launch(scenario).utilization < FULLEST_UTILIZATION
    return scenario.with_engine(gpu_memory_utilization=FULLEST_UTILIZATION) if roomier else scenario


def _limits(start: Estimate, quick: bool) -> Iterator[Scenario]:
    """More room only helps requests that queue."""
    if not queues(start):
        return
    clients = ceil_div(start.scenario.workload.concurrency, start.placement.layout.replicas)
    enough = start.scenario.with_engine(max_num_seqs=min(round_up(clients, 16), _MOST_REQUESTS))
    yield enough
    if (fuller := _fullest(start.scenario)) is not start.scenario:
        yield from (fuller, _fullest(enough))


def _steps(start: Estimate, quick: bool) -> Iterator[Scenario]:
    for tokens in _STEP_TOKENS[2:5:2] if quick else _STEP_TOKENS:
        if tokens != start.placement.limits.batch_tokens:
            yield start.scenario.with_engine(max_num_batched_tokens=tokens)
