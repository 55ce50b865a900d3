"""The VRAM that the engine found free.

The usual share of a driver and a desktop belongs to the machine, and is kept. What another program held that day is
not, so that the scenario shows what closing it would give.
"""

from collections.abc import Mapping
from dataclasses import replace

from memsim.engines.platform import default_backend, gpu_budgets
from memsim.scenario import Machine, Scenario
from memsim.sources.reading import Draft
from memsim.units import GIB, MIB, format_bytes

_BUSY = GIB  # Less than this is a browser or a second screen.


def with_free(scenario: Scenario, free: Mapping[int, int]) -> Scenario:
    """`free` is in bytes, by each GPU's index."""
    machine = scenario.machine
    gpus = list(machine.gpus)
    for index, size in _telling(machine, free).items():
        most = round(machine.ram_gib * GIB) if machine.unified else gpus[index].memory_mib * MIB
        gpus[index] = replace(gpus[index], free_mib=min(size, most) // MIB)
    return scenario.with_machine(gpus=gpus)


def adopt_free(draft: Draft, free: Mapping[int, int]) -> list[str]:
    """Returns a sentence on each GPU that was busy."""
    machine = draft.scenario.machine
    expected = [budget.free for budget in gpu_budgets(machine, default_backend(machine))]
    busy = {index: size for index, size in _telling(machine, free).items() if expected[index] - size > _BUSY}
    draft.scenario = with_free(draft.scenario, {index: size for index, size in free.items() if index not in busy})
    return [
        f"GPU {index} had {format_bytes(size)} free where MemSim expects {format_bytes(expected[index])}: "
        f"another program or model held about {format_bytes(expected[index] - size)} of its VRAM."
        for index, size in busy.items()
    ]


def _telling(machine: Machine, free: Mapping[int, int]) -> Mapping[int, int]:
    """Metal reports its limit; other unified chips report whatever the page cache has left."""
    return {} if machine.unified and machine.gpus[0].vendor != "Apple" else free
