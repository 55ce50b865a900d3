import json

import pytest

from memsim.errors import InputError
from memsim.models.catalogue import find_model, list_models
from memsim.models.stored import model_from_json, model_to_json


def test_every_shape_survives_json():
    for model in (find_model(entry.id) for entry in list_models()):
        assert model_from_json(json.loads(json.dumps(model_to_json(model)))) == model


def test_equal_layers_are_written_once_and_read_as_one_object():
    data = model_to_json(find_model("DeepSeek V3"))
    assert len(data["layers"]) == 2
    layers = model_from_json(data).layers
    assert layers[3] is layers[60]


@pytest.mark.parametrize(
    ("path", "value", "cause"),
    [
        ("width", "wide", "width can't be 'wide'"),
        ("width", True, "width can't be True"),
        ("context_length", 0, "context_length can't be 0"),
        ("colour", "red", "'colour' is not a field"),
        ("layer_order", "0 7", "not in layers"),
        ("layer_order", "", "1 to 1024 layers"),
        ("layers", 5, "malformed"),
        ("native_quant", "Q4", "native_quant"),
        ("native_types", {"experts": "INT3"}, "native_types"),
        ("inputs", {}, "empty"),
        ("inputs", {"token_embd.weight": "0x5 embedding"}, "empty shape"),
        ("inputs", {"token_embd.weight": "5x5 table"}, "'table'"),
        ("layers/0/attention/kv_heads", -1, "kv_heads can't be -1"),
        ("layers/0/experts/used", 9, "more experts than it has"),
    ],
)
def test_bad_data_names_the_cause(path, value, cause):
    data = part = model_to_json(find_model("Mixtral 8x7B"))
    *parents, key = path.split("/")
    for parent in parents:
        part = part[int(parent) if parent.isdigit() else parent]
    part[key] = value
    with pytest.raises(InputError, match=cause):
        model_from_json(data)


@pytest.mark.parametrize("data", [{}, [], None, "llama"])
def test_what_is_not_a_model_is_refused(data):
    with pytest.raises(InputError, match="embedded model"):
        model_from_json(data)
