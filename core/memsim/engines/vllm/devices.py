"""An allocation as the bytes on each device."""

from memsim.engines.platform import ram_budget
from memsim.engines.vllm.allocation import Allocation, Worker, host_bytes
from memsim.layout import HOST, DeviceMemory, LayerHome, Layout


def lay_out(allocation: Allocation, loads: bool) -> Layout:
    launch, workers = allocation.launch, allocation.workers
    replica_size = launch.tensor_parallel * launch.stages
    # A pool that is too small is drawn as large as one request needs it, so that the overflow shows.
    least_blocks = allocation.blocks_to_admit(launch.max_model_len)
    used = tuple(
        _gpu_memory(worker, max(allocation.replica_blocks[rank // replica_size], least_blocks), loads)
        for rank, worker in enumerate(workers)
    )
    unused = (DeviceMemory(budget.capacity, overhead=budget.reserved) for budget in allocation.budgets[len(workers) :])
    borrowed = tuple(worker.offloaded for worker in workers) + (0,) * (len(allocation.budgets) - len(workers))
    return Layout(
        gpus=(*used, *unused),
        ram=_ram(allocation, lent=min(used[0].used, used[0].capacity) if launch.machine.unified else 0),
        ssd=DeviceMemory(0),
        layers=_layer_homes(allocation),
        tensor_parallel=launch.tensor_parallel,
        replicas=launch.replicas,
        borrowed_ram=borrowed if any(borrowed) else (),
    )


def _gpu_memory(worker: Worker, blocks: int, loads: bool) -> DeviceMemory:
    pool = blocks * worker.block_bytes
    overhead = worker.budget.reserved + worker.runtime.non_torch
    compute = worker.runtime.peak + worker.runtime.graphs
    if loads:  # Graphs that were not budgeted take over memory that the profiling step gave back.
        compute = min(compute, worker.free - worker.weights - pool - worker.runtime.non_torch)
    experts = worker.stage.experts - worker.offloaded_experts
    return DeviceMemory(worker.budget.capacity, worker.weights, experts, pool, compute, overhead)


def _ram(allocation: Allocation, lent: int) -> DeviceMemory:
    """`lent` is what a unified chip's GPU has taken."""
    launch, workers = allocation.launch, allocation.workers
    budget = ram_budget(launch.machine)
    if workers:
        weights = sum(worker.offloaded for worker in workers)
        experts = sum(worker.offloaded_experts for worker in workers)
    else:
        stored = launch.scenario.weights
        weights, experts = stored.bytes + stored.vision_bytes, sum(layer.expert_bytes for layer in stored.layers)
    # The processes can be paged out, or spread over several hosts; offloaded weights are pinned.
    processes = min(host_bytes(launch), max(0, budget.free - lent - weights))
    return DeviceMemory(max(0, budget.capacity - lent), weights, experts, overhead=budget.reserved + processes)


def _layer_homes(allocation: Allocation) -> tuple[LayerHome, ...]:
    launch = allocation.launch
    if not allocation.workers:
        return (LayerHome(HOST, HOST, HOST),) * (len(launch.model.layers) + 1)
    homes: list[LayerHome] = []
    for stage in range(launch.stages):
        first = stage * launch.tensor_parallel
        home = LayerHome(first, first, first)
        homes += [home] * len(allocation.workers[first].stage.layers)
    return (*homes, home)
