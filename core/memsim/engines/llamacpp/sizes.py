"""A model's weights as running sums, so that any run of layers is weighed in one subtraction."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from functools import lru_cache
from itertools import accumulate

from memsim.engines.llamacpp.plan import Run, Spill
from memsim.models.model import Model, Role
from memsim.models.weights import StoredLayer, Weights


class Sizes:
    def __init__(self, model: Model, weights: Weights) -> None:
        self._layers = (*weights.layers, weights.output)
        self._bytes = self._sums(lambda layer: layer.bytes)
        self._experts = self._sums(lambda layer: layer.expert_bytes)
        self._spilled = {spill: self._matching(spill, tuple(Role)) for spill in Spill}
        self._spilled_experts = {spill: self._matching(spill, (Role.EXPERTS,)) for spill in Spill}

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
        return _share_of(device, run, self._bytes, self._spilled[run.spill])

    def experts_on(self, device: int, run: Run) -> int:
        return _share_of(device, run, self._experts, self._spilled_experts[run.spill])

    def _matching(self, spill: Spill, roles: tuple[Role, ...]) -> list[int]:
        spills = re.compile(spill).match
        return self._sums(
            lambda layer: sum(
                each.bytes for each in layer.tensors if each.tensor.role in roles and spills(each.tensor.name)
            )
        )

    def _sums(self, weigh: Callable[[StoredLayer], int]) -> list[int]:
        distinct = {id(layer): layer for layer in self._layers}
        weighed = {key: weigh(layer) for key, layer in distinct.items()}
        return [0, *accumulate(weighed[id(layer)] for layer in self._layers)]


def _firsts(keys: Iterable[Hashable]) -> list[int]:
    """For each key, the index at which it first appears."""
    seen: dict[Hashable, int] = {}
    return [seen.setdefault(key, index) for index, key in enumerate(keys)]


def _share_of(device: int, run: Run, whole: list[int], spilled: list[int]) -> int:
    start, stop, home, _, spill_device = run
    leaves = spilled[stop] - spilled[start]
    stays = whole[stop] - whole[start] - leaves
    return stays * (home == device) + leaves * (spill_device == device)


sizes_of = lru_cache(maxsize=64)(Sizes)
