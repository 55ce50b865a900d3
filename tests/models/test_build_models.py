import json

import pytest

from tools.build_models import build

CONFIG = {
    "model_type": "llama",
    "hidden_size": 256,
    "intermediate_size": 512,
    "num_hidden_layers": 2,
    "num_attention_heads": 8,
    "vocab_size": 1000,
    "max_position_embeddings": 4096,
}
PARAMS = 2 * (2 * 256 + 4 * 256 * 256 + 3 * 256 * 512) + 2 * 256 * 1000 + 256


def build_index(facts, params):
    (facts / "config.json").write_text(json.dumps(CONFIG))
    (facts / "models.csv").write_text(
        "model,file,url,text_params,has_vision,ollama_tag,fidelity\n"
        f"org/Tiny-2M,config.json,origin,{params},no,,file-copy\n"
        f"org/Tiny-2M-Instruct,config.json,origin,{params},no,tiny:2m-q8_0,sibling\n"
        f"other/Tiny-2M-Instruct-AWQ,config.json,origin,{params},no,,sibling\n"
    )
    (facts / "gguf_published_sizes.csv").write_text(
        "model,quant,publisher,name\norg/Tiny-2M-Instruct,FP16,unsloth,Tiny-F16.gguf\n"
    )
    (facts / "out").mkdir()
    build(facts, facts / "out")
    return json.loads((facts / "out" / "index.json").read_text())


def test_models_of_one_shape_become_one_row(tmp_path):
    (row,) = build_index(tmp_path, PARAMS)
    lead, base, quantised = row["variants"]
    assert (row["params"], lead["name"], base["name"]) == (PARAMS, "Tiny 2M", "Tiny 2M Base")
    assert quantised["native_quant"] == "AWQ"
    assert lead["downloads"] == {
        "ollama": {"tiny:2m-q8_0": "Q8_0"},
        "gguf": {"Tiny-F16.gguf": "F16"},
        "checkpoint": {"other/Tiny-2M-Instruct-AWQ": "AWQ"},
    }


def test_a_misread_model_stops_the_build(tmp_path):
    with pytest.raises(SystemExit, match="parameters"):
        build_index(tmp_path, 2 * PARAMS)
