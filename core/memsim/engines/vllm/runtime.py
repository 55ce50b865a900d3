"""What a GPU needs beside weights and cache. vLLM measures these as it starts, so the constants come from its logs."""

from collections.abc import Iterator
from typing import NamedTuple

from memsim.engines.vllm.launch import Launch
from memsim.hardware.gpus import Gpu
from memsim.models.model import Layer
from memsim.units import GIB, MIB, ceil_div, format_bytes, plural
from memsim.working import Term

_VALUE_BYTES = 2
_BLAS_WORKSPACE = 30 * MIB
_ROCM_TUNING_SCRATCH = 2900 * MIB  # ROCm's profiling step takes this much more, and gives it back.
_ENCODER_BYTES_PER_TOKEN = 224 * 1024  # The vision tower's peak, for each token of the images in one step.
_LARGEST_QWEN_IMAGE = 1500 * MIB  # Qwen's towers take images at full size, and are profiled with the largest.
_GRAPH_BYTES, _GRAPH_LAYER_BYTES = 5 * MIB, 360 * 1024  # For each captured batch size.


class Peak(NamedTuple):
    """What is alive at the hungriest moment of the dummy step that vLLM profiles."""

    vision: int = 0
    feed_forward: int = 0
    sampler: int = 0
    experts: int = 0
    images: int = 0


class Runtime(NamedTuple):
    activations: Peak
    rocm_scratch: int
    kernels: int
    communication: int
    graphs: int

    @property
    def peak(self) -> int:
        return sum(self.activations) + _BLAS_WORKSPACE + self.rocm_scratch

    @property
    def non_torch(self) -> int:
        return self.kernels + self.communication


def profile(launch: Launch, gpu: Gpu, layers: range, samples: bool) -> Runtime:
    """v1/worker/gpu_worker.py. Only the last stage `samples`."""
    own_layers = launch.model.layers[layers.start : layers.stop]
    large_chip = gpu.link_gb_s >= 600
    hopper_or_later = large_chip and gpu.capability >= 9
    communicates = launch.tensor_parallel > 1 or (launch.replicas > 1 and launch.model.has_experts)
    return Runtime(
        activations=_activation_peak(launch, own_layers, samples),
        # A release that measures its pool leaves ROCm a wider margin instead.
        rocm_scratch=_ROCM_TUNING_SCRATCH if gpu.vendor == "AMD" and not launch.release.measures_pool else 0,
        kernels=(250 if hopper_or_later else 160 if large_chip else 110) * MIB,
        # From Hopper on, NCCL sets aside large buffers to reduce inside the NVLink switch.
        communication=communicates * (round(1.83 * GIB) if hopper_or_later else 100 * MIB),
        graphs=0 if launch.options.enforce_eager else _graphs(launch, own_layers),
    )


def _activation_peak(launch: Launch, layers: tuple[Layer, ...], samples: bool) -> Peak:
    """The step runs the vision tower, the layers and the sampler in turn; the hungriest sets the peak."""
    model, tokens = launch.model, launch.batch_tokens
    hidden = tokens * model.width * _VALUE_BYTES
    width = ceil_div(max((layer.feed_forward_width for layer in layers), default=0), launch.tensor_parallel)
    feed_forward = 3 * tokens * width * _VALUE_BYTES + 4 * hidden  # Gate, up and their product.

    logits = min(launch.max_num_seqs, tokens) * model.vocabulary
    sampler = round(logits * launch.release.sampler_bytes) + hidden if samples else 0

    vision = images = 0
    if model.vision_params:
        largest_image = _LARGEST_QWEN_IMAGE if model.architecture.startswith("qwen") else 0
        vision, images = max(tokens * _ENCODER_BYTES_PER_TOKEN, largest_image), hidden

    experts = _expert_workspace(launch, layers)
    return max(
        Peak(vision=vision),
        Peak(feed_forward=feed_forward, experts=experts, images=images),
        Peak(sampler=sampler, experts=experts * launch.release.keeps_expert_workspace, images=images),
        key=sum,
    )


def _expert_workspace(launch: Launch, layers: tuple[Layer, ...]) -> int:
    """Two buffers, with a row for each expert that a token uses (model_executor/layers/fused_moe/)."""
    experts = next((layer.experts for layer in layers if layer.experts), None)
    if experts is None or launch.scenario.quant == "MXFP4":  # Its kernels allocate as they go.
        return 0
    hidden, width = launch.model.width, ceil_div(experts.width, launch.tensor_parallel * launch.replicas)
    rows = launch.batch_tokens * launch.replicas * experts.used
    return rows * (max(2 * width, hidden) + max(width, hidden)) * _VALUE_BYTES


def _graphs(launch: Launch, layers: tuple[Layer, ...]) -> int:
    kernel_runs = sum(1.5 if layer.experts else 1 for layer in layers)  # Routing launches half as many again.
    return round(_graph_sizes(launch) * (_GRAPH_BYTES + kernel_runs * _GRAPH_LAYER_BYTES))


def _graph_sizes(launch: Launch) -> int:
    """One is captured for 1, 2 and 4 tokens, every 8 up to 256, and every 16 from there (config/vllm.py)."""
    largest = launch.graph_tokens
    return min(largest.bit_length(), 3) + min(largest, 256) // 8 + max(largest - 256, 0) // 16


def compute_terms(launch: Launch, runtime: Runtime, total: int) -> Iterator[Term]:
    """`total` falls short of the peak and the graphs where graphs take over memory that the dummy step gave back."""
    peak, tokens = runtime.activations, launch.batch_tokens

    def for_each_token(name: str, size: int, meaning: str) -> Term:
        return Term(name, f"{plural(tokens, 'token')} × {format_bytes(size / tokens)}", size, meaning)

    yield for_each_token("Vision tower", peak.vision, "A guess at the working memory for one step's images.")
    yield for_each_token("Activations", peak.feed_forward, "One layer's values for the largest step.")
    requests = plural(min(launch.max_num_seqs, tokens), "request")
    logits = f"{requests} × {launch.model.vocabulary:,} logits × {launch.release.sampler_bytes} bytes"
    last_layer = format_bytes(tokens * launch.model.width * _VALUE_BYTES)
    meaning = "Scores for every word of every request, and the last layer's output. Fewer max requests shrink it."
    yield Term("Sampler", f"{logits} + {last_layer}", peak.sampler, meaning)
    yield for_each_token("Experts' workspace", peak.experts, "Two buffers, with a row for each expert of each token.")
    yield for_each_token("Image embeddings", peak.images, "The vision tower's output, kept during the step.")
    yield Term("Matrix workspace", "a fixed size", _BLAS_WORKSPACE, "Scratch memory of the matrix library.")
    yield Term("ROCm's tuning", "a guess from logs", runtime.rocm_scratch, "Taken while vLLM profiles, then unused.")

    sizes, graphs = _graph_sizes(launch), total - runtime.peak
    arithmetic = f"{plural(sizes, 'batch size')} × {format_bytes(runtime.graphs / sizes)}"
    if graphs < runtime.graphs:
        arithmetic += f" - {format_bytes(runtime.graphs - graphs)} reused from the above"
    yield Term("CUDA graphs", arithmetic, graphs, "Recorded steps, which replay faster. Eager mode has none.")


def overhead_terms(runtime: Runtime) -> Iterator[Term]:
    logged = "as logged on GPUs of this class"
    yield Term("Kernels", logged, runtime.kernels, "GPU code that is loaded outside PyTorch's allocator.")
    yield Term("Communication", logged, runtime.communication, "NCCL's buffers for adding up results across GPUs.")
