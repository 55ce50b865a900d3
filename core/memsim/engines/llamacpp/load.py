"""What the engine allocates on each device for a plan: the table that it prints as it loads."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from memsim.engines.llamacpp.compute import ComputeBuffers
from memsim.engines.llamacpp.context import Context, cache_bytes
from memsim.engines.llamacpp.plan import Plan, Run, Spill
from memsim.engines.llamacpp.reuse import ReusedPasses
from memsim.engines.llamacpp.sizes import sizes_of
from memsim.layout import HOST, LayerHome
from memsim.models.model import Layer, Model
from memsim.models.weights import Weights
from memsim.working import Part, Term


class Buffers(NamedTuple):
    weights: int = 0
    experts: int = 0  # The part of `weights` that is routed experts.
    context: int = 0
    compute: int = 0

    @property
    def total(self) -> int:
        return self.weights + self.context + self.compute


class Load:
    """A model and a context on the GPUs that the engine sees, given by their indices in the machine."""

    def __init__(self, model: Model, weights: Weights, context: Context, gpus: tuple[int, ...]) -> None:
        self.model, self.weights, self.context, self.gpus = model, weights, context, gpus
        self.layers = len(model.layers) + 1
        self._sizes = sizes_of(model, weights)
        self._compute = ComputeBuffers(ReusedPasses(model, weights, context), gpus)
        by_shape = {shape: cache_bytes(model, model.layers[shape], context) for shape in self._sizes.shapes}
        self._caches = [0, *accumulate([*(by_shape[shape] for shape in self._sizes.same_shape), 0])]

    def distinct_layers(self) -> list[tuple[Layer, int]]:
        """Each kind of block, and how many there are."""
        return [(self.model.layers[shape], count) for shape, count in self._sizes.shapes.items()]

    def pipelines(self, plan: Plan) -> bool:
        """Whether the GPUs overlap their micro-batches (src/llama-context.cpp)."""
        if len(self.gpus) < 2 or not self.context.kv_offload:
            return False
        return all(run.device != HOST and run.spill is Spill.NOTHING for run in plan)

    def buffers(self, plan: Plan, device: int, may_pipeline: bool = True) -> Buffers:
        weights, cache = self._held(plan, device)
        experts = sum(self._sizes.experts_on(device, run) for run in plan if device in (run.device, run.spill_device))
        compute = self._compute.size(plan, device, may_pipeline and self.pipelines(plan))
        return Buffers(weights, experts, cache, compute)

    def total_up_to(self, plan: Plan, device: int, limit: int) -> int:
        """The total of `buffers`, for a search. Once it is past the limit, the costly compute buffer is left out."""
        held = sum(self._held(plan, device))
        return held if held > limit else held + self._compute.size(plan, device, self.pipelines(plan))

    def _held(self, plan: Plan, device: int) -> tuple[int, int]:
        """Weights and cache."""
        weights = cache = 0
        for run in plan:
            if device == run.device:
                weights += self._sizes.weights_on(device, run)
                cache += self._caches[run.stop] - self._caches[run.start]
            elif device == run.spill_device:
                weights += self._sizes.weights_on(device, run)
        if not self.context.kv_offload:
            cache = self._caches[-1] if device == HOST else 0
        if device == HOST:
            # The input embedding never leaves. A tied output layer shares it here, and is a second copy elsewhere.
            weights += self.weights.inputs.bytes - self.weights.tied_bytes * (plan[-1].device == HOST)
        return weights, cache

    def terms(self, plan: Plan, device: int, part: Part, may_pipeline: bool = True) -> Iterable[Term]:
        """They add up to one part of `buffers`. A subclass that changes the one changes the other."""
        from memsim.engines.llamacpp.working import compute, context, weights

        if part == "compute":
            return compute.compute_terms(self, plan, device, may_pipeline and self.pipelines(plan))
        return (weights.weight_terms if part == "weights" else context.context_terms)(self, plan, device)

    def homes(self, plan: Plan) -> tuple[LayerHome, ...]:
        homes: list[LayerHome] = []
        for run in plan:
            whole = LayerHome(run.device, run.device, run.device if self.context.kv_offload else HOST)
            if run.spill is Spill.NOTHING:
                homes += [whole] * (run.stop - run.start)
            elif run.spill is Spill.EXPERTS:
                moved = whole._replace(experts_device=run.spill_device)
                homes += [moved if layer.expert_bytes else whole for layer in self.weights.layers[run.start : run.stop]]
                homes += [whole] * (run.stop == self.layers)
            else:
                homes.append(self._divided_home(run, whole))
        return tuple(homes)

    def _divided_home(self, run: Run, whole: LayerHome) -> LayerHome:
        """The one block that --fit divides between two devices."""
        stays, leaves = (self._sizes.experts_on(device, run) for device in (run.device, run.spill_device))
        if not leaves:
            return whole
        if not stays:
            return whole._replace(experts_device=run.spill_device)
        return whole._replace(host_experts_share=leaves / (stays + leaves)) if run.spill_device == HOST else whole


# A load remembers the blocks that it has replayed, and a search or a curve asks for the same few again.
load_of = lru_cache(maxsize=64)(Load)
