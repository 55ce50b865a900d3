"""How a GGUF file stores a model's tensors."""

from collections.abc import Iterator, Sequence

from memsim.models.mixes import DOWN, EXPERTS, OUTPUT, VALUE, Mix, Names, Place, Rule
from memsim.models.model import Layer, Model, Role, Tensor
from memsim.models.tensor_types import GGML_TYPES, ggml_bytes, value_bytes
from memsim.models.weights import StoredLayer, StoredTensor, tensor_groups

# For rows that blocks of 256 don't divide. The IQ types fall back to IQ4_NL.
_FALLBACKS = {"Q2_K": "Q4_0", "Q3_K": "Q4_0", "Q4_K": "Q5_0", "Q5_K": "Q5_1", "Q6_K": "Q8_0"}
_NEVER_QUANTISED: Names = ("per_layer_model_proj.",)


def store_as_gguf(model: Model, mix: Mix) -> list[StoredLayer]:
    places = list(_places(model))
    distinct: dict[tuple[int, tuple[Rule, ...]], StoredLayer] = {}
    stored = []
    for tensors, place in zip(tensor_groups(model), (places[0], *places, places[-1]), strict=True):
        rules = tuple(rule for rule in mix.rules if rule.where(place))
        key = (id(tensors), rules)
        if key not in distinct:
            distinct[key] = _store(tensors, [_type(model, tensor, mix.base, rules) for tensor in tensors])
        stored.append(distinct[key])
    return stored


def store_as_read(model: Model) -> list[StoredLayer]:
    """With the types of the file that the model was read from."""
    types = [tuple(group.split()) for group in model.file_types]
    if model.tied:
        types[-1] += types[0][:1]
    groups = list(zip(tensor_groups(model), types, strict=True))
    distinct = {group: _store(*group) for group in set(groups)}
    return [distinct[group] for group in groups]


def _store(tensors: Sequence[Tensor], types: Sequence[str]) -> StoredLayer:
    pairs = zip(tensors, types, strict=True)
    return StoredLayer(tuple(StoredTensor(tensor, kind, ggml_bytes(tensor, kind)) for tensor, kind in pairs))


def _type(model: Model, tensor: Tensor, base: str, rules: tuple[Rule, ...]) -> str:
    if tensor.role in (Role.SMALL, Role.ROUTER) or not tensor.name.endswith(".weight"):
        return "F32"
    if tensor.name.startswith(_NEVER_QUANTISED):
        return "F16"
    serves_as_output = tensor.role is Role.OUTPUT or (model.tied and tensor.role is Role.EMBEDDING)
    matching = (
        rule for rule in rules if tensor.name.startswith(rule.names) or (serves_as_output and rule.names == OUTPUT)
    )
    wanted = next((rule.type for rule in matching), base)
    fallback = "Q8_0" if serves_as_output else _FALLBACKS.get(wanted, "IQ4_NL")
    chosen = next(each for each in (wanted, fallback, "F16") if tensor.shape[0] % GGML_TYPES[each][0] == 0)
    if tensor.name.startswith(EXPERTS) and (Role.EXPERTS, "MXFP4") in model.native_types:
        # Experts that were released in 4 bits gain nothing from more, so every publisher leaves them.
        return min(chosen, "MXFP4", key=value_bytes)
    return chosen


def _places(model: Model) -> Iterator[Place]:
    distinct = {id(layer): layer for layer in model.layers}
    counts = {key: (_count(layer, VALUE), _count(layer, DOWN)) for key, layer in distinct.items()}
    values = sum(counts[id(layer)][0] for layer in model.layers)
    experts = max(layer.experts.count if layer.experts else 0 for layer in distinct.values())
    queries_a_key = _queries_a_key(model)
    # llama.cpp knows a 70B by its depth.
    is_70b = len(model.layers) == 80 and model.architecture in ("llama", "qwen2") and queries_a_key > 1
    values_before = downs_before = 0
    for index, layer in enumerate(model.layers):
        yield Place(index, len(model.layers), values_before, values, downs_before, queries_a_key, experts, is_70b)
        own_values, own_downs = counts[id(layer)]
        values_before += own_values
        downs_before += own_downs


def _count(layer: Layer, names: Names) -> int:
    return sum(tensor.name.startswith(names) and tensor.name.endswith(".weight") for tensor in layer.tensors)


def _queries_a_key(model: Model) -> int:
    """As llama.cpp reads it from the first layer, where Mamba and convolutions record no KV heads."""
    first = model.layers[0].recurrent
    attention = next((layer.attention for layer in model.layers if layer.attention), None)
    if attention is None or (first and first.kind != "delta-net"):
        return 0
    return attention.heads // attention.kv_heads
