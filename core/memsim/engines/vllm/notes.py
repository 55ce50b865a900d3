"""What a user should know beside the verdict, above all where a figure is a guess."""

from collections.abc import Iterator

from memsim.engines.vllm.allocation import Allocation
from memsim.engines.vllm.command import checkpoint_words, placeholder
from memsim.engines.vllm.launch import Launch
from memsim.engines.vllm.releases import is_known
from memsim.engines.vllm.splitting import needs_whole_experts
from memsim.models.quants import VLLM_QUANTS
from memsim.units import format_bytes, plural

_FP8_UNITS_CAPABILITY = 8.9
_WHEELS_CAPABILITY = 7.5
_ROCM_ARCHITECTURES = ("CDNA 2", "CDNA 3", "CDNA 4", "RDNA 3", "RDNA 3.5", "RDNA 4")


def setup_notes(launch: Launch) -> Iterator[str]:
    if not is_known(launch.version):
        yield f"The rules of vLLM {launch.version} are not known; these are those of {launch.release.name}."
    if launch.machine.system == "windows":
        yield "vLLM has no Windows build: run the command in WSL 2."
    yield from _hardware_notes(launch)
    yield from _model_notes(launch)


def _hardware_notes(launch: Launch) -> Iterator[str]:
    gpus = launch.gpus
    if (idle := len(launch.machine.gpus) - launch.ranks) > 0:
        yield f"The parallel sizes leave {plural(idle, 'GPU')} unused."
    if len({gpu.memory_mib for gpu in gpus}) > 1:
        yield "vLLM splits the model evenly, so the card with the least room sets the pool."
    if any(gpu.vendor == "AMD" for gpu in gpus):
        yield "What ROCm takes beside the weights is a guess from few logs, and may be off by 2 GiB."
    if any(gpu.vendor == "Intel" for gpu in gpus):
        yield "Intel GPUs need vLLM's XPU build, and its overhead is guessed from NVIDIA's."
    for gpu in gpus:
        old_nvidia = gpu.vendor == "NVIDIA" and gpu.capability < _WHEELS_CAPABILITY
        if old_nvidia or (gpu.vendor == "AMD" and gpu.architecture not in _ROCM_ARCHITECTURES):
            yield f"vLLM's ready-made builds may not cover the {gpu.name}; expect to build it from source."
            break
    if launch.scenario.quant == "FP8" and any(0 < gpu.capability < _FP8_UNITS_CAPABILITY for gpu in gpus):
        yield "Without FP8 units, FP8 weights save memory but are multiplied in 16 bits."
    if launch.machine.unified and launch.options.cpu_offload_gb:
        yield "The GPU and the CPU share one memory, so offloading frees nothing and is left out."


def _model_notes(launch: Launch) -> Iterator[str]:
    model, quant = launch.model, launch.scenario.quant
    if quant in VLLM_QUANTS and checkpoint_words(model, quant) == [placeholder(quant)]:
        yield f"No {quant} checkpoint of this model is known; a real one may keep more layers in 16 bits."
    if launch.cache_type != launch.options.kv_cache_dtype:
        yield "The KV cache is FP8, as NVIDIA's NVFP4 checkpoints ask; other publishers' may not."
    if model.vision_params:
        yield "The vision tower is loaded too, and its working memory is a guess."
    if any(layer.attention and layer.attention.compression > 1 for layer in model.layers):
        yield "vLLM packs this model's compressed caches in its own way, so the requests that fit are a guess."
    if needs_whole_experts(launch):
        yield "The experts can't be sliced this many ways, so the command gives each GPU whole experts."
    if launch.replicas > 1:
        shared = ", but they share one set of experts" if model.has_experts else ""
        yield f"Each of the {launch.replicas} replicas has a pool of this size{shared}."


def memory_notes(allocation: Allocation) -> Iterator[str]:
    if allocation.headless:
        yield "This share leaves no room for a desktop, so vLLM starts only if no screen is on the first GPU."
    if offloaded := sum(worker.offloaded for worker in allocation.workers):
        yield f"{format_bytes(offloaded)} of weights stay in RAM, and the GPU reads them over the bus as it needs them."
    for worker in allocation.workers:
        runtime = worker.runtime
        if worker.weights + worker.room + runtime.non_torch + runtime.graphs + runtime.peak > worker.free:
            yield "This release captures CUDA graphs outside its share; if warm-up runs out of memory, lower the share."
            break
