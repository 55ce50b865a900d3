"""Each GPU's share, less what vLLM loads, is the pool."""

from dataclasses import dataclass
from typing import NamedTuple

from memsim.engines.placement import KvPool
from memsim.engines.platform import Budget, cuda_total, default_backend, gpu_budgets, ram_budget
from memsim.engines.vllm.cache import CachePlan, plan_cache
from memsim.engines.vllm.launch import Launch
from memsim.engines.vllm.runtime import Runtime, profile
from memsim.engines.vllm.shards import Stage, cut_into_stages
from memsim.hardware.gpus import Gpu
from memsim.units import GIB

PROCESS_BYTES = 3 * GIB // 2  # A rough size for Python, PyTorch and the CUDA libraries in RAM.


class Worker(NamedTuple):
    """The process on one GPU."""

    budget: Budget
    total: int  # As CUDA reports it.
    free: int  # At the start.
    stage: Stage
    offloaded: int
    runtime: Runtime
    block_bytes: int
    share: int  # What vLLM lets itself use.
    room: int  # For the pool; negative where the rest already exceeds the share.

    @property
    def weights(self) -> int:
        return self.stage.weights - self.offloaded

    @property
    def offloaded_experts(self) -> int:
        return self.offloaded * self.stage.experts // max(1, self.stage.layer_weights)


@dataclass(frozen=True, slots=True)
class Allocation:
    launch: Launch
    plan: CachePlan
    budgets: tuple[Budget, ...]  # Of every GPU, used or not.
    workers: tuple[Worker, ...]
    replica_blocks: tuple[int, ...]
    headless: bool  # A card that usually draws a screen is taken to have none.

    @property
    def blocks(self) -> int:
        """Of the smallest pool, where replicas run on different cards."""
        return min(self.replica_blocks, default=0)

    @property
    def usable_blocks(self) -> int:
        return max(0, self.blocks - 1)  # One stands for "no block" (v1/core/block_pool.py).

    def blocks_to_admit(self, tokens: int) -> int:
        """The most that a request of this length ever holds."""
        launch = self.launch
        steps = launch.stages + 1 if launch.release.reserves_steps_in_flight else 1
        states = 2 if launch.options.enable_prefix_caching else 1
        return self.plan.request_blocks(tokens, steps * launch.batch_tokens, states)

    def requests_held(self, tokens: int) -> float:
        return self.usable_blocks / self.plan.request_blocks(tokens)

    def kv_pool(self) -> KvPool:
        """v1/core/kv_cache_utils.py"""
        length, groups = self.launch.max_model_len, self.plan.groups
        concurrency = self.blocks / self.blocks_to_admit(length)
        if self.launch.release.counts_whole_requests:
            tokens = int(concurrency * length)
        else:
            tokens = self.blocks // sum(each.count for each in groups) * min(each.block_tokens for each in groups)
        return KvPool(tokens, round(concurrency, 2))


def allocate(launch: Launch) -> Allocation:
    """Needs a GPU for every rank, or none at all."""
    model, machine, ranks = launch.model, launch.machine, launch.tensor_parallel
    stages = cut_into_stages(model, launch.scenario.weights, ranks, launch.stages, launch.replicas)
    plan = plan_cache(model, ranks, launch.stages, launch.cache_value_bytes, launch.release.block_tokens)
    backend = default_backend(machine)
    with_screen = budgets = gpu_budgets(machine, backend)
    if _leaves_no_room_for_a_screen(launch, with_screen):
        budgets = gpu_budgets(machine, backend, screen=False)

    alike: dict[tuple[str, Budget, int], Worker] = {}  # Most ranks equal their neighbour.
    workers = []
    for rank, gpu in enumerate(launch.gpus):
        index = rank // ranks % launch.stages
        key = gpu.id, budgets[rank], index
        if key not in alike:
            last = index == launch.stages - 1
            alike[key] = _start_worker(launch, gpu, budgets[rank], stages[index], plan.block_bytes[index], last)
        workers.append(alike[key])

    # All the ranks of a replica take the smallest count (v1/core/kv_cache_planning.py). A stage may have no cache.
    size = ranks * launch.stages
    counts = [max(0, worker.room) // max(1, worker.block_bytes) for worker in workers]
    replica_blocks = tuple(min(counts[first : first + size]) for first in range(0, len(counts), size))
    return Allocation(launch, plan, budgets, tuple(workers), replica_blocks, headless=budgets != with_screen)


def host_bytes(launch: Launch) -> int:
    """RAM for the server and a worker for each GPU."""
    return PROCESS_BYTES * (1 + len(launch.gpus))


def _leaves_no_room_for_a_screen(launch: Launch, budgets: tuple[Budget, ...]) -> bool:
    """The desktop is only a guess, and many Linux servers have none: it is no reason to refuse a share."""
    if not budgets or launch.release.measures_pool or launch.machine.system != "linux":
        return False
    return launch.utilization * cuda_total(launch.gpus[0]) > budgets[0].free


def _start_worker(launch: Launch, gpu: Gpu, budget: Budget, stage: Stage, block_bytes: int, last: bool) -> Worker:
    runtime = profile(launch, gpu, stage.layers, samples=last)
    if gpu.unified:  # CUDA reports the whole pool, and as free what the system calls available (utils/mem_utils.py).
        ram = ram_budget(launch.machine)
        total = min(budget.capacity + ram.reserved, ram.capacity)
        free, offloaded = max(0, min(budget.free, ram.free - host_bytes(launch))), 0
    else:
        # Under WSL the driver counts its own share as used, not as missing.
        total, free = budget.capacity if launch.machine.system == "windows" else cuda_total(gpu), budget.free
        offloaded = min(round(launch.options.cpu_offload_gb * GIB), stage.layer_weights)  # offloader/uva.py

    share = round(launch.utilization * total)  # v1/worker/utils.py
    if launch.release.measures_pool:  # v1/worker/extensible_kv_cache.py
        margin = max((2 if gpu.vendor == "AMD" else 1) * GIB, runtime.peak * 3 // 4)
        share = min(share, free - margin)
    resident = stage.weights - offloaded + runtime.non_torch + runtime.graphs * launch.release.budgets_graphs
    return Worker(budget, total, free, stage, offloaded, runtime, block_bytes, share, share - resident - runtime.peak)
