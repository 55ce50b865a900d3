"""What differs between releases of vLLM."""

import re
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Release:
    """The rules of a run of releases."""

    name: str  # The last release of the run.
    since: tuple[int, ...]  # The first that is known to follow these rules.
    utilization: float  # The default share of each GPU (config/cache.py).
    block_tokens: int  # config/cache.py
    largest_batch_tokens: int  # The default step on the largest GPUs (engine/arg_utils.py).
    measures_pool: bool  # Sizes the pool from what is free after warm-up (v1/worker/extensible_kv_cache.py).
    budgets_graphs: bool  # CUDA graphs come out of the share, not on top of it (v1/worker/gpu_worker.py).
    counts_whole_requests: bool  # The logged tokens are concurrency x max_model_len (v1/core/kv_cache_utils.py).
    reserves_steps_in_flight: bool  # Sliding windows leave room for every scheduled step (config/vllm.py).
    checks_state_blocks: bool  # Wants a block of recurrent state for each request (config/compilation.py).
    cache_follows_checkpoint: bool  # An "auto" cache takes the type that the checkpoint names (utils/torch_utils.py).
    keeps_expert_workspace: bool  # The experts' scratch is never freed (v1/worker/workspace.py).
    sampler_bytes: float  # Of the sampler's peak, for each logit of each request; fitted to start-up logs.


_NEWEST = Release(
    name="0.36",
    since=(0, 34),
    utilization=1.0,
    block_tokens=64,
    largest_batch_tokens=16384,
    measures_pool=True,
    budgets_graphs=True,
    counts_whole_requests=True,
    reserves_steps_in_flight=True,
    checks_state_blocks=True,
    cache_follows_checkpoint=True,
    keeps_expert_workspace=True,
    sampler_bytes=14.6,
)
# Each older run of releases, and how it differs from the one above.
_0_33 = replace(_NEWEST, name="0.33", since=(0, 30), utilization=0.92, block_tokens=16, measures_pool=False)
_0_29 = replace(_0_33, name="0.29", since=(0, 26), largest_batch_tokens=8192)
_0_25 = replace(_0_29, name="0.25", since=(0, 21), reserves_steps_in_flight=False)
_0_20 = replace(_0_25, name="0.20", since=(0, 20), counts_whole_requests=False)
_0_19 = replace(_0_20, name="0.19", since=(0, 17), utilization=0.9, budgets_graphs=False, checks_state_blocks=False)
_0_16 = replace(_0_19, name="0.16", since=(0, 13), sampler_bytes=39, cache_follows_checkpoint=False)
_0_12 = replace(_0_16, name="0.12", since=(0, 11), keeps_expert_workspace=False)
_0_10 = replace(_0_12, name="0.10", since=(0, 10), sampler_bytes=12)  # The official image samples with FlashInfer.
_TABLE = (_NEWEST, _0_33, _0_29, _0_25, _0_20, _0_19, _0_16, _0_12, _0_10)

RELEASES = tuple(release.name for release in _TABLE)


def version_numbers(version: str) -> tuple[int, ...]:
    """The major and minor number: (0, 10) from "0.10.1rc2"."""
    numbers = [int(digits) for digits in re.findall(r"\d+", version)]
    return (*numbers, 0)[:2]


def release_of(version: str) -> Release:
    numbers = version_numbers(version)
    return next((release for release in _TABLE if numbers >= release.since), _TABLE[-1])


def is_known(version: str) -> bool:
    return _TABLE[-1].since <= version_numbers(version) <= version_numbers(_NEWEST.name)
