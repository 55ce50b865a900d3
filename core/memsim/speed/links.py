"""Traffic between devices: from RAM to a GPU, and among the GPUs that share a layer."""

from functools import cached_property

from memsim.hardware.gpus import Gpu
from memsim.models.model import Model
from memsim.scenario import Machine
from memsim.speed.constants import ConstantTable
from memsim.speed.processors import Processor
from memsim.speed.spent import Spent
from memsim.units import GB

ACTIVATION_BYTES = 2
REDUCES_PER_LAYER = 2
LEAST_FABRIC_GB_S = 300  # Slower links are bridges, sold separately and seldom fitted.


class Links:
    def __init__(self, machine: Machine, processor: Processor, table: ConstantTable) -> None:
        self._machine, self._processor, self._table = machine, processor, table

    def upload(self, gpu: int, size: float) -> Spent:
        gb_s = min(self._pcie_gb_s(self._machine.gpus[gpu]), self._machine.ram_gb_s)
        bytes_s = gb_s * GB * self._processor.constants.upload_efficiency * self._processor.correction.prompts
        return Spent("upload", "PCIe", size / bytes_s, (size, bytes_s))

    def all_reduces(self, model: Model, tokens: float) -> Spent:
        ranks, (latency_s, bytes_s) = self._processor.ranks, self._ring
        count, sent = REDUCES_PER_LAYER * len(model.layers), tokens * model.width * ACTIVATION_BYTES
        sent *= 2 * (ranks - 1) / ranks
        return Spent("all-reduce", "GPU links", count * (latency_s + sent / bytes_s), (count, latency_s, sent, bytes_s))

    @cached_property
    def _ring(self) -> tuple[float, float]:
        """The latency of one all-reduce, and the speed of the slowest link."""
        processor = self._processor
        gpus = self._machine.gpus[: processor.ranks]
        fabric = all(gpu.link_gb_s >= LEAST_FABRIC_GB_S and "PCIe" not in gpu.name for gpu in gpus)
        gb_s = min(gpu.link_gb_s / 2 if fabric else self._pcie_gb_s(gpu) for gpu in gpus)
        constants = self._table.constants(*processor.scopes, "over fabric" if fabric else "over PCIe")
        latency_s = (
            constants.reduce_s * (processor.ranks / 2) ** constants.reduce_growth / processor.correction.launches
        )
        return latency_s, gb_s * GB * constants.link_efficiency * processor.correction.prompts

    def _pcie_gb_s(self, gpu: Gpu) -> float:
        """Boards for DDR4 stop at PCIe 4, whatever the card can do."""
        slower_board = gpu.pcie_gen > 4 and "DDR4" in self._machine.ram_type
        return gpu.pcie_gb_s / 2 ** (gpu.pcie_gen - 4) if slower_board else gpu.pcie_gb_s
