"""The one way from a question to its answer."""

from dataclasses import asdict, dataclass
from typing import Any

from memsim.engines import place
from memsim.engines.placement import Placement
from memsim.layout import DeviceMemory
from memsim.scenario import Scenario
from memsim.speed import predict_speed, workload_notes
from memsim.speed.result import Speed
from memsim.units import MIB
from memsim.working import Part, Working


@dataclass(frozen=True, slots=True)
class Estimate:
    scenario: Scenario
    placement: Placement
    speed: Speed | None  # None if it won't load.

    @property
    def notes(self) -> tuple[str, ...]:
        caveat = self.scenario.model.caveat
        about_workload = workload_notes(self.scenario, self.placement) if self.speed else ()
        calibrated = ["Speeds are calibrated to this machine."] if self.speed and self.speed.calibrated else []
        return (*([caveat] if caveat else []), *self.placement.notes, *about_workload, *calibrated)

    @property
    def kv_bytes_per_token(self) -> int:
        kernels = self.placement.kernels
        return self.scenario.model.kv_bytes_per_token(kernels.key_bytes, kernels.value_bytes)

    def memory_working(self, device: str, part: Part) -> Working:
        return Working(tuple(term for term in self.placement.terms(device, part) if term.value), "bytes")

    def speed_working(self, figure: str) -> Working:
        """`figure` is `limited_by`, or one of those in `Speed.ranges`. A scenario that won't load has no terms."""
        from memsim.speed.working import speed_working  # Only a question pays for this import.

        return (
            speed_working(self.scenario, self.placement, self.speed, figure) if self.speed else Working((), "seconds")
        )

    def to_json(self) -> dict[str, Any]:
        placement = self.placement
        return {
            "verdict": placement.verdict,
            "loads": placement.loads,
            "reason": placement.reason,
            "notes": self.notes,
            "model": self.scenario.model.id,
            "quant": self.scenario.quant,
            "settings": dict(placement.settings),
            "memory": {name: _in_mib(memory) for name, memory in placement.layout.devices().items()},
            "kv_bytes_per_token": self.kv_bytes_per_token,
            "kv_pool": asdict(placement.kv_pool) if placement.kv_pool else None,
            "processor": placement.processor,
            "speed": asdict(self.speed) if self.speed else None,
            "command": placement.command,
        }


def estimate(scenario: Scenario) -> Estimate:
    """Pure: the same scenario gives the same estimate on any computer."""
    placement = place(scenario)
    return Estimate(scenario, placement, predict_speed(scenario, placement) if placement.loads else None)


def _in_mib(memory: DeviceMemory) -> dict[str, float]:
    return {f"{part}_mib": round(size / MIB, 2) for part, size in asdict(memory).items()}
