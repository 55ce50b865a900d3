"""Which options tuning may change, and which settings leave enough to spare."""

from memsim.engines.placement import Placement
from memsim.scenario import LlamaServer, Ollama, Scenario, Vllm
from memsim.units import MIB

MARGIN_MIB = 512  # Free on each GPU, after the driver and the desktop have had their share.
FULLEST_UTILIZATION = 0.95
TUNED = {
    "llama-server": (
        *("n_gpu_layers", "n_cpu_moe", "tensor_split", "split_mode"),
        *("ubatch_size", "flash_attn", "kv_offload", "mmap"),
    ),
    "ollama": ("num_gpu", "num_batch", "use_mmap"),
    "vllm": (
        *("tensor_parallel_size", "pipeline_parallel_size", "data_parallel_size", "gpu_memory_utilization"),
        *("max_num_seqs", "max_num_batched_tokens", "enforce_eager", "enable_prefix_caching", "cpu_offload_gb"),
    ),
}
_FIT_TARGET_MIB: int = LlamaServer.model_fields["fit_target"].default


def with_defaults(scenario: Scenario) -> Scenario:
    engine = scenario.engine
    defaults = {name: type(engine).model_fields[name].default for name in TUNED[engine.name]}
    if isinstance(engine, LlamaServer):
        defaults["fit_target"] = max(engine.fit_target, _FIT_TARGET_MIB)
    return scenario.with_engine(**defaults)


def margin_bytes(scenario: Scenario) -> int:
    """Someone who raised --fit-target wants that memory for something else."""
    engine = scenario.engine
    raised = isinstance(engine, LlamaServer) and engine.fit_target > _FIT_TARGET_MIB
    return (engine.fit_target if isinstance(engine, LlamaServer) and raised else MARGIN_MIB) * MIB


def is_safe(scenario: Scenario, placement: Placement) -> bool:
    engine, layout = scenario.engine, placement.layout
    if not placement.loads:
        return False
    if isinstance(engine, Vllm):
        return (engine.gpu_memory_utilization or 0) <= FULLEST_UTILIZATION
    if any(layout.borrowed_ram):
        return False
    if isinstance(engine, Ollama) and engine.num_gpu is None:
        return True  # It keeps reserves of its own.
    return all(gpu.capacity - gpu.used >= margin_bytes(scenario) for gpu in layout.gpus if gpu.weights or gpu.compute)


def batch_sizes(scenario: Scenario, quick: bool) -> list[int]:
    """The default first. A batch longer than all the prompts together gains nothing."""
    prompts = scenario.workload.prompt_tokens * scenario.workload.concurrency
    larger = [size for size in (1024, 2048, 4096) if size < 2 * prompts]
    return [512, *larger[:2][-1:]] if quick else [512, *larger, 256, 128]
