"""llama-server's log does not repeat -ngl, --n-cpu-moe and --tensor-split, but the buffers' sizes tell them."""

from itertools import accumulate, pairwise

from memsim.layout import HOST
from memsim.sources.logs.comparing import Allocated, placed_as_logged
from memsim.sources.logs.lines import last_whole
from memsim.sources.reading import Draft

_SAME_SHARE = 0.02


def infer_placement(draft: Draft, allocated: Allocated, run: str) -> None:
    layers = last_whole("n_gpu_layers already set by user to ", run) if allocated.layers is None else allocated.layers
    if layers is None or not draft.scenario.machine.gpus or _agrees(draft, allocated):
        return
    weights = draft.scenario.weights
    stored = [*weights.layers, weights.output]
    first = max(len(stored) - layers, 0)
    draft.scenario = draft.scenario.with_engine(n_gpu_layers=layers if first else "all")
    if not (on_gpus := allocated.total("weights", gpus_only=True)) or _agrees(draft, allocated):
        return

    missing = sum(layer.bytes for layer in stored[first:]) - on_gpus
    moved = list(accumulate((layer.expert_bytes * (index >= first) for index, layer in enumerate(stored)), initial=0))
    if in_ram := _nearest(moved, missing):
        draft.scenario = draft.scenario.with_engine(n_cpu_moe="all" if moved[in_ram] == moved[-1] else in_ram)
        draft.notes.append(f"The GPUs' buffers are those of --n-cpu-moe {in_ram}, so the scenario has that.")
    if len(gpus := draft.scenario.machine.gpus) > 1 and not _agrees(draft, allocated):
        sizes = (layer.bytes - layer.expert_bytes * (index < in_ram) for index, layer in enumerate(stored))
        ends = list(accumulate(list(sizes)[first:], initial=0))
        filled = accumulate(allocated.sizes.get((f"gpu{index}", "weights"), 0) for index in range(len(gpus)))
        cuts = [0, *(_nearest(ends, size * ends[-1] / on_gpus) for size in filled)]
        draft.scenario = draft.scenario.with_engine(tensor_split=[end - start for start, end in pairwise(cuts)])


def _agrees(draft: Draft, allocated: Allocated) -> bool:
    layout = placed_as_logged(draft, allocated).layout
    logged = (allocated.sizes.get((f"gpu{index}", "weights"), 0) for index in range(len(layout.gpus)))
    same_weights = all(
        abs(gpu.weights - size) <= _SAME_SHARE * size for gpu, size in zip(layout.gpus, logged, strict=True)
    )
    return same_weights and sum(home.device != HOST for home in layout.layers) == allocated.layers


def _nearest(totals: list[int], wanted: float) -> int:
    return min(range(len(totals)), key=lambda index: abs(totals[index] - wanted))
