"""What to change when vLLM won't start. Each suggestion is tried before it is made."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, product
from typing import Any

from memsim.engines.vllm.allocation import allocate
from memsim.engines.vllm.launch import Launch, resolve
from memsim.engines.vllm.refusals import Refusal, format_refusals, memory_refusals, setup_refusals
from memsim.engines.vllm.splitting import uneven_split
from memsim.models.quants import nearest_quant
from memsim.units import GIB, MIB, format_tokens

Changes = dict[str, Any]  # Options, and also "quant" and "gpus": how many of the first card.

_MOST_FOLLOW_UPS = 6
_MOST_SUGGESTED_GPUS = 64  # Past that, the answer is another card.
_WIDEST_TENSOR_PARALLEL = 16
_FEW_REQUESTS = 16
_SMALL_STEP_TOKENS = 2048
_NAMES = {
    "tensor_parallel_size": "tensor parallel",
    "pipeline_parallel_size": "pipeline parallel",
    "data_parallel_size": "data parallel",
    "max_model_len": "the max length",
    "max_num_seqs": "max requests",
    "max_num_batched_tokens": "the tokens in a step",
    "gpu_memory_utilization": "GPU memory utilization",
    "kv_cache_dtype": "the KV cache type",
    "cpu_offload_gb": "the GiB offloaded",
}


def remedy(launch: Launch, refusal: Refusal) -> str:
    if refusal.advice:
        return refusal.advice
    changes = working_changes(launch)
    if changes is None:
        return "Use a smaller model or a GPU with more memory, or llama-server, which can spill to RAM."
    return _describe(launch, changes)


def working_changes(launch: Launch) -> Changes | None:
    """The mildest changes with which it starts."""
    tried: list[Changes] = []
    for changes in _candidates(launch):
        if changes not in tried and (working := _follow_refusals(launch, changes)):
            return working
        tried.append(changes)
    return None


def _candidates(launch: Launch) -> Iterator[Changes]:
    """Settings first, then a smaller quant, then more GPUs."""
    default_share = launch.release.utilization
    fuller: Changes = {"gpu_memory_utilization": default_share} if launch.utilization < default_share else {}
    leaner = fuller | {  # A smaller step, a smaller sampler and fewer graphs.
        "max_num_seqs": min(launch.max_num_seqs, _FEW_REQUESTS),
        "max_num_batched_tokens": min(launch.batch_tokens, _SMALL_STEP_TOKENS),
    }
    eight_bits, four_bits = ({"quant": nearest_quant(launch.model, each, gguf=False)} for each in ("Q8_0", "Q4_K_M"))

    splits: list[Changes] = [{}, *_splits(launch, len(launch.machine.gpus))]
    for changes in ({}, fuller, leaner, eight_bits, four_bits, four_bits | leaner):
        if _may_hold_weights(launch, changes):
            yield from (changes | split for split in splits)
    if not any(gpu.unified or gpu.in_a_laptop for gpu in launch.machine.gpus):
        counts = [2**power for power in range(len(launch.machine.gpus).bit_length(), _MOST_SUGGESTED_GPUS.bit_length())]
        for changes, count in product((fuller, four_bits | leaner), counts):
            if _may_hold_weights(launch, more := changes | {"gpus": count}):
                yield from (more | split for split in _splits(launch, count, with_idle_gpus=False))


def _may_hold_weights(launch: Launch, changes: Changes) -> bool:
    """A quick test that spares most trials. Where vLLM refuses the quant, the one that replaces it may be smaller."""
    trial = _changed(launch, changes)
    replacements = (_changed(trial, dict(refusal.change)) for refusal in format_refusals(trial))
    room = sum(gpu.memory_mib * MIB + trial.options.cpu_offload_gb * GIB for gpu in trial.machine.gpus)
    return trial.machine.unified or any(each.scenario.weights.bytes < room for each in chain([trial], replacements))


def _splits(launch: Launch, gpus: int, with_idle_gpus: bool = True) -> Iterator[Changes]:
    """The widest tensor-parallel degree that the model allows: alone, then with stages on the remaining GPUs."""
    widest = next(
        degree
        for degree in range(min(gpus, _WIDEST_TENSOR_PARALLEL), 0, -1)
        if not uneven_split(replace(launch, tensor_parallel=degree, replicas=1))
    )
    if with_idle_gpus or widest == gpus:
        yield _split(widest, 1)
    if widest < gpus:
        yield _split(widest, gpus // widest) if gpus % widest == 0 else _split(1, gpus)
    if with_idle_gpus and widest > 1:
        yield _split(1, 1)  # The other cards may be the trouble.


def _split(tensor: int, pipeline: int) -> Changes:
    return {"tensor_parallel_size": tensor, "pipeline_parallel_size": pipeline, "data_parallel_size": 1}


def _follow_refusals(launch: Launch, changes: Changes) -> Changes | None:
    """Adds what each further refusal asks for, until none is left."""
    for _ in range(_MOST_FOLLOW_UPS):
        trial = _changed(launch, changes)
        refusal = next(setup_refusals(trial), None) or next(memory_refusals(allocate(trial)), None)
        if refusal is None:
            return changes
        if refusal.change.items() <= changes.items():
            break
        changes = changes | dict(refusal.change)
    return None


def _changed(launch: Launch, changes: Changes) -> Launch:
    options, scenario = dict(changes), launch.scenario
    if quant := options.pop("quant", None):
        size = scenario.weights_gib if quant == scenario.quant else None  # A given size holds only for its quant.
        scenario = scenario.model_copy(update={"quant": quant, "weights_gib": size})
    if count := options.pop("gpus", None):
        machine = scenario.machine.model_copy(update={"gpus": scenario.machine.gpus[:1] * count})
        scenario = scenario.model_copy(update={"machine": machine})
    return resolve(scenario, launch.options.model_copy(update=options))


def _describe(launch: Launch, changes: Changes) -> str:
    # An automatic degree moves with the number of GPUs, so a chosen one is always spelt out.
    settings = launch.settings() | {"tensor_parallel_size": launch.options.tensor_parallel_size}
    things = []
    if "gpus" in changes:
        things.append(f"{changes['gpus']} × {launch.machine.gpus[0].name}")
    if changes.get("quant", launch.scenario.quant) != launch.scenario.quant:
        things.append(changes["quant"])
    values = [
        f"{_NAMES[name]} to {format_tokens(changes[name]) if name == 'max_model_len' else changes[name]}"
        for name in _NAMES
        if changes.get(name, settings[name]) != settings[name]
    ]
    steps = [f"{verb} {_listed(items)}" for verb, items in (("use", things), ("set", values)) if items]
    sentence = ", and ".join(steps)
    return f"{sentence[0].upper()}{sentence[1:]}."


def _listed(items: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(items[:-1]), items[-1])))
