"""What an engine allocated beside what MemSim makes of the same scenario, and why they may differ."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from memsim.engines import place
from memsim.engines.placement import Placement
from memsim.layout import HOST
from memsim.scenario import Scenario
from memsim.sources.logs.free_memory import adopt_free, with_free
from memsim.sources.reading import Draft, Figure
from memsim.units import format_bytes

_PARTS = ("weights", "context", "compute")


@dataclass
class Allocated:
    sizes: dict[tuple[str, str], int] = field(default_factory=dict)  # By a key of `Layout.devices`, and by part.
    free: dict[int, int] = field(default_factory=dict)  # At the start, by GPU.
    layers: int | None = None  # On GPUs.
    pool_tokens: int | None = None
    out_of_memory: bool = False
    hints: dict[str, str] = field(default_factory=dict)  # The engine's own likeliest cause for a part to differ.

    def total(self, part: str, gpus_only: bool = False) -> int:
        sizes = self.sizes.items()
        return sum(size for (device, each), size in sizes if each == part and not (gpus_only and device == "ram"))


def by_device(sizes: Mapping[tuple[str, str], int], indexes: Mapping[str, int]) -> dict[tuple[str, str], int]:
    """From the engine's names for GPUs to ours. A GPU that the machine lacks is left out."""
    names = {"ram": "ram"} | {label: f"gpu{index}" for label, index in indexes.items()}
    return {(names[label], part): size for (label, part), size in sizes.items() if label in names}


def placed_as_logged(draft: Draft, allocated: Allocated) -> Placement:
    return place(with_free(draft.scenario, allocated.free))


def settle(draft: Draft, allocated: Allocated, logged: Mapping[str, object]) -> None:
    """Sets each option that the engine would not have chosen by itself, in order. The others stay automatic."""
    for name, value in logged.items():
        if value not in (None, "") and placed_as_logged(draft, allocated).settings[name] != value:
            draft.scenario = draft.scenario.with_engine(**{name: value})


def compare(draft: Draft, allocated: Allocated) -> None:
    as_logged = with_free(draft.scenario, allocated.free)
    busy = adopt_free(draft, allocated.free)
    draft.comparison += _figures(draft.scenario, allocated)
    loads = place(draft.scenario).loads
    if allocated.out_of_memory:
        draft.notes.append(
            f"The engine ran out of memory, {'which MemSim does not expect' if loads else 'as expected'}."
        )
    differs = not all(figure.agrees for figure in draft.comparison) or (allocated.out_of_memory and loads)
    if not differs:
        draft.notes += busy
    elif not draft.causes:  # Else the model or the GPU is another, which explains all.
        left = [figure for figure in _figures(as_logged, allocated) if not figure.agrees]
        unexpected = allocated.out_of_memory and place(as_logged).loads
        draft.causes += busy
        if busy and not left and not unexpected:
            draft.causes[-1] += " With only that much free, MemSim gets the same as the engine."
        if unexpected:
            draft.causes.append("The GPU had less memory free than the engine counted on; check what else uses it.")
        draft.causes += _causes(left, allocated, draft.unmodelled)


def _figures(scenario: Scenario, allocated: Allocated) -> list[Figure]:
    placement = place(scenario)
    layout, figures = placement.layout, []
    if allocated.layers is not None and layout.gpus:
        on_gpus = sum(home.device != HOST for home in layout.layers)
        figures.append(Figure("", "Layers on GPU", min(allocated.layers, len(layout.layers)), on_gpus, "layers"))
    for device, memory in layout.devices().items():
        spilled = layout.ssd.weights * (device == "ram")  # An engine can't tell what the system has paged out.
        ours = {"weights": memory.weights + spilled, "context": memory.context, "compute": memory.compute}
        logged = ((part, allocated.sizes.get((device, part))) for part in _PARTS)
        figures += [Figure(device, part, size, ours[part]) for part, size in logged if size is not None]
    if allocated.pool_tokens is not None:
        tokens = placement.kv_pool.tokens if placement.kv_pool else 0
        figures.append(Figure("", "KV pool", allocated.pool_tokens, tokens, "tokens"))
    return figures


def _causes(differing: list[Figure], allocated: Allocated, unmodelled: list[str]) -> Iterator[str]:
    if any(figure.unit == "layers" for figure in differing):
        yield "The engine kept another margin free than MemSim expects of this release, so it placed other layers."
        return  # Every other figure follows from that.
    for part in _PARTS:
        figures = [figure for figure in differing if figure.part == part]
        gap = sum(figure.logged - figure.estimated for figure in figures)
        if len(figures) > 1 and abs(gap) < sum(abs(figure.logged - figure.estimated) for figure in figures) / 4:
            yield f"The engine has as much in {part} in all, but divides it otherwise between the devices."
        elif figures:
            size = f"{format_bytes(abs(gap))} {'more' if gap > 0 else 'less'}"
            yield f"The engine has {size} in {part}: {allocated.hints.get(part) or _USUAL_HINTS[part]}."
    if differing and all(figure.unit == "tokens" for figure in differing):
        yield "The pool's size agrees, so the engine stores or counts tokens in another way: check the cache type."
    if differing and unmodelled:
        yield "Some flags are not modelled, and one of them may change the memory."


_USUAL_HINTS = {
    "weights": "its file has other tensor types than MemSim assumes, so open the file itself",
    "context": "this build lays out the cache in another way, or the log is cut short",
    "compute": "this buffer varies with the build and the backend",
}
