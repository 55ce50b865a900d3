"""A model's weights as running sums, so that any run of layers is weighed in one subtraction."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from functools import lru_cache
from itertools import accumulate

from memsim.engines.llamacpp.plan import Run, Spill, spills
from memsim.models.model import Model, Role
from memsim.models.weights import StoredLayer, Weights


class Sizes:
    def __init__(self, model: Model, weights: Weights) -> None:
        self._layers = (*weights.layers, weights.output)
        self._same_layer = _firsts(map(id, self._layers))
        self._bytes = self._sums(lambda layer: layer.bytes)
        self._experts = self._sums(lambda layer: layer.expert_bytes)
        self._spilled: dict[tuple[Spill, bool], list[int]] = {}  # Most loads need none, or one.

        # Blocks that are alike: in shape; in their tensors' types too; and in the shape of the next block too.
        self.same_shape = _firsts(map(id, model.layers))
        self.same_types = _firsts(zip(self.same_shape, map(id, weights.layers), strict=True))
        self.same_sequel = _firsts(zip(self.same_types, self.same_shape[1:], strict=False))
        self.shapes = Counter(self.same_shape)
        by_name = {
            index: {stored.tensor.name.removesuffix(".weight"): stored for stored in weights.layers[index].tensors}
            for index in set(self.same_types)
        }
        self.tensors = [by_name[index] for index in self.same_types]
        self.has_windows = any(layer.attention and layer.attention.window for layer in model.layers)

    def weights_on(self, device: int, run: Run) -> int:
        return self._share_of(device, run, experts_only=False)

    def experts_on(self, device: int, run: Run) -> int:
        return self._share_of(device, run, experts_only=True)

    def _share_of(self, device: int, run: Run, experts_only: bool) -> int:
        start, stop, home, spill, spill_device = run
        whole = self._experts if experts_only else self._bytes
        if (spilled := self._spilled.get((spill, experts_only))) is None:
            spilled = self._spilled[spill, experts_only] = self._weigh_spill(spill, experts_only)
        leaves = spilled[stop] - spilled[start]
        stays = whole[stop] - whole[start] - leaves
        return stays * (home == device) + leaves * (spill_device == device)

    def _weigh_spill(self, spill: Spill, experts_only: bool) -> list[int]:
        def weigh(layer: StoredLayer) -> int:
            leaving = (each for each in layer.tensors if spills(spill, each.tensor.name))
            return sum(each.bytes for each in leaving if not experts_only or each.tensor.role is Role.EXPERTS)

        return [0] * len(self._bytes) if spill is Spill.NOTHING else self._sums(weigh)

    def _sums(self, weigh: Callable[[StoredLayer], int]) -> list[int]:
        weighed = {index: weigh(self._layers[index]) for index in set(self._same_layer)}
        return [0, *accumulate(map(weighed.__getitem__, self._same_layer))]


def _firsts(keys: Iterable[Hashable]) -> list[int]:
    """For each key, the index at which it first appears."""
    seen: dict[Hashable, int] = {}
    return [seen.setdefault(key, index) for index, key in enumerate(keys)]


sizes_of = lru_cache(maxsize=32)(Sizes)
