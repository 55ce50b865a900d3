"""Which bytes sit on which device, layer by layer."""

from dataclasses import dataclass
from typing import NamedTuple

HOST = -1  # Stands for the CPU and its RAM where a GPU's index would.


@dataclass(frozen=True, slots=True)
class DeviceMemory:
    """Bytes on one device. `used` exceeds `capacity` where the load overflows it."""

    capacity: int
    weights: int = 0
    experts: int = 0  # The part of `weights` that is routed experts.
    context: int = 0  # KV and recurrent state; vLLM's pool.
    compute: int = 0
    overhead: int = 0  # The driver, the runtime, the system and host-side caches.

    @property
    def used(self) -> int:
        return self.weights + self.context + self.compute + self.overhead


class LayerHome(NamedTuple):
    """The devices of one layer. Under tensor parallelism, each is the first GPU of those that share the layer."""

    device: int
    experts_device: int
    context_device: int
    host_experts_share: float = 0.0  # Of a layer whose experts are on a GPU only in part, the part left in RAM.


@dataclass(frozen=True, slots=True)
class Layout:
    gpus: tuple[DeviceMemory, ...]  # One for each GPU of the machine, used or not.
    ram: DeviceMemory
    ssd: DeviceMemory  # Mapped weights that RAM can't hold. A drive's size is unknown, so its capacity is 0.
    layers: tuple[LayerHome, ...]  # The blocks, then the output layer, of the first replica.
    tensor_parallel: int = 1
    replicas: int = 1
    borrowed_ram: tuple[int, ...] = ()  # For each GPU, or for none: bytes counted in `ram` that it reads over the bus.

    def devices(self) -> dict[str, DeviceMemory]:
        return {**{f"gpu{index}": gpu for index, gpu in enumerate(self.gpus)}, "ram": self.ram, "ssd": self.ssd}
