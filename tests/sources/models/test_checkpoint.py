import json

import pytest

from memsim.errors import InputError
from memsim.models.quants import weigh
from memsim.sources.models.importing import import_model
from memsim.units import MIB
from tests.sources.models.files import CONFIG, TINY, write_json, write_safetensors

BYTES = weigh(TINY, "BF16", gguf=False).bytes


@pytest.fixture
def folder(tmp_path):
    return write_json(tmp_path / "Mon modèle" / "config.json", CONFIG).parent


def read(path):
    return import_model(str(path))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_config_reads_alike_however_it_was_saved(folder, encoding):
    (folder / "config.json").write_bytes(json.dumps(CONFIG, indent=1).replace("\n", "\r\n").encode(encoding))
    assert read(folder) == read(folder / "config.json")
    assert (read(folder).name, read(folder).model.layers) == ("Mon modèle", TINY.layers)


def test_sizes_come_from_the_headers_of_what_vllm_loads(folder):
    write_safetensors(folder / "model-00001-of-00002.safetensors", {"model.layers.0.a": BYTES, "visual.a": 5000})
    unloaded = {"model.layers.2.a": MIB, "mtp.fc.weight": MIB}
    last = write_safetensors(folder / "model-00002-of-00002.safetensors", {"model.layers.1.a": 9000} | unloaded)
    write_safetensors(folder / "consolidated.safetensors", {"layers.0.a": BYTES})
    model = read(folder).model
    assert weigh(model, "BF16", gguf=False).bytes == pytest.approx(BYTES + 9000, abs=50)
    assert (model.vision_bytes, model.caveat, model.checkpoint) == (5000, None, str(folder))
    assert read(last).model == model


def test_a_checkpoint_in_32_bits_is_loaded_in_16(folder):
    write_safetensors(folder / "model.safetensors", {"a": 2 * BYTES}, dtype="F32")
    assert read(folder).model.native_bytes == BYTES


def test_files_that_disagree_with_the_config_are_marked(folder):
    write_safetensors(folder / "model.safetensors", {"a": 2 * BYTES})
    assert "where its config implies" in read(folder).model.caveat


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("model.safetensors", b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        ("model.safetensors", b"\xff" * 100, "would pass the limit"),
        ("model.safetensors", b'\x08\0\0\0\0\0\0\0{"a": 1}', "is damaged"),
        ("model-00001-of-00004.safetensors", b"", "only 1 of its 4"),
    ],
    ids=["pointer", "absurd", "damaged", "incomplete"],
)
def test_weights_that_cant_be_read_leave_the_config_to_say_the_size(folder, name, content, words):
    (folder / name).write_bytes(content)
    assert (read(folder).model.native_bytes, read(folder).model.checkpoint) == (0, None)
    assert words in read(folder).notes[0]


def test_the_format_is_read_from_the_config_or_from_beside_it(folder):
    beside = write_json(folder / "hf_quant_config.json", {"quantization": {"quant_algo": "NVFP4", "group_size": 16}})
    assert read(folder).quant == read(beside).quant == "NVFP4"
    beside.unlink()
    write_json(folder / "config.json", CONFIG | {"quantization_config": {"quant_method": "awq", "bits": 4}})
    assert read(folder).quant == "AWQ"


def test_an_unknown_format_is_marked(folder):
    scheme = {"quant_method": "bitsandbytes", "load_in_4bit": True}
    model = read(write_json(folder / "config.json", CONFIG | {"quantization_config": scheme})).model
    assert model.caveat == "MemSim doesn't know the quantisation 'bitsandbytes', and takes it for GPTQ."


def test_a_models_own_code_is_never_run(folder):
    write_json(folder / "config.json", CONFIG | {"model_type": "novel", "auto_map": {"AutoConfig": "novel.Config"}})
    (folder / "novel.py").write_text("raise SystemExit")
    assert "doesn't know the architecture 'novel'" in read(folder).model.caveat


def test_a_model_in_hugging_faces_cache_has_its_id(tmp_path):
    config = write_json(tmp_path / "models--org--Tiny" / "snapshots" / "0123abc" / "config.json", CONFIG)
    assert read(config).name == read(config).model.checkpoint == "org/Tiny"


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ({"version": 1}, "config.json is not the config of a model .* no hidden_size"),
        (CONFIG | {"model_type": "xlm-roberta"}, "an encoder"),
        (CONFIG | {"is_encoder_decoder": True}, "encoder-decoder"),
        (CONFIG | {"num_hidden_layers": 10**12}, "from 1 to 1,024"),
        (CONFIG | {"notes": "x" * 16 * MIB}, "limit of 16 MiB"),
        (CONFIG | {"notes": "[]," * 1_000_000}, "limit of 2,000,000 JSON values"),
    ],
)
def test_other_json_is_refused(folder, config, words):
    with pytest.raises(InputError, match=words):
        read(write_json(folder / "config.json", config))
