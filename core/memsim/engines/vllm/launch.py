"""A scenario with vLLM's defaults filled in."""

from dataclasses import dataclass

from memsim.engines.vllm.releases import RELEASES, Release, release_of
from memsim.hardware.gpus import Gpu
from memsim.models.model import Model
from memsim.scenario import Machine, Scenario, Vllm
from memsim.units import KIB


@dataclass(frozen=True, slots=True)
class Launch:
    scenario: Scenario
    options: Vllm  # As the user gave them.
    version: str
    release: Release
    max_model_len: int
    tensor_parallel: int
    stages: int
    replicas: int
    utilization: float
    cache_type: str
    max_num_seqs: int
    batch_tokens: int

    @property
    def model(self) -> Model:
        return self.scenario.model

    @property
    def machine(self) -> Machine:
        return self.scenario.machine

    @property
    def ranks(self) -> int:
        return self.tensor_parallel * self.stages * self.replicas

    @property
    def gpus(self) -> tuple[Gpu, ...]:
        """The GPUs in use: replica by replica, and within each, stage by stage."""
        return self.machine.gpus[: self.ranks]

    @property
    def cache_value_bytes(self) -> int:
        return 1 if self.cache_type.startswith("fp8") else 2

    @property
    def graph_tokens(self) -> int:
        """The largest step that gets a CUDA graph (config/vllm.py; for gpt-oss, model_executor/models/config.py)."""
        largest = 1024 if self.model.architecture == "gpt-oss" else min(2 * self.max_num_seqs, 512)
        return min(largest, self.batch_tokens)

    def settings(self) -> dict[str, object]:
        return vars(self.options) | {
            "version": self.version,
            "max_model_len": self.max_model_len,
            "tensor_parallel_size": self.tensor_parallel,
            "gpu_memory_utilization": self.utilization,
            "kv_cache_dtype": self.cache_type,
            "max_num_seqs": self.max_num_seqs,
            "max_num_batched_tokens": self.batch_tokens,
        }


def resolve(scenario: Scenario, options: Vllm) -> Launch:
    version = options.version or RELEASES[0]
    release = release_of(version)
    stages, replicas = options.pipeline_parallel_size, options.data_parallel_size
    max_model_len = options.max_model_len or scenario.model.context_length

    default_tokens, default_seqs = _batch_defaults(scenario.machine, release)
    batch_tokens = options.max_num_batched_tokens or min(
        default_tokens, (options.max_num_seqs or default_seqs) * max_model_len
    )
    return Launch(
        scenario=scenario,
        options=options,
        version=version,
        release=release,
        max_model_len=max_model_len,
        tensor_parallel=options.tensor_parallel_size or max(1, len(scenario.machine.gpus) // (stages * replicas)),
        stages=stages,
        replicas=replicas,
        utilization=options.gpu_memory_utilization or release.utilization,
        cache_type=_cache_type(scenario, options, release),
        max_num_seqs=options.max_num_seqs or min(default_seqs, batch_tokens),
        batch_tokens=batch_tokens,
    )


def _cache_type(scenario: Scenario, options: Vllm, release: Release) -> str:
    """NVIDIA's NVFP4 checkpoints ask for an FP8 cache."""
    asked_for = scenario.quant == "NVFP4" and release.cache_follows_checkpoint
    return "fp8" if asked_for and options.kv_cache_dtype == "auto" else options.kv_cache_dtype


def _batch_defaults(machine: Machine, release: Release) -> tuple[int, int]:
    """Tokens in a step and requests at once, for `vllm serve` (engine/arg_utils.py)."""
    if machine.gpus and not machine.unified and "a100" not in machine.gpus[0].id:
        memory_gib = machine.gpus[0].memory_mib / KIB
        if memory_gib >= 160:
            return release.largest_batch_tokens, 1024
        if memory_gib >= 70:
            return 8192, 1024
    return 2048, 256
