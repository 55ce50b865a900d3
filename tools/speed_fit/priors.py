"""What each constant is expected to be before any measurement, and in which scopes it may differ.

A spread is the standard deviation of the logarithm. Narrow spreads keep one source from deciding a scope alone;
their scale, for each kind of scope, is the one that gave the least error on sources left out.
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
    "kernel": ["Triton attention", "4-bit cache", "cpu flash attention"],
    "cpu family": [f"cpu {family}" for family in QUANT_FAMILIES.values()],
}


class Prior(NamedTuple):
    value: float
    spread: float
    scope_spreads: Mapping[str, float] = {}  # By kind of scope.
    factors: Mapping[str, float] = {}  # Scopes that are known to differ.


_UNPACKING = {
    "llama.cpp float": 0.3,
    **{f"llama.cpp {bits}-bit k-quant": 2.0 if bits < 4 else 1.5 for bits in range(2, 7)},
    "llama.cpp 4-bit i-quant": 1.3,
    "llama.cpp i-quant": 2.5,
    "vllm float": 0.1,
    "vllm fp8": 0.3,
    "vllm int8": 0.3,
}
PRIORS = {
    "bandwidth_efficiency": Prior(
        0.9, 0.02, {"engine": 0.07, "backend": 0.06, "generation": 0.06, "experts": 0.1}, {"cpu": 0.8}
    ),
    "matrix_efficiency": Prior(
        0.6,
        0.09,
        {"engine": 0.2, "backend": 0.2, "generation": 0.3, "family": 0.1, "cpu family": 0.4, "experts": 0.3},
        {"metal": 1.4, "vllm": 1.25, "Xe": 0.4, "vllm int4": 0.85},
    ),
    "unpack_ops": Prior(
        4,
        0.3,
        {"engine": 0.5, "backend": 0.3, "family": 0.3, "cpu family": 0.8},
        _UNPACKING | {"cpu": 0.12, "vllm": 0.4},
    ),
    "token_ops": Prior(4, 0.3, {"backend": 0.3, "experts": 0.4}),
    "idle_tokens": Prior(32, 0.25, {"engine": 0.35, "backend": 0.3, "experts": 0.4}, {"cpu": 0.003, "vllm": 0.5}),
    "narrow_width": Prior(300, 0.2, {"engine": 0.35}, {"cpu": 0.1}),
    "overlap": Prior(2.5, 0.09, {"engine": 0.14, "backend": 0.12}),
    "expert_evenness": Prior(1, 0.3, {"engine": 0.35}),
    "activation_bytes": Prior(100, 0.3, {"engine": 0.5}, {"vllm": 0.3, "cpu": 0.2}),
    "cache_efficiency": Prior(0.8, 0.07, {"engine": 0.1, "backend": 0.12, "generation": 0.15}),
    "cache_unpack_ops": Prior(10, 0.45, {"engine": 0.7, "backend": 0.3}, {"vllm": 0.2, "cpu": 0.3, "4-bit cache": 1.5}),
    "decode_attention_ops": Prior(
        2,
        0.3,
        {"engine": 0.5, "backend": 0.4, "generation": 0.6, "kernel": 0.7},
        {"vllm": 0.2, "cpu flash attention": 3, "4-bit cache": 2},
    ),
    "prompt_attention_efficiency": Prior(
        0.4, 0.2, {"engine": 0.3, "backend": 0.3, "generation": 0.6, "kernel": 0.7}, {"Triton attention": 0.03}
    ),
    "score_bytes": Prior(16, 0.2),
    "state_bytes": Prior(16, 0.25, {"engine": 0.35}),
    "scan_ops": Prior(20, 0.45, {"engine": 0.5, "backend": 0.3}),
    # vLLM joins the matrices that share an input, so it has fewer kernels than tensors.
    "kernel_s": Prior(4e-6, 0.2, {"engine": 0.35, "backend": 0.25, "generation": 0.4, "system": 0.2}, {"vllm": 0.6}),
    "norm_kernels": Prior(1, 0.2, {"engine": 0.35, "backend": 0.3}),
    "scored_routing_kernels": Prior(3, 0.3, {"engine": 0.5}),
    "routing_kernels": Prior(5, 0.3, {"engine": 0.5, "backend": 0.2}),
    "recurrent_kernels": Prior(5, 0.3, {"engine": 0.5, "backend": 0.2}),
    "quantise_kernels": Prior(3, 0.3),
    "batch_kernels": Prior(0.4, 0.3, {"engine": 0.5, "backend": 0.3}, {"vllm": 0.3}),
    "eager_kernel_s": Prior(40e-6, 0.2, {}, {"vllm eager": 1.5}),
    "step_s": Prior(
        2e-4, 0.3, {"engine": 0.5, "release": 0.7, "system": 0.5}, {"vllm": 2, "vllm in series": 3, "ollama": 3}
    ),
    "sequence_s": Prior(3e-5, 0.45, {"engine": 0.5, "backend": 0.4, "release": 0.5}),
    "handoff_s": Prior(40e-6, 0.3, {"backend": 0.3, "system": 0.3}),
    "reduce_s": Prior(6e-6, 0.2, {"engine": 0.35, "link": 0.5}, {"over PCIe": 4}),
    "reduce_growth": Prior(0.4, 0.6, {"link": 0.4}, {"over PCIe": 2}),
    "link_efficiency": Prior(0.6, 0.14, {"engine": 0.3, "link": 0.4}, {"over PCIe": 0.5}),
    "upload_efficiency": Prior(0.6, 0.14),
    "stage_overlap": Prior(0.7, 0.14, {"engine": 0.2}),
    "core_gb_s": Prior(12, 0.14),
    "expert_reread": Prior(1.2, 0.2),
    "request_s": Prior(0.01, 0.3, {"engine": 0.5}),
    "tokenize_s": Prior(3e-6, 0.2),
    "steps_waited": Prior(1, 0.2, {"engine": 0.3}),
    "bunching": Prior(0.04, 0.45),
    "rush_bunching": Prior(0.6, 0.3),
    "bunch_steps": Prior(4, 0.7),
    "pairing": Prior(0.7, 0.3),
    "bunch_rounds": Prior(4, 0.2),
    "preemption": Prior(0.2, 0.3),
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
