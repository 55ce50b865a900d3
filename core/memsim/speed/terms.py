"""An item of a step's time in words, with the numbers that it came from."""

from collections.abc import Callable
from typing import NamedTuple

from memsim.speed.spent import Spent
from memsim.units import GB, format_bytes, format_figure, format_seconds
from memsim.working import Term


def time(seconds: float) -> str:
    return f"{format_figure(seconds * 1e6)} µs" if seconds < 1e-3 else format_seconds(seconds)


def count(number: float) -> str:
    return f"{number:,.0f}" if number >= 10 or number == round(number) else f"{number:.1f}"


def _moved(size: float, bytes_s: float) -> str:
    return f"{format_bytes(size)} ÷ {format_figure(bytes_s / GB, 3)} GB/s"


def _computed(flops: float, flops_s: float) -> str:
    return f"{format_figure(flops / 1e9)} GFLOP ÷ {format_figure(flops_s / 1e12)} TFLOP/s"


def _overlapped(size: float, read_s: float, arithmetic_s: float, tokens: float = 0) -> str:
    batch = f" for {count(tokens)} tokens" if tokens > 1 else ""
    return f"{_moved(size, size / read_s)} = {time(read_s)}, overlapping {time(arithmetic_s)} of arithmetic{batch}"


def _each(number: float, seconds: float) -> str:
    return f"{count(number)} × {time(seconds)}"


def _from_disk(size: float, bytes_s: float, faults_s: float) -> str:
    return f"{_moved(size, bytes_s)} + {time(faults_s)} of page faults"


class Wording(NamedTuple):
    name: str
    arithmetic: Callable[..., str]  # Takes the item's numbers.
    meaning: str


WORDINGS = {
    "weights": Wording(
        "Weights in {}", _overlapped, "A pass reads each weight that it uses once, at the speed that kernels achieve."
    ),
    "cache": Wording(
        "KV cache in {}", _overlapped, "Each new token reads the context in use, not all that is reserved."
    ),
    "attention": Wording("Attention in {}", _computed, "Each prompt token is compared with those before it."),
    "scores": Wording("Attention scores in {}", _moved, "Without flash attention the scores go through memory."),
    "state": Wording("Recurrent state in {}", _moved, "Each request's state is read and written in every step."),
    "scan": Wording("Recurrent scan in {}", _computed, "Each prompt token updates the state."),
    "activations": Wording("Activations in {}", _moved, "Values written and read between a layer's matrices."),
    "kernels": Wording("Kernel launches", _each, "A fixed cost for each operation, which rules small models."),
    "handoffs": Wording("Hand-overs", _each, "A pause whenever the pass moves to another device."),
    "sampling": Wording(
        "Sampling and scheduling",
        lambda step_s, requests, each_s: f"{time(step_s)} + {_each(requests, each_s)}",
        "The engine's own work between steps, and for each request in them.",
    ),
    "python": Wording(
        "Waiting for Python",
        lambda kernels, each_s, running_s: f"{_each(kernels, each_s)} of launches, overlapping {time(running_s)}",
        "Outside CUDA graphs, Python launches each kernel while the GPU runs earlier ones.",
    ),
    "upload": Wording("From RAM over PCIe", _moved, "What the GPU computes with but doesn't hold crosses the bus."),
    "all-reduce": Wording(
        "All-reduces",
        lambda number, latency_s, size, bytes_s: f"{count(number)} × ({time(latency_s)} + {_moved(size, bytes_s)})",
        "GPUs that share a layer add up their results twice in it.",
    ),
    "spill": Wording("Weights from the SSD", _from_disk, "Mapped weights that RAM can't keep are read again."),
    "load": Wording("Reading the weights", _from_disk, "The whole file, when none of it is cached in RAM."),
    "start": Wording("Starting the engine", time, "A typical figure: the driver, warm-up and any compiling."),
}


def term(item: Spent, repeats: float = 1) -> Term:
    name, arithmetic, meaning = WORDINGS[item.purpose]
    once = arithmetic(*item.numbers)
    shown = once if repeats == 1 else f"{count(repeats)} passes × ({once})"
    if repeats != round(repeats):
        meaning += " Stages of a pipeline overlap, so the passes are not a whole number."
    place = "RAM, computed on the GPU" if item.uploaded else item.resource.replace("GPU memory", "VRAM")
    return Term(name.format(place), shown, repeats * item.seconds, meaning)
