"""A model as JSON: the schema of the catalogue, and of a saved scenario that embeds its model.

Each distinct layer is written once, and `layer_order` says where it repeats. Fields at their default are left out.
"""

import re
import reprlib
from collections.abc import Mapping
from dataclasses import fields
from typing import Any, TypeVar

from memsim.errors import InputError
from memsim.models.model import Attention, Download, Experts, Layer, Model, Recurrent, Role, Tensor
from memsim.models.tensor_types import CHECKPOINT_QUANTS, CHECKPOINT_TYPES, GGML_TYPES

# What would break a line of a command, or steer a terminal.
CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")

_Part = TypeVar("_Part", Attention, Download, Experts, Layer, Model, Recurrent)
_LAYER_PARTS: dict[str, type[Any]] = {"attention": Attention, "recurrent": Recurrent, "experts": Experts}
_MOST_LAYERS = 1024
_MOST_VALUES = 10**14


def model_to_json(model: Model) -> dict[str, Any]:
    distinct: dict[Layer, int] = {}
    order = [distinct.setdefault(layer, len(distinct)) for layer in model.layers]
    nested = {
        "inputs": _tensors_to_json(model.inputs),
        "layers": [_layer_to_json(layer) for layer in distinct],
        "outputs": _tensors_to_json(model.outputs),
        "native_types": {role.value: kind for role, kind in model.native_types},
        "file_types": list(model.file_types),
        "downloads": [_given(download) for download in model.downloads],
    }
    data = {key: nested.get(key, value) for key, value in _given(model).items()}
    return data | {"layer_order": " ".join(map(str, order))}


def _given(part: Any) -> dict[str, Any]:
    return {each.name: value for each in fields(part) if (value := getattr(part, each.name)) != each.default}


def _layer_to_json(layer: Layer) -> dict[str, Any]:
    data = {key: _given(value) if key in _LAYER_PARTS else value for key, value in _given(layer).items()}
    return data | {"tensors": _tensors_to_json(layer.tensors)}


def _tensors_to_json(tensors: tuple[Tensor, ...]) -> dict[str, str]:
    return {tensor.name: f"{'x'.join(map(str, tensor.shape))} {tensor.role}" for tensor in tensors}


def model_from_json(data: Mapping[str, Any], what: str = "the embedded model") -> Model:
    try:
        return _read_model(dict(data))
    except KeyError as error:
        raise InputError(f"{what} has no {error}") from error
    except (AttributeError, TypeError, ValueError) as error:
        raise InputError(f"{what} is malformed: {str(error)[:200]}") from error


def _read_model(data: dict[str, Any]) -> Model:
    distinct = {str(number): _read_layer(layer) for number, layer in enumerate(data["layers"])}
    order = data.pop("layer_order").split()
    _require(0 < len(order) <= _MOST_LAYERS, f"layer_order must list 1 to {_MOST_LAYERS} layers")
    _require(distinct.keys() >= set(order), "layer_order names a layer that is not in layers")
    model = _build(
        Model,
        data,
        inputs=_read_tensors(data["inputs"]),
        layers=tuple(distinct[number] for number in order),
        outputs=_read_tensors(data["outputs"]),
        native_types=tuple((Role(role), kind) for role, kind in data.get("native_types", {}).items()),
        downloads=tuple(_build(Download, download) for download in data.get("downloads", ())),
        file_types=tuple(data.get("file_types", ())),
    )
    _require(model.native_quant in CHECKPOINT_QUANTS, f"native_quant must be one of {', '.join(CHECKPOINT_QUANTS)}")
    _require(all(kind in CHECKPOINT_TYPES for _, kind in model.native_types), "native_types has an unknown type")
    _require(model.params <= _MOST_VALUES, "it has more parameters than any real model")
    if model.file_quant or model.file_types:
        _check_file_types(model)
    return model


def _check_file_types(model: Model) -> None:
    from memsim.models.quants import GGUF_QUANTS  # A catalogue model is found sooner without it.

    _require(model.file_quant in GGUF_QUANTS, "file_quant must be a GGUF quant")
    groups = [model.inputs, *(layer.tensors for layer in model.layers), model.outputs]
    types = [group.split() for group in model.file_types]
    _require(list(map(len, types)) == list(map(len, groups)), "file_types must give a type for each tensor")
    for tensors, kinds in zip(groups, types, strict=True):
        for tensor, kind in zip(tensors, kinds, strict=True):
            holds = kind in GGML_TYPES and tensor.shape[0] % GGML_TYPES[kind][0] == 0
            _require(holds, f"{tensor.name} can't have the type {reprlib.repr(kind)}")


def _read_layer(data: Mapping[str, Any]) -> Layer:
    parts = {key: _build(kind, data[key]) for key, kind in _LAYER_PARTS.items() if key in data}
    layer = _build(Layer, data, tensors=_read_tensors(data["tensors"]), **parts)
    _require(not layer.experts or layer.experts.used <= layer.experts.count, "a layer uses more experts than it has")
    _require(bool(layer.experts) == bool(layer.expert_params), "a layer needs both experts and their tensors")
    return layer


def _read_tensors(data: Mapping[str, str]) -> tuple[Tensor, ...]:
    _require(bool(data), "a list of tensors is empty")
    return tuple(_read_tensor(name, text) for name, text in data.items())


def _read_tensor(name: str, text: str) -> Tensor:
    _require(not CONTROL_CHARACTER.search(name), f"a tensor can't be named {reprlib.repr(name)}")
    shape, _, role = text.partition(" ")
    sizes = tuple(map(int, shape.split("x", 3)))
    _require(min(sizes) > 0, f"{name} has an empty shape")
    _require(len(sizes) > 1 or role == Role.SMALL, f"{name} must be a matrix")
    return Tensor(name, sizes, Role(role))


def _build(kind: type[_Part], data: Mapping[str, Any], **nested: object) -> _Part:
    """One part of a model, with each plain value checked against the type of its field."""
    declared = {each.name: each for each in fields(kind)}
    for key, value in data.items():
        _require(key in declared, f"{key!r} is not a field of {kind.__name__.lower()}")
        if key not in nested:
            wanted: Any = declared[key].type
            # Only what a model may lack can be 0.
            least = 0 if declared[key].default == 0 or key.endswith("_values") else 1
            in_range = type(value) is not int or least <= value <= _MOST_VALUES
            is_wanted = isinstance(value, wanted) and isinstance(value, bool) == (wanted is bool)
            is_plain = not (isinstance(value, str) and CONTROL_CHARACTER.search(value))
            _require(is_wanted and in_range and is_plain, f"{key} can't be {reprlib.repr(value)}")
    return kind(**{**data, **nested})


def _require(holds: bool, complaint: str) -> None:
    if not holds:
        raise ValueError(complaint)
