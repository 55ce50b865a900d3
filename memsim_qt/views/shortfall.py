"""What won't load has no speed, so its figures say what it asks for and what there is."""

from collections.abc import Callable

from memsim.estimate import Estimate
from memsim.layout import DeviceMemory
from memsim.units import format_bytes, plural
from memsim.working import Term, Working
from memsim_qt.views.figures import Figure

Measure = Callable[[str, DeviceMemory], tuple[str, int]]  # Of a named device: the arithmetic, and the bytes.


def shortfall_figures(now: Estimate) -> tuple[Figure, ...]:
    machine = now.scenario.machine

    def figure(title: str, detail: str, meaning: str, measure: Measure) -> Figure:
        measured = ((name, *measure(name, memory)) for name, memory in now.placement.layout.devices().items())
        working = Working(tuple(_term(now, *each) for each in measured if each[-1] > 0), "bytes")
        value = format_bytes(working.total) if working.terms else "none"
        return Figure(title, value, detail, meaning, lambda now: working)

    gpus = "its share of the RAM" if machine.unified else plural(len(machine.gpus), "GPU")
    per_token = f"{format_bytes(now.kv_bytes_per_token)} a token"
    ram = "what the GPU leaves" if machine.unified else machine.ram_type
    figures = (
        figure("Weights", now.scenario.quant, "The model, where these settings would put it.", _weights),
        figure("Context", per_token, "The cache that these settings would reserve.", _context),
        figure("GPU memory", gpus, "What the GPUs can hold.", _capacity("gpu")),
        figure("RAM", ram, "What the RAM can hold.", _capacity("ram")),
    )
    over = figure("Over capacity by", "with these settings", "What each device is asked for, less its size.", _over)
    return figures if over.value == "none" else (*figures, over)


def _term(now: Estimate, device: str, arithmetic: str, size: int) -> Term:
    machine = now.scenario.machine
    if index := device.partition("gpu")[2]:
        return Term(f"GPU {index}", arithmetic, size, machine.gpus[int(index)].name)
    return Term(device.upper(), arithmetic, size, machine.ram_type if device == "ram" else "Read again when needed")


def _weights(name: str, memory: DeviceMemory) -> tuple[str, int]:
    dense = f"{format_bytes(memory.weights - memory.experts)} of weights"
    return dense + (f" + {format_bytes(memory.experts)} of experts" if memory.experts else ""), memory.weights


def _context(name: str, memory: DeviceMemory) -> tuple[str, int]:
    return "The cache of the layers that it holds", memory.context


def _capacity(kind: str) -> Measure:
    return lambda name, memory: ("Its capacity", memory.capacity if name.startswith(kind) else 0)


def _over(name: str, memory: DeviceMemory) -> tuple[str, int]:
    over = memory.used - memory.capacity if memory.capacity else 0
    return f"{format_bytes(memory.used)} asked for - {format_bytes(memory.capacity)}", over
