from dataclasses import replace

import pytest

from memsim.models.catalogue import find_model
from memsim.sources.models.imported import Imported
from memsim.sources.models.kept import keep
from tests.sources.pasting import read, subject


@pytest.mark.parametrize(
    ("name", "model", "quant"),
    [
        ("Meta-Llama-3.1-8B-Instruct-Q5_K_M.gguf", "meta-llama/Llama-3.1-8B-Instruct", "Q5_K_M"),
        ("Q8_0/Qwen3-235B-A22B-UD-Q2_K_XL-00001-of-00002.gguf", "Qwen/Qwen3-235B-A22B", "UD-Q2_K_XL"),
        ("/hub/models--unsloth--Qwen3-14B-GGUF/snapshots/0a1b/q6_k.gguf", "Qwen/Qwen3-14B", "Q6_K"),
        ("hf.co/unsloth/GLM-4.5-Air-GGUF:IQ4_XS", "zai-org/GLM-4.5-Air", "IQ4_XS"),
        ("gemma3:27b-it-qat", "google/gemma-3-27b-it", "Q4_0"),
        ("gemma3:latest", "google/gemma-3-4b-it", "Q4_K_M"),
        ("llama3.2", "meta-llama/Llama-3.2-3B-Instruct", "Q4_K_M"),
        ("gpt-oss:20b", "openai/gpt-oss-20b", "MXFP4"),
    ],
)
def test_names_as_they_are_published(name, model, quant):
    assert subject(read(f"FROM {name}")) == (model, quant)


@pytest.mark.parametrize("name", ["model.gguf", "Qwen3-Coder-REAP-25B-A3B.gguf", "GLM-4.7-REAP-218B-A32B.gguf"])
def test_a_model_of_another_shape_is_not_guessed(name):
    reading = read(f"llama-server -m {name}")
    assert (reading.scenario.model.id, reading.names_model) == ("Qwen/Qwen3-32B", False)
    assert f"can't tell which model '{name}' is" in reading.notes[0]


def test_an_imported_model_is_known_by_its_name():
    model = replace(find_model("Qwen/Qwen3-4B"), id="mine", name="mine", downloads=())
    keep(Imported("mine", model))
    assert read("vllm serve mine").scenario.model == model


def test_a_folder_on_this_computer_is_read_whatever_its_name(tmp_path):
    folder = tmp_path / "Qwen3-8B é"
    folder.mkdir()
    sizes = '"hidden_size": 64, "intermediate_size": 128, "num_attention_heads": 2, "vocab_size": 100'
    sizes += ', "max_position_embeddings": 2048'
    (folder / "config.json").write_text(f'{{"model_type": "llama", "num_hidden_layers": 3, {sizes}}}')
    assert len(read(f"vllm serve '{folder}'").scenario.model.layers) == 3
