"""What each constant is expected to be before any measurement, and in which scopes it may differ.

A spread is the standard deviation of the logarithm. Narrow spreads keep one source from deciding a scope alone.
"""

from collections.abc import Mapping
from typing import NamedTuple

from memsim.speed.constants import EVERYWHERE
from memsim.speed.processors import NVIDIA_GENERATIONS, OTHER_GENERATIONS
from memsim.speed.work import QUANT_FAMILIES

_DESIGNS = sorted({design.name for design in (*NVIDIA_GENERATIONS.values(), *OTHER_GENERATIONS.values())})
_BACKENDS = ["cuda", "rocm", "vulkan", "metal", "cpu", "vllm NVIDIA", "vllm AMD"]
SCOPE_KINDS = {
    "engine": ["vllm"],
    "backend": _BACKENDS,
    "generation": [*_DESIGNS, *(f"vllm {name}" for name in _DESIGNS), "DDR4 CPU", "DDR5 CPU", "shared memory"],
    "family": [f"{engine} {family}" for engine in ("llama.cpp", "vllm") for family in QUANT_FAMILIES.values()],
    "experts": [f"{backend} experts" for backend in _BACKENDS],
    "system": ["windows", "ollama"],
    "release": ["vllm in series"],
    "link": ["over PCIe"],
}


class Prior(NamedTuple):
    value: float
    spread: float
    scope_spreads: Mapping[str, float] = {}  # By kind of scope.
    factors: Mapping[str, float] = {}  # Scopes that are known to differ.


_UNPACKING = {
    "llama.cpp float": 0.3,
    "llama.cpp k-quant": 1.5,
    "llama.cpp small k-quant": 2.0,
    "llama.cpp i-quant": 2.5,
    "vllm float": 0.1,
    "vllm 8-bit": 0.3,
}
PRIORS = {
    "bandwidth_efficiency": Prior(
        0.9, 0.05, {"engine": 0.1, "backend": 0.1, "generation": 0.04, "experts": 0.1}, {"cpu": 0.8}
    ),
    "matrix_efficiency": Prior(
        0.6,
        0.2,
        {"engine": 0.3, "backend": 0.3, "generation": 0.2, "family": 0.1, "experts": 0.3},
        {"metal": 1.4, "vllm": 1.25},
    ),
    "unpack_ops": Prior(4, 0.7, {"engine": 0.7, "backend": 0.5, "family": 0.3}, _UNPACKING | {"cpu": 0.3, "vllm": 0.4}),
    "token_ops": Prior(4, 0.7, {"backend": 0.5, "experts": 0.4}, {"cpu": 0.4}),
    "idle_tokens": Prior(32, 0.6, {"engine": 0.5, "backend": 0.5, "experts": 0.4}, {"cpu": 0.1, "vllm": 0.5}),
    "narrow_width": Prior(300, 0.5, {"engine": 0.5}, {"cpu": 0.1}),
    "overlap": Prior(2.5, 0.2),
    "expert_evenness": Prior(1, 0.7, {"engine": 0.5}),
    "activation_bytes": Prior(100, 0.7, {"engine": 0.7}, {"vllm": 0.3, "cpu": 0.2}),
    "cache_efficiency": Prior(0.8, 0.15, {"engine": 0.15, "backend": 0.2, "generation": 0.1}),
    "cache_unpack_ops": Prior(10, 1, {"engine": 1, "backend": 0.5}, {"vllm": 0.2, "cpu": 0.3, "4-bit cache": 1.5}),
    "decode_attention_ops": Prior(1, 0.7, {"engine": 0.7, "backend": 0.7, "generation": 0.4}, {"vllm": 0.3}),
    "prompt_attention_efficiency": Prior(
        0.4, 0.4, {"engine": 0.4, "backend": 0.5, "generation": 0.4}, {"Triton attention": 0.05}
    ),
    "score_bytes": Prior(16, 0.5),
    "state_bytes": Prior(16, 0.6, {"engine": 0.5}),
    "scan_ops": Prior(20, 1, {"engine": 0.7, "backend": 0.5}),
    "kernel_s": Prior(4e-6, 0.5, {"engine": 0.5, "backend": 0.4, "generation": 0.25, "system": 0.2}),
    "norm_kernels": Prior(1, 0.4, {"engine": 0.5}),
    "scored_routing_kernels": Prior(3, 0.7, {"engine": 0.7}),
    "routing_kernels": Prior(5, 0.7, {"engine": 0.7, "backend": 0.3}),
    "recurrent_kernels": Prior(5, 0.7, {"engine": 0.7, "backend": 0.3}),
    "quantise_kernels": Prior(3, 0.7),
    "batch_kernels": Prior(0.4, 0.7, {"engine": 0.7, "backend": 0.5}, {"vllm": 0.3}),
    "eager_kernel_s": Prior(40e-6, 0.5, {}, {"vllm eager": 1.5}),
    "step_s": Prior(
        2e-4, 0.7, {"engine": 0.7, "release": 0.7, "system": 0.5}, {"vllm": 2, "vllm in series": 3, "ollama": 3}
    ),
    "sequence_s": Prior(3e-5, 1, {"engine": 0.7, "backend": 0.7, "release": 0.5}),
    "handoff_s": Prior(40e-6, 0.7, {"backend": 0.5, "system": 0.3}),
    "reduce_s": Prior(6e-6, 0.5, {"engine": 0.5, "link": 0.5}, {"over PCIe": 4}),
    "link_efficiency": Prior(0.6, 0.3, {"engine": 0.4, "link": 0.4}, {"over PCIe": 0.5}),
    "upload_efficiency": Prior(0.6, 0.3),
    "stage_overlap": Prior(0.7, 0.3, {"engine": 0.3}),
    "core_gb_s": Prior(12, 0.3),
    "expert_reread": Prior(1.2, 0.5),
    "request_s": Prior(0.01, 0.7, {"engine": 0.7}),
    "tokenize_s": Prior(3e-6, 0.5),
    "steps_waited": Prior(1, 0.4, {"engine": 0.4}),
    "bunching": Prior(0.4, 1),
    "rush_bunching": Prior(0.6, 0.7),
    "bunch_rounds": Prior(4, 0.5),
    "preemption": Prior(0.2, 0.7),
}


def prior_of(name: str, scope: str) -> tuple[float, float] | None:
    """The value and spread of a constant's factor in a scope, or None if it has no factor there."""
    prior = PRIORS[name]
    if scope == EVERYWHERE:
        return prior.value, prior.spread
    spread = next((spread for kind, spread in prior.scope_spreads.items() if scope in SCOPE_KINDS[kind]), None)
    if spread or scope in prior.factors:
        return prior.factors.get(scope, 1.0), spread or 0.3
    return None
