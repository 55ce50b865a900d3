"""What each device holds and so has to do in a step, added up over its layers."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from memsim.layout import HOST, LayerHome
from memsim.models.model import Attention, Experts, Layer, Model, Role
from memsim.models.weights import StoredLayer, Weights

# Types of one family cost about the same to unpack. The first prefix that matches decides.
QUANT_FAMILIES = {
    ("F16", "BF16", "F32", "FP16"): "float",
    ("FP8",): "fp8",
    ("INT8",): "int8",
    ("INT4",): "int4",
    ("NVFP4", "MXFP4"): "fp4",
    ("Q2_K",): "2-bit k-quant",
    ("Q3_K",): "3-bit k-quant",
    ("Q4_K",): "4-bit k-quant",
    ("Q5_K",): "5-bit k-quant",
    ("Q6_K",): "6-bit k-quant",
    ("Q8_0",): "8-bit block quant",
    ("IQ4",): "4-bit i-quant",
    ("IQ1", "IQ2", "IQ3", "TQ"): "i-quant",
    ("",): "block quant",
}


class MatrixKind(NamedTuple):
    family: str
    experts: Experts | None = None  # If these are routed experts.
    logits: bool = False  # The output matrix is applied only to each sequence's last token.


@dataclass
class Work:
    matrix_bytes: defaultdict[MatrixKind, float] = field(default_factory=lambda: defaultdict(float))
    matrix_params: defaultdict[MatrixKind, float] = field(default_factory=lambda: defaultdict(float))
    attention: Counter[Attention] = field(default_factory=Counter)
    state_values: int = 0
    layers: int = 0
    launches: Counter[str] = field(default_factory=Counter)  # By what they are for; see `_launches`.


class Division(NamedTuple):
    work: Mapping[int, Work]  # By the index of a GPU, or HOST.
    handoffs: int  # How often one pass moves from one device to another.


@lru_cache(maxsize=256)
def divide_work(model: Model, weights: Weights, homes: tuple[LayerHome, ...], stand_ins: tuple[int, ...]) -> Division:
    """`stand_ins` names, for each GPU, the first one like it: their work is added up, which makes a step cheaper."""
    kinds, kind_of_layer = _layer_kinds(model, weights)
    stand_in = {HOST: HOST, **dict(enumerate(stand_ins))}
    work: defaultdict[int, Work] = defaultdict(Work)
    for (kind, home), count in Counter(zip(kind_of_layer, homes, strict=True)).items():
        layer, launches, matrices = kinds[kind]
        body = work[stand_in[home.device]]
        body.layers += count
        for purpose, each in launches.items():
            body.launches[purpose] += count * each
        if layer.attention:
            work[stand_in[home.context_device]].attention[layer.attention] += count
        if layer.recurrent:
            work[stand_in[home.context_device]].state_values += count * layer.recurrent.state_values
        expert_shares = ((home.experts_device, 1 - home.host_experts_share), (HOST, home.host_experts_share))
        for matrix, (size, params) in matrices.items():
            for device, share in expert_shares if matrix.experts else ((home.device, 1),):
                if share:
                    work[stand_in[device]].matrix_bytes[matrix] += count * share * size
                    work[stand_in[device]].matrix_params[matrix] += count * share * params
    return Division(dict(work), _count_handoffs(model, homes))


def _count_handoffs(model: Model, homes: tuple[LayerHome, ...]) -> int:
    detours = sum(
        (bool(layer.experts) and (home.experts_device != home.device or home.host_experts_share > 0))
        + (bool(layer.attention or layer.recurrent) and home.context_device != home.device)
        for layer, home in zip(model.layers, homes, strict=False)
    )
    return 2 * detours + sum(first.device != second.device for first, second in pairwise(homes))


Matrices = dict[MatrixKind, tuple[int, int]]  # Bytes and parameters.


@lru_cache(maxsize=64)
def _layer_kinds(model: Model, weights: Weights) -> tuple[list[tuple[Layer, dict[str, int], Matrices]], list[int]]:
    """The distinct layers, and which of them each layer is. The output layer comes last."""
    pairs = [*zip(model.layers, weights.layers, strict=True), (Layer(model.outputs), weights.output)]
    distinct = {(id(layer), id(stored)): (layer, stored) for layer, stored in pairs}
    index = {key: position for position, key in enumerate(distinct)}
    kinds = [(layer, _launches(layer), _matrices(layer, stored)) for layer, stored in distinct.values()]
    return kinds, [index[id(layer), id(stored)] for layer, stored in pairs]


def _launches(layer: Layer) -> dict[str, int]:
    """A bias needs none: the kernel before it adds it."""
    weights = [tensor for tensor in layer.tensors if tensor.name.endswith(".weight")]
    return {
        "matrix": sum(tensor.role is not Role.SMALL for tensor in weights),
        "norm": sum("norm" in tensor.name for tensor in weights),
        "routing": bool(layer.experts),
        "scored routing": any(tensor.name.startswith("exp_probs_b") for tensor in layer.tensors),
        "recurrent": bool(layer.recurrent),
    }


def _matrices(layer: Layer, stored_layer: StoredLayer) -> Matrices:
    matrices: Matrices = {}
    for stored in stored_layer.tensors:
        role = stored.tensor.role
        if role not in (Role.SMALL, Role.EMBEDDING):
            family = next(name for prefixes, name in QUANT_FAMILIES.items() if stored.type.startswith(prefixes))
            kind = MatrixKind(family, layer.experts if role is Role.EXPERTS else None, role is Role.OUTPUT)
            size, params = matrices.get(kind, (0, 0))
            matrices[kind] = (size + stored.bytes, params + stored.tensor.params)
    return matrices
