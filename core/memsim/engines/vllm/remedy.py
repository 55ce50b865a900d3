"""What to change when vLLM won't start. Each suggestion is tried before it is made."""

from collections.abc import Iterator
from typing import Any

from memsim.engines.vllm.allocation import allocate
from memsim.engines.vllm.launch import Launch, resolve
from memsim.engines.vllm.refusals import Refusal, memory_refusals, setup_refusals
from memsim.engines.vllm.splitting import uneven_split
from memsim.models.quants import nearest_quant
from memsim.scenario.machine import MOST_GPUS
from memsim.units import format_tokens

Changes = dict[str, Any]  # Options, and also "quant" and "gpus": how many of the first card.

_MOST_FOLLOW_UPS = 6
_WIDEST_TENSOR_PARALLEL = 16
_FEW_REQUESTS = 16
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
    return next(filter(None, (_follow_refusals(launch, changes) for changes in _candidates(launch))), None)


def _candidates(launch: Launch) -> Iterator[Changes]:
    """Settings first, then a smaller quant, then more GPUs."""
    count = len(launch.machine.gpus)
    # Back to the default share, with a smaller sampler and fewer graphs.
    lean = {"gpu_memory_utilization": max(launch.utilization, launch.release.utilization)}
    leaner = lean | {"max_num_seqs": min(launch.max_num_seqs, _FEW_REQUESTS)}
    splits = list(_splits(launch, count))
    yield from ({}, lean, *splits, leaner)

    for bits in ("Q8_0", "Q4_K_M"):
        quant = nearest_quant(launch.model, bits, gguf=False)
        yield from ({"quant": quant} | split for split in ({}, *splits))
    yield from (leaner | {"quant": quant} | split for split in ({}, *splits))

    while not launch.machine.unified and (count := 1 << count.bit_length()) <= MOST_GPUS:
        yield from ({"gpus": count} | split for split in _splits(launch, count, with_idle_gpus=False))


def _splits(launch: Launch, gpus: int, with_idle_gpus: bool = True) -> Iterator[Changes]:
    """The widest tensor-parallel degree that the model allows: alone, then with stages on the remaining GPUs."""
    widest = next(
        degree
        for degree in range(min(gpus, _WIDEST_TENSOR_PARALLEL), 0, -1)
        if not uneven_split(_changed(launch, _split(degree, 1)))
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
        scenario = scenario.model_copy(update={"quant": quant, "weights_gib": _known_size(launch, quant)})
    if count := options.pop("gpus", None):
        machine = scenario.machine.model_copy(update={"gpus": scenario.machine.gpus[:1] * count})
        scenario = scenario.model_copy(update={"machine": machine})
    return resolve(scenario, launch.options.model_copy(update=options))


def _known_size(launch: Launch, quant: str) -> float | None:
    """A size that the user gave holds only for their own quant."""
    return launch.scenario.weights_gib if quant == launch.scenario.quant else None


def _describe(launch: Launch, changes: Changes) -> str:
    settings = launch.settings()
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
