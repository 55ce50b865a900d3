"""The `vllm serve` command."""

from pathlib import PureWindowsPath

from memsim.engines.shell import command_line
from memsim.engines.vllm.launch import Launch
from memsim.engines.vllm.splitting import needs_whole_experts
from memsim.models.model import Model

_SIXTEEN_BITS = {"BF16": "bfloat16", "FP16": "float16", "F16": "float16"}


def serve_command(launch: Launch) -> str:
    options, model = launch.options, launch.model
    valued = {
        "--tensor-parallel-size": launch.tensor_parallel > 1 and launch.tensor_parallel,
        "--pipeline-parallel-size": launch.stages > 1 and launch.stages,
        "--data-parallel-size": launch.replicas > 1 and launch.replicas,
        "--max-model-len": options.max_model_len,
        "--gpu-memory-utilization": options.gpu_memory_utilization,
        "--kv-cache-dtype": launch.cache_type != "auto" and launch.cache_type,
        "--max-num-seqs": options.max_num_seqs,
        "--max-num-batched-tokens": options.max_num_batched_tokens,
        "--cpu-offload-gb": options.cpu_offload_gb and not launch.machine.unified and f"{options.cpu_offload_gb:g}",
    }
    switches = {
        "--enable-expert-parallel": needs_whole_experts(launch),
        "--enforce-eager": options.enforce_eager,
        # Most releases leave it off for a model with recurrent layers.
        "--enable-prefix-caching": options.enable_prefix_caching and any(layer.recurrent for layer in model.layers),
        "--no-enable-prefix-caching": not options.enable_prefix_caching,
    }
    words = [
        *("vllm", "serve", *checkpoint_words(model, launch.scenario.quant)),
        *(word for flag, value in valued.items() if value for word in (flag, value)),
        *(flag for flag, on in switches.items() if on),
    ]
    return command_line(words, "linux")  # On Windows it is typed into WSL.


def checkpoint_words(model: Model, quant: str) -> list[str]:
    """A checkpoint that has this quant, or one that vLLM converts as it loads, or else a placeholder."""
    published = {each.quant: each.name for each in reversed(model.downloads) if each.kind == "checkpoint"}
    if model.checkpoint:
        published[model.native_quant] = _as_linux_sees(model.checkpoint)
    if quant in published:
        return [published[quant]]
    if unquantised := next((published[each] for each in _SIXTEEN_BITS if each in published), None):
        if quant in _SIXTEEN_BITS:
            return [unquantised, "--dtype", _SIXTEEN_BITS[quant]]
        if quant == "FP8":
            return [unquantised, "--quantization", "fp8"]
    return [placeholder(quant)]


def _as_linux_sees(checkpoint: str) -> str:
    """WSL mounts Windows' drives under /mnt."""
    path = PureWindowsPath(checkpoint)
    if path.drive.endswith(":") and path.root:
        return "/".join(("/mnt", path.drive[0].lower(), *path.parts[1:]))
    return f"./{checkpoint}" if checkpoint.startswith("-") else checkpoint  # Or it would be read as a flag.


def placeholder(quant: str) -> str:
    return f"PATH_TO_{quant.replace('-', '_')}_CHECKPOINT"
