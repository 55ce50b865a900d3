"""What one step costs on a layout, for all three engines."""

import math
from collections.abc import Iterator

from memsim.engines.placement import Placement
from memsim.layout import HOST
from memsim.scenario import Scenario
from memsim.speed.batch import Batch, rows_read
from memsim.speed.constants import ConstantTable, norm
from memsim.speed.device import DeviceCost
from memsim.speed.disk import spill
from memsim.speed.links import Links
from memsim.speed.processors import Processor, cpu_processor, gpu_processor
from memsim.speed.spent import Spent
from memsim.speed.work import Work, divide_work

UPLOAD_FROM_TOKENS = 32  # From here llama.cpp computes with host weights on the GPU (ggml-cuda/ggml-cuda.cu).


class StepCost:
    def __init__(self, scenario: Scenario, placement: Placement, table: ConstantTable) -> None:
        self._scenario, self._layout, self._kernels = scenario, placement.layout, placement.kernels
        self._micro_batch_tokens = placement.limits.micro_batch_tokens
        self._table = table
        gpus, ranks = scenario.machine.gpus, placement.layout.tensor_parallel
        stand_ins = tuple(gpus.index(gpu) if ranks == 1 else index for index, gpu in enumerate(gpus))
        work, self._handoffs = divide_work(scenario.model, scenario.weights, placement.layout.layers, stand_ins)
        self._on_gpus = [self._cost(work[index], self._gpu(index)) for index in work if index != HOST]
        self._on_cpu = self._uploaded = None
        if HOST in work:
            self._on_cpu = self._cost(work[HOST], cpu_processor(scenario.machine, self._kernels, table))
            if gpus and self._kernels.backend != "cpu" and not scenario.machine.unified:
                self._uploaded = self._cost(work[HOST], self._gpu(0))
        self._stages = 1 if self._on_cpu else len({home.device for home in placement.layout.layers})
        self.processor = next(cost for cost in (*self._on_gpus, self._on_cpu) if cost).processor
        self.constants, self._launch_speed = self.processor.constants, self.processor.correction.launches
        self._links = Links(scenario.machine, self.processor, table)

    @property
    def processors(self) -> list[Processor]:
        return [cost.processor for cost in (*self._on_gpus, self._on_cpu, self._uploaded) if cost]

    def seconds(self, batch: Batch) -> float:
        return sum([item.seconds * repeats for item, repeats in self.spent(batch)])

    def spent(self, batch: Batch) -> list[tuple[Spent, float]]:
        """Each item, with the number of passes that the step has to wait for."""
        constants, passes = self.constants, max(1, math.ceil(batch.tokens / self._micro_batch_tokens - 1e-9))
        # Stages of a pipeline work at the same time: vLLM's on different requests, llama.cpp's on micro-batches.
        if self._kernels.backend == "vllm":
            in_flight = max(1, min(self._stages, batch.decodes + bool(batch.prompt_tokens)))
            one_pass = batch.part(passes * in_flight)
            repeats = passes * (in_flight + (1 - in_flight) * constants.stage_overlap)
        else:
            one_pass = batch.part(passes)
            repeats = passes - (passes - 1) * (1 - 1 / self._stages) * constants.stage_overlap
        step_s, sequence_s = (each / self._launch_speed for each in (constants.step_s, constants.sequence_s))
        once = Spent("sampling", "launches", step_s + batch.decodes * sequence_s, (step_s, batch.decodes, sequence_s))
        return [*((item, repeats) for item in self._one_pass(one_pass)), (once, 1)]

    def _one_pass(self, batch: Batch) -> list[Spent]:
        items = [item for cost in self._on_gpus for item in cost.spent(batch)]
        if self._on_cpu:
            items += self._host(self._on_cpu, batch)
        if any(self._layout.borrowed_ram):
            items += self._borrowed(batch)
        if self._layout.tensor_parallel > 1:
            items.append(self._links.all_reduces(self._scenario.model, batch.tokens))
        if self._handoffs:
            handoff_s = self.constants.handoff_s / self._launch_speed
            items.append(Spent("handoffs", "launches", self._handoffs * handoff_s, (self._handoffs, handoff_s)))
        if self._kernels.backend == "vllm" and batch.tokens > self._kernels.graph_tokens:
            # Python launches kernels while the GPU runs earlier ones, so the slower of the two sets the pace.
            kernels = sum(cost.kernel_count for cost in self._on_gpus)
            kernel_s, running_s = self.constants.eager_kernel_s / self._launch_speed, sum(i.seconds for i in items)
            waiting_s = norm(kernels * kernel_s, running_s, 6) - running_s
            # A batch is an average, so just past the limit some of its steps still have a graph.
            eager = min(1, 2 * (batch.tokens / max(1e-9, self._kernels.graph_tokens) - 1))
            items.append(Spent("python", "launches", eager * max(0, waiting_s), (kernels, kernel_s, running_s)))
        return items

    def _host(self, on_cpu: DeviceCost, batch: Batch) -> Iterator[Spent]:
        dense, experts = on_cpu.weight_bytes(batch)
        if self._uploaded and batch.tokens >= UPLOAD_FROM_TOKENS:
            yield from (item._replace(uploaded=True) for item in self._uploaded.spent(batch))
            yield self._links.upload(0, dense + experts + self._cache_bytes(on_cpu.work, batch))
        else:
            yield from on_cpu.spent(batch)
        if self._layout.ssd.weights:
            all_experts = sum(size for kind, size in on_cpu.work.matrix_bytes.items() if kind.experts)
            reread = on_cpu.processor.constants.expert_reread
            yield spill(self._layout, dense, experts, all_experts, reread, self._scenario.machine.ssd_gb_s)

    def _cache_bytes(self, work: Work, batch: Batch) -> float:
        contexts = ((batch.decodes, batch.decode_context), (bool(batch.prompt_tokens), batch.prompt_context))
        return sum(
            layers * sequences * rows_read(each, context)[0]
            * each.row_bytes(self._kernels.key_bytes, self._kernels.value_bytes)
            for each, layers in work.attention.items()
            for sequences, context in contexts
        )  # fmt: skip

    def _borrowed(self, batch: Batch) -> Iterator[Spent]:
        """A GPU reads what it keeps in RAM over the bus, as often as it reads the rest of its weights."""
        read = sum(sum(cost.weight_bytes(batch)) for cost in self._on_gpus)
        held = sum(sum(cost.work.matrix_bytes.values()) for cost in self._on_gpus)
        share = (read / held if held else 1) / (self._layout.tensor_parallel * self._layout.replicas)
        for gpu, borrowed in enumerate(self._layout.borrowed_ram):
            if borrowed:
                yield self._links.upload(gpu, borrowed * share)

    def _gpu(self, first: int) -> Processor:
        gpus = self._scenario.machine.gpus[first : first + self._layout.tensor_parallel]
        return gpu_processor(gpus, self._kernels, self._scenario, self._table)

    def _cost(self, work: Work, processor: Processor) -> DeviceCost:
        return DeviceCost(work, processor, self._kernels, self._scenario.model.width, self._table)
