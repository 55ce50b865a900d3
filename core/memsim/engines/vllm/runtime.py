"""What a GPU needs beside weights and cache. vLLM measures these as it starts, so the constants come from its logs."""

from dataclasses import dataclass

from memsim.engines.vllm.launch import Launch
from memsim.hardware.gpus import Gpu
from memsim.models.model import Layer
from memsim.units import GIB, MIB, ceil_div

_VALUE_BYTES = 2
_BLAS_WORKSPACE = 30 * MIB
_ROCM_TUNING_SCRATCH = 2900 * MIB  # ROCm's profiling step takes this much more, and gives it back.
_ENCODER_BYTES_PER_TOKEN = 224 * 1024  # The vision tower's peak, for each token of the images in one step.
_LARGEST_QWEN_IMAGE = 1500 * MIB  # Qwen's towers take images at full size, and are profiled with the largest.
_GRAPH_BYTES, _GRAPH_LAYER_BYTES = 5 * MIB, 360 * 1024  # For each captured batch size.
_LARGEST_GRAPH_TOKENS = 512


@dataclass(frozen=True, slots=True)
class Runtime:
    peak: int  # Activations, in the dummy step that vLLM profiles.
    non_torch: int  # Kernels and communication buffers.
    graphs: int


def profile(launch: Launch, gpu: Gpu, layers: range, samples: bool) -> Runtime:
    """v1/worker/gpu_worker.py. Only the last stage `samples`."""
    own_layers = launch.model.layers[layers.start : layers.stop]
    # A release that measures its pool leaves ROCm a wider margin instead.
    scratch = _ROCM_TUNING_SCRATCH if gpu.vendor == "AMD" and not launch.release.measures_pool else 0
    return Runtime(
        peak=_activation_peak(launch, own_layers, samples) + scratch,
        non_torch=_non_torch(launch, gpu),
        graphs=0 if launch.options.enforce_eager else _graphs(launch, own_layers),
    )


def _activation_peak(launch: Launch, layers: tuple[Layer, ...], samples: bool) -> int:
    """The step runs the vision tower, the layers and the sampler in turn; the hungriest sets the peak."""
    model, tokens = launch.model, launch.batch_tokens
    hidden = tokens * model.width * _VALUE_BYTES
    width = ceil_div(max((layer.feed_forward_width for layer in layers), default=0), launch.tensor_parallel)
    feed_forward = 3 * tokens * width * _VALUE_BYTES + 4 * hidden  # Gate, up and their product.

    logits = min(launch.max_num_seqs, tokens) * model.vocabulary
    sampler = round(logits * launch.release.sampler_bytes) + hidden if samples else 0

    encoder = image_embeddings = 0
    if model.vision_params:
        largest_image = _LARGEST_QWEN_IMAGE if model.architecture.startswith("qwen") else 0
        encoder, image_embeddings = max(tokens * _ENCODER_BYTES_PER_TOKEN, largest_image), hidden

    workspace = _expert_workspace(launch, layers)
    if launch.release.keeps_expert_workspace:
        step = max(feed_forward, sampler) + workspace
    else:
        step = max(feed_forward + workspace, sampler)
    return max(encoder, step + image_embeddings) + _BLAS_WORKSPACE


def _expert_workspace(launch: Launch, layers: tuple[Layer, ...]) -> int:
    """Two buffers, with a row for each expert that a token uses (model_executor/layers/fused_moe/)."""
    experts = next((layer.experts for layer in layers if layer.experts), None)
    if experts is None or launch.scenario.quant == "MXFP4":  # Its kernels allocate as they go.
        return 0
    hidden, width = launch.model.width, ceil_div(experts.width, launch.tensor_parallel * launch.replicas)
    rows = launch.batch_tokens * launch.replicas * experts.used
    return rows * (max(2 * width, hidden) + max(width, hidden)) * _VALUE_BYTES


def _non_torch(launch: Launch, gpu: Gpu) -> int:
    large_chip = gpu.link_gb_s >= 600
    hopper_or_later = large_chip and gpu.capability >= 9
    kernels = (250 if hopper_or_later else 160 if large_chip else 110) * MIB
    if launch.tensor_parallel > 1 or (launch.replicas > 1 and launch.model.has_experts):
        # From Hopper on, NCCL sets aside large buffers to reduce inside the NVLink switch.
        return kernels + (round(1.83 * GIB) if hopper_or_later else 100 * MIB)
    return kernels


def _graphs(launch: Launch, layers: tuple[Layer, ...]) -> int:
    """One is captured for 1, 2 and 4 tokens, every 8 up to 256, and every 16 from there (config/vllm.py)."""
    largest = min(2 * launch.max_num_seqs, _LARGEST_GRAPH_TOKENS, launch.batch_tokens)
    sizes = min(largest.bit_length(), 3) + min(largest, 256) // 8 + max(largest - 256, 0) // 16
    kernel_runs = sum(1.5 if layer.experts else 1 for layer in layers)  # Routing launches half as many again.
    return round(sizes * (_GRAPH_BYTES + kernel_runs * _GRAPH_LAYER_BYTES))
