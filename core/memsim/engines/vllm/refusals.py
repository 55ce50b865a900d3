"""Why vLLM won't start, in the order in which a user would want to hear it."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from memsim.engines.platform import ram_budget
from memsim.engines.vllm.allocation import Allocation
from memsim.engines.vllm.launch import Launch
from memsim.engines.vllm.splitting import uneven_split
from memsim.models.quants import VLLM_QUANTS, nearest_quant
from memsim.units import GIB, format_bytes, format_tokens, plural

# The least compute capability, and a format to fall back on (model_executor/layers/quantization/, platforms/cuda.py).
_CAPABILITY = {
    "BF16": (8.0, "FP16"),
    "MXFP4": (8.0, "GPTQ"),
    **dict.fromkeys(("FP8", "INT8", "NVFP4", "AWQ"), (7.5, "GPTQ")),
}
_LEAST_CAPABILITY = 6.0
_FP8_CACHE_CAPABILITY = 8.0  # v1/attention/backends/flashinfer.py
_UNSTABLE_IN_FP16 = ("gemma2", "gemma3")  # config/model.py
_SHORTEST_USEFUL_LENGTH = 1024


@dataclass(frozen=True, slots=True)
class Refusal:
    cause: str
    change: Mapping[str, object] = field(default_factory=dict)  # Options, or the quant, that remove this cause.
    advice: str | None = None  # What to do instead, where no setting can help.


def setup_refusals(launch: Launch) -> Iterator[Refusal]:
    """Those that don't depend on memory."""
    yield from _hardware_refusals(launch)
    yield from format_refusals(launch)
    model, gpus = launch.model, len(launch.machine.gpus)
    if launch.ranks > gpus:
        sizes = f"{launch.tensor_parallel} tensor × {launch.stages} pipeline × {launch.replicas} data parallel"
        yield Refusal(f"{sizes} needs {launch.ranks:,} GPUs, and the machine has {gpus}.")
    if launch.stages > len(model.layers):
        yield Refusal(f"{plural(len(model.layers), 'layer')} can't fill {launch.stages} pipeline stages.")
    if part := uneven_split(launch):
        yield Refusal(f"The model's {part} can't be split evenly over {launch.tensor_parallel} GPUs.")
    if launch.max_model_len > model.context_length:  # config/model.py
        yield Refusal(
            f"{format_tokens(launch.max_model_len)} tokens is past the model's limit.",
            {"max_model_len": model.context_length},
        )
    if launch.max_num_seqs > launch.batch_tokens and launch.options.max_num_batched_tokens:  # config/scheduler.py
        yield Refusal(
            f"A step of {plural(launch.batch_tokens, 'token')} can't serve {launch.max_num_seqs:,} requests.",
            {"max_num_batched_tokens": launch.max_num_seqs},
        )


def _hardware_refusals(launch: Launch) -> Iterator[Refusal]:
    vendors = sorted({gpu.vendor for gpu in launch.gpus})
    if not vendors:
        yield Refusal("vLLM needs a GPU.", advice="Add one, or use llama-server or Ollama, which run on the CPU.")
    if "Apple" in vendors:
        yield Refusal("vLLM can't use Apple's GPUs.", advice="Use llama-server or Ollama, which run on Metal.")
    if launch.machine.system == "macos":
        yield Refusal("vLLM can't use a GPU under macOS.", advice="Run it on Linux, or use llama-server or Ollama.")
    if len(vendors) > 1:
        yield Refusal(f"One build of vLLM can't drive {' and '.join(vendors)} cards together.")


def format_refusals(launch: Launch) -> Iterator[Refusal]:
    quant = launch.scenario.quant
    if quant not in VLLM_QUANTS:
        nearest = nearest_quant(launch.model, quant, gguf=False)
        yield Refusal(f"{quant} is a GGUF quant, not one of vLLM's own formats.", {"quant": nearest})
    if quant in ("FP16", "F16") and launch.model.architecture in _UNSTABLE_IN_FP16:
        yield Refusal("vLLM won't run this model in FP16, in which it overflows.", {"quant": "BF16"})
    nvidia = [gpu for gpu in launch.gpus if gpu.vendor == "NVIDIA"]
    if not nvidia:
        return
    oldest = min(nvidia, key=lambda gpu: gpu.capability)
    has = f"and the {oldest.name} has {oldest.capability}"
    needed, fallback = _CAPABILITY.get(quant, (_LEAST_CAPABILITY, quant))
    if oldest.capability < needed:
        yield Refusal(f"{quant} needs compute capability {needed}, {has}.", {"quant": fallback})
    if launch.cache_value_bytes == 1 and oldest.capability < _FP8_CACHE_CAPABILITY:
        cause = f"An FP8 cache needs compute capability {_FP8_CACHE_CAPABILITY}, {has}."
        yield Refusal(cause, {"quant": "AWQ"} if quant == "NVFP4" else {"kv_cache_dtype": "auto"})


def memory_refusals(allocation: Allocation) -> Iterator[Refusal]:
    yield from _share_refusals(allocation)
    yield from _pool_refusals(allocation)
    yield from _graph_refusals(allocation)


def _share_refusals(allocation: Allocation) -> Iterator[Refusal]:
    launch = allocation.launch
    pinned, ram = sum(worker.offloaded for worker in allocation.workers), ram_budget(launch.machine).free
    if pinned > ram:
        yield Refusal(
            f"Offloading pins {format_bytes(pinned)} of weights in RAM, and {format_bytes(ram)} is free.",
            {"cpu_offload_gb": ram // GIB // len(allocation.workers)},
        )
    busiest = min(allocation.workers, key=lambda worker: worker.free / worker.total)
    share = launch.utilization * busiest.total
    if share > busiest.free and not launch.release.measures_pool:  # v1/worker/utils.py
        yield Refusal(
            f"vLLM asks for {format_bytes(share)} of a GPU that has {format_bytes(busiest.free)} free.",
            {"gpu_memory_utilization": max(0.01, math.floor(100 * busiest.free / busiest.total) / 100)},
        )


def _pool_refusals(allocation: Allocation) -> Iterator[Refusal]:
    """v1/core/kv_cache_planning.py"""
    length = allocation.launch.max_model_len
    needed = allocation.blocks_to_admit(length)
    if needed <= allocation.usable_blocks:
        return
    tightest = min(allocation.workers, key=lambda worker: worker.room / max(1, worker.block_bytes))
    if tightest.room <= 0:
        room = max(0, tightest.room + tightest.weights)
        each = " on each GPU" if len(allocation.workers) > 1 else ""
        weights = f"The weights take {format_bytes(tightest.weights)}{each}"
        yield Refusal(f"{weights}, and vLLM has {format_bytes(room)} for weights and KV cache together.")
        return
    longest = bisect_right(range(1, length), allocation.usable_blocks, key=allocation.blocks_to_admit)
    longest -= longest % _SHORTEST_USEFUL_LENGTH
    need, pool = (format_bytes(blocks * tightest.block_bytes) for blocks in (needed, allocation.usable_blocks))
    yield Refusal(
        f"One request of {format_tokens(length)} tokens needs {need} of KV cache, and the pool has {pool}.",
        {"max_model_len": longest} if longest else {},
    )


def _graph_refusals(allocation: Allocation) -> Iterator[Refusal]:
    launch = allocation.launch
    if launch.options.enforce_eager:
        return
    if launch.release.checks_state_blocks and allocation.plan.has_states and allocation.blocks < launch.max_num_seqs:
        yield Refusal(
            f"CUDA graphs need a block of recurrent state for each of {launch.max_num_seqs:,} requests, "
            f"and the pool has {allocation.blocks:,}.",
            {"max_num_seqs": allocation.blocks},
        )
    for worker in allocation.workers:
        # At most this is left once the pool is allocated: what lies outside the share, and the profiling step's peak.
        left = worker.free - worker.weights - worker.runtime.non_torch - max(0, worker.room)
        if worker.runtime.graphs > left:
            lower = launch.utilization - (worker.runtime.graphs + worker.runtime.peak - left) / worker.total
            yield Refusal(
                f"CUDA graphs need {format_bytes(worker.runtime.graphs)}, and the pool leaves {format_bytes(left)}.",
                {"gpu_memory_utilization": max(0.01, math.floor(100 * lower) / 100)},
            )
