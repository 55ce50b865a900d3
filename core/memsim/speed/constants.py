"""The fitted constants of the speed model. `python -m tools.speed_fit` writes their values."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from memsim_data import read_json

EVERYWHERE = "all"


@dataclass(frozen=True, slots=True)
class Constants:
    """An efficiency is a share of the hardware's peak. Ops run at the peak of the vector units."""

    # Weights
    bandwidth_efficiency: float
    matrix_efficiency: float
    unpack_ops: float  # To dequantise one weight.
    token_ops: float  # For one weight and one token, in a batch too small for the matrix units.
    idle_tokens: float  # The part of a matrix kernel's tile that does no useful work.
    narrow_width: float  # Matrices of this width run at half the efficiency of very wide ones.
    overlap: float  # Reading and arithmetic combine as this norm: 1 would add them, infinity take the larger.
    expert_evenness: float  # The shape of the gamma distribution of the experts' popularity.
    activation_bytes: float  # Memory traffic between a layer's matrices, for each token and unit of width.
    # Attention and recurrent state
    cache_efficiency: float
    cache_unpack_ops: float  # To dequantise one cached value.
    decode_attention_ops: float  # For each multiplication or addition, with one query a sequence.
    prompt_attention_efficiency: float
    score_bytes: float  # Memory traffic for each attention score without flash attention.
    state_bytes: float  # Memory traffic for each value of a recurrent state, in one step.
    scan_ops: float  # For each value of a recurrent state and token of a prompt.
    # Fixed costs
    kernel_s: float  # To start and drain the kernel that uses one tensor.
    norm_kernels: float  # For each norm, where a matrix takes one.
    routing_kernels: float  # Extra kernels in a layer with experts.
    scored_routing_kernels: float  # More again where a bias corrects the router's scores, as in DeepSeek-V3.
    recurrent_kernels: float
    quantise_kernels: float  # Extra kernels in a layer whose activations are quantised.
    batch_kernels: float  # The share of extra kernels in a batch: llama.cpp fuses some only for one token.
    eager_kernel_s: float  # For Python to launch one kernel without CUDA graphs.
    step_s: float  # Sampling and scheduling.
    sequence_s: float  # The same, for each sequence in the step.
    handoff_s: float  # To pass the activations to another device.
    # Between devices
    reduce_s: float  # The latency of an all-reduce between two GPUs.
    reduce_growth: float  # The power of their number by which it grows.
    link_efficiency: float
    upload_efficiency: float  # Of PCIe, when weights come from RAM.
    stage_overlap: float  # How much of a pipeline's possible overlap is achieved.
    core_gb_s: float  # What one CPU core can read.
    expert_reread: float  # Expert bytes read from disk, over what a cache of random experts would miss.
    # Requests
    request_s: float  # HTTP and the hand-over to the engine.
    tokenize_s: float  # For each token of a prompt.
    steps_waited: float  # Steps that are under way or already scheduled when a request arrives.
    bunching: float  # Of clients that never pause, the share that a request finds ahead of it.
    pairing: float  # How often such a client's prompt shares its step with another that fits beside it.
    rush_bunching: float  # Bunching just after all clients have started together; see `service.py`.
    bunch_steps: float  # A bunch is no more prompts than so many steps can read.
    bunch_rounds: float  # Requests a client, by which half of that has worn off.
    preemption: float  # Time lost to preemption in a full pool, for a request that is all reply.


class ConstantTable:
    """Each constant has one value, and a factor for some scopes: a backend, a hardware generation, a quant family."""

    def __init__(self, values: Mapping[str, Mapping[str, float]]) -> None:
        self._values = values
        self._resolved: dict[tuple[str, ...], Constants] = {}

    def constants(self, *scopes: str) -> Constants:
        if scopes not in self._resolved:
            self._resolved[scopes] = Constants(**{name: self._value(name, scopes) for name in self._values})
        return self._resolved[scopes]

    def _value(self, name: str, scopes: tuple[str, ...]) -> float:
        value = math.prod(self._values[name].get(scope, 1.0) for scope in (EVERYWHERE, *scopes))
        # A share of a peak bends towards 1, smoothly so that the fit still feels it.
        return value / norm(value, 1, 20) if name.endswith(("_efficiency", "_overlap")) else value


def norm(first: float, second: float, power: float) -> float:
    """A smooth maximum."""
    return float((first**power + second**power) ** (1 / power))


@cache
def fit_results() -> Any:
    return read_json("speed.json")


@cache
def fitted() -> ConstantTable:
    return ConstantTable(fit_results()["constants"])
