"""What one step costs on a layout, for all three engines."""

import math
from collections import defaultdict

from memsim.engines.placement import Placement
from memsim.hardware.gpus import Gpu
from memsim.layout import HOST
from memsim.scenario import Machine, Scenario
from memsim.speed.constants import Calibration
from memsim.speed.device import Batch, DeviceCost, Times, rows_read
from memsim.speed.disk import spill_seconds
from memsim.speed.processors import Processor, cpu_processor, gpu_processor, norm
from memsim.speed.work import Work, divide_work
from memsim.units import GB

UPLOAD_FROM_TOKENS = 32  # From here llama.cpp computes with host weights on the GPU (ggml-cuda/ggml-cuda.cu).
GRAPHS_UP_TO_TOKENS = 512  # vLLM captures no larger step (config/vllm.py).
ACTIVATION_BYTES = 2
REDUCES_PER_LAYER = 2
LEAST_FABRIC_GB_S = 300  # Slower links are bridges, sold separately and seldom fitted.


class StepCost:
    def __init__(self, scenario: Scenario, placement: Placement, calibration: Calibration) -> None:
        self._machine, self._model = scenario.machine, scenario.model
        self._layout, self._kernels = placement.layout, placement.kernels
        self._micro_batch_tokens = placement.limits.micro_batch_tokens
        self._calibration = calibration
        gpus, ranks = scenario.machine.gpus, placement.layout.tensor_parallel
        stand_ins = tuple(gpus.index(gpu) if ranks == 1 else index for index, gpu in enumerate(gpus))
        work, self._handoffs = divide_work(scenario.model, scenario.weights, placement.layout.layers, stand_ins)
        self._on_gpus = [self._cost(work[index], self._gpu(index)) for index in work if index != HOST]
        self._on_cpu = self._uploaded = None
        if HOST in work:
            self._on_cpu = self._cost(work[HOST], cpu_processor(scenario.machine, calibration))
            if gpus and self._kernels.backend != "cpu" and not scenario.machine.unified:
                self._uploaded = self._cost(work[HOST], self._gpu(0))
        self._stages = 1 if self._on_cpu else len({home.device for home in placement.layout.layers})
        self.processor = next(cost for cost in (*self._on_gpus, self._on_cpu) if cost).processor
        self.constants = self.processor.constants

    def seconds(self, batch: Batch) -> float:
        return sum(self.times(batch).values())

    def times(self, batch: Batch) -> Times:
        passes = max(1, math.ceil(batch.tokens / self._micro_batch_tokens))
        # Stages of a pipeline work at the same time: vLLM's on different requests, llama.cpp's on micro-batches.
        if self._kernels.backend == "vllm":
            in_flight = max(1, min(self._stages, batch.decodes + bool(batch.prompt_tokens)))
            one_pass = batch.part(passes * in_flight)
            repeats = passes * (in_flight + (1 - in_flight) * self.constants.stage_overlap)
        else:
            one_pass = batch.part(passes)
            repeats = passes - (passes - 1) * (1 - 1 / self._stages) * self.constants.stage_overlap
        times = self._one_pass(one_pass)
        for name in times:
            times[name] *= repeats
        times["launches"] += self.constants.step_s + batch.decodes * self.constants.sequence_s
        return times

    def _one_pass(self, batch: Batch) -> Times:
        times: Times = defaultdict(float)
        for cost in self._on_gpus:
            cost.add_times(batch, times)
        if self._on_cpu:
            self._add_host(self._on_cpu, batch, times)
        if any(self._layout.borrowed_ram):
            times["PCIe"] += self._borrowed_seconds(batch)
        if self._layout.tensor_parallel > 1:
            times["GPU links"] += self._reduce_seconds(batch)
        if self._handoffs:
            times["launches"] += self._handoffs * self.constants.handoff_s
        if self._kernels.backend == "vllm" and (not self._kernels.graphs or batch.tokens > GRAPHS_UP_TO_TOKENS):
            # Python launches kernels while the GPU runs earlier ones, so the slower of the two sets the pace.
            launching = sum(cost.kernel_count for cost in self._on_gpus) * self.constants.eager_kernel_s
            running = sum(times.values())
            times["launches"] += norm(launching, running, 6) - running
        return times

    def _add_host(self, on_cpu: DeviceCost, batch: Batch, times: Times) -> None:
        dense, experts = on_cpu.weight_bytes(batch)
        if self._uploaded and batch.tokens >= UPLOAD_FROM_TOKENS:
            self._uploaded.add_times(batch, times)
            cache = self._cache_bytes(on_cpu.work, batch)
            times["PCIe"] += (dense + experts + cache) / self._upload_bytes_s(self._machine.gpus[0])
        else:
            on_cpu.add_times(batch, times)
        if self._layout.ssd.weights:
            all_experts = sum(size for kind, size in on_cpu.work.matrix_bytes.items() if kind.experts)
            reread = on_cpu.processor.constants.expert_reread
            times["SSD"] += spill_seconds(self._layout, dense, experts, all_experts, reread, self._machine.ssd_gb_s)

    def _cache_bytes(self, work: Work, batch: Batch) -> float:
        contexts = ((batch.decodes, batch.decode_context), (bool(batch.prompt_tokens), batch.prompt_context))
        return sum(
            layers * sequences * rows_read(each, context)[0]
            * each.row_bytes(self._kernels.key_bytes, self._kernels.value_bytes)
            for each, layers in work.attention.items()
            for sequences, context in contexts
        )  # fmt: skip

    def _borrowed_seconds(self, batch: Batch) -> float:
        """A GPU reads what it keeps in RAM over the bus, as often as it reads the rest of its weights."""
        read = sum(sum(cost.weight_bytes(batch)) for cost in self._on_gpus)
        held = sum(sum(cost.work.matrix_bytes.values()) for cost in self._on_gpus)
        pairs = zip(self._machine.gpus, self._layout.borrowed_ram, strict=True)
        seconds = sum(borrowed / self._upload_bytes_s(gpu) for gpu, borrowed in pairs)
        return seconds * (read / held if held else 1) / (self._layout.tensor_parallel * self._layout.replicas)

    def _upload_bytes_s(self, gpu: Gpu) -> float:
        gb_s = min(_pcie_gb_s(gpu, self._machine), self._machine.ram_gb_s)
        return gb_s * GB * self.constants.upload_efficiency

    def _reduce_seconds(self, batch: Batch) -> float:
        ranks = self._layout.tensor_parallel
        gpus = self._machine.gpus[:ranks]
        fabric = all(gpu.link_gb_s >= LEAST_FABRIC_GB_S and "PCIe" not in gpu.name for gpu in gpus)
        gb_s = min(gpu.link_gb_s / 2 if fabric else _pcie_gb_s(gpu, self._machine) for gpu in gpus)
        constants = self._calibration.constants(*self.processor.scopes, "over fabric" if fabric else "over PCIe")
        sent = batch.tokens * self._model.width * ACTIVATION_BYTES * 2 * (ranks - 1) / ranks
        one = constants.reduce_s * math.log2(ranks) + sent / (gb_s * GB * constants.link_efficiency)
        return REDUCES_PER_LAYER * len(self._model.layers) * one

    def _gpu(self, first: int) -> Processor:
        gpus = self._machine.gpus[first : first + self._layout.tensor_parallel]
        return gpu_processor(gpus, self._kernels, self._machine.system, self._calibration)

    def _cost(self, work: Work, processor: Processor) -> DeviceCost:
        return DeviceCost(work, processor, self._kernels, self._model.width, self._calibration)


def _pcie_gb_s(gpu: Gpu, machine: Machine) -> float:
    """Boards for DDR4 stop at PCIe 4, whatever the card can do."""
    slower_board = gpu.pcie_gen > 4 and "DDR4" in machine.ram_type
    return gpu.pcie_gb_s / 2 ** (gpu.pcie_gen - 4) if slower_board else gpu.pcie_gb_s
