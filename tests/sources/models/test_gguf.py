import struct
import time
from dataclasses import replace

import pytest

from memsim.errors import InputError
from memsim.estimate import estimate
from memsim.models.quants import weigh
from memsim.scenario import Scenario
from memsim.sources.models.imported import SeveralModels
from memsim.sources.models.importing import import_model, list_quants
from tests.sources.models.files import TINY, finish_download, keys_of, tensors_of, write_gguf, write_projector

# What the converter writes for each beyond the sizes of its first attending layer.
OWN_KEYS = {
    "Llama-3.2-3B-Instruct": {},
    "Qwen3-30B-A3B": {},
    "gemma-3-12b-it": {"attention.sliding_window": 1024},
    "gpt-oss-20b": {"attention.sliding_window": 128},
    "Llama-4-Scout-17B-16E-Instruct": {},
    "DeepSeek-V3": {"attention.kv_lora_rank": 512, "attention.key_length_mla": 192},
    "Qwen3.5-35B-A3B": {"ssm.inner_size": 4096, "ssm.state_size": 128, "ssm.time_step_rank": 32},
    "NVIDIA-Nemotron-3-Nano-30B-A3B-BF16": {
        "ssm.inner_size": 4096,
        "ssm.state_size": 128,
        "ssm.time_step_rank": 64,
        "expert_count": 128,
        "expert_used_count": 6,
    },
    "gemma-4-26B-A4B-it": {
        "attention.head_count_kv": [8, 8, 8, 8, 8, 2] * 5,
        "attention.sliding_window_pattern": [True, True, True, True, True, False] * 5,
        "attention.sliding_window": 1024,
        **dict.fromkeys(("attention.key_length", "attention.value_length"), 512),
        **dict.fromkeys(("attention.key_length_swa", "attention.value_length_swa"), 256),
    },
}


def read(path):
    return import_model(str(path))


@pytest.mark.parametrize("name", OWN_KEYS)
def test_a_file_gives_the_estimate_of_its_catalogue_twin(tmp_path, name):
    machine, engine = {"gpus": ["rtx-3090"], "ram_gib": 512}, {"name": "llama-server", "ctx_size": 32768}
    scenario = Scenario.parse({"model": name, "machine": machine, "engine": engine})
    twin, quant = scenario.model, scenario.quant
    first = next(index for index, layer in enumerate(twin.layers) if layer.attention)
    keys = keys_of(replace(twin, layers=twin.layers[first:])) | {"block_count": len(twin.layers)} | OWN_KEYS[name]
    imported = read(write_gguf(tmp_path / "a.gguf", twin.architecture, keys, tensors_of(twin, quant), quant))

    ours, theirs = estimate(imported.applied_to(scenario)).to_json(), estimate(scenario).to_json()
    assert (imported.quant, imported.model.caveat) == (quant, None)
    for key in ("verdict", "memory", "settings", "kv_bytes_per_token", "speed"):
        assert ours[key] == theirs[key]


def test_tensors_have_the_files_own_types(tmp_path):
    tensors = tensors_of() | {"blk.1.ffn_up.weight": ((256, 512), "F32")}
    model = read(write_gguf(tmp_path / "a.gguf", tensors=tensors)).model
    grown = weigh(model, "Q4_K_M", gguf=True).bytes - weigh(TINY, "Q4_K_M", gguf=True).bytes
    assert grown == 256 * 512 * 4 - 512 * 144
    assert weigh(model, "Q8_0", gguf=True).bytes == weigh(TINY, "Q8_0", gguf=True).bytes


@pytest.mark.parametrize(
    ("file", "header", "quant"),
    [
        ("a-BF16-merge.gguf", "Q4_K_M", "Q4_K_M"),
        ("a-UD-Q4_K_XL.gguf", "Q4_K_M", "UD-Q4_K_XL"),
        ("a.q4_k_s.gguf", None, "Q4_K_S"),
    ],
)
def test_the_quant_is_the_headers_unless_only_a_name_can_say_it(tmp_path, file, header, quant):
    assert read(write_gguf(tmp_path / file, quant=header)).quant == quant


def test_a_quant_that_is_not_stated_is_marked_and_keeps_its_size(tmp_path):
    imported = read(write_gguf(tmp_path / "a.gguf", tensors=tensors_of(quant="Q8_0"), quant=None))
    assert imported.quant == "Q8_0"
    assert "not one that MemSim lists" in imported.model.caveat


def test_an_unknown_architecture_is_marked(tmp_path):
    model = read(write_gguf(tmp_path / "a.gguf", "brand-new")).model
    assert model.kv_bytes_per_token() == TINY.kv_bytes_per_token()
    assert "doesn't know the architecture 'brand-new'" in estimate(Scenario.parse({"model": model})).notes[0]


def test_version_2_reads_as_version_3(tmp_path):
    path = write_gguf(tmp_path / "a.gguf")
    expected = read(path)
    path.write_bytes(b"GGUF" + struct.pack("<I", 2) + path.read_bytes()[8:])
    assert read(path) == expected


def test_any_part_gives_the_whole_model_and_the_command_names_the_first(tmp_path):
    last = write_gguf(tmp_path / "a.gguf", split_max_tensors=8)
    parts = sorted(tmp_path.glob("*.gguf"))
    assert len(parts) == 3
    assert len({read(each).model for each in (*parts, tmp_path)}) == 1
    assert (read(last).name, read(last).model.params) == ("a", TINY.params)
    assert read(last).model.downloads[0].name == str(parts[0])

    parts[1].unlink()
    with pytest.raises(InputError, match=r"a-00002-of-00003\.gguf is missing"):
        read(last)
    with pytest.raises(InputError, match="is one of 3 parts"):
        read(parts[0].rename(tmp_path / "renamed.gguf"))


@pytest.mark.parametrize("suffix", ["", ".part", ".crdownload"])
def test_a_partly_downloaded_file_gives_the_figures_of_the_whole(tmp_path, suffix):
    partial = read(write_gguf(tmp_path / f"a.gguf{suffix}"))
    whole = read(finish_download(write_gguf(tmp_path / "a.gguf")))
    assert (partial.model, whole.notes) == (whole.model, ())
    assert partial.notes == ("Only 0% of it is there. The figures are for the whole file.",)


def test_the_projector_beside_a_model_is_counted(tmp_path):
    path = finish_download(write_gguf(tmp_path / "Tiny-VL-Q4_K_M.gguf"))
    write_projector(tmp_path / "mmproj-Other-F16.gguf")
    assert read(path).model.vision_bytes == 0
    write_projector(tmp_path / "mmproj-Tiny-VL-F16.gguf")
    assert read(path).model.vision_bytes == read(tmp_path).model.vision_bytes == 64 * 1000 * 2 + 64 * 256 * 4
    write_projector(tmp_path / "mmproj-Tiny-VL-F16.gguf", width=384)
    assert read(path).model.vision_bytes == 0
    assert "another width" in read(path).notes[0]


def test_a_folder_of_quants_offers_them(tmp_path):
    large, small = finish_download(write_gguf(tmp_path / "a-Q8_0.gguf")), write_gguf(tmp_path / "a-Q4_K_M.gguf")
    with pytest.raises(SeveralModels) as several:
        read(tmp_path)
    assert several.value.choices == list_quants(str(tmp_path))
    assert [each[:2] for each in several.value.choices] == [(str(small), "Q4_K_M"), (str(large), "Q8_0")]


def test_a_file_with_a_common_name_is_called_after_its_folder(tmp_path):
    path = write_gguf(tmp_path / "Mon modèle" / "ggml-model-Q4_K_M.gguf")
    assert import_model(f' "{path}" ').name == "Mon modèle-ggml-model-Q4_K_M"


def test_a_large_vocabulary_is_stepped_over(tmp_path):
    tokens = [f"token{number}" for number in range(150_000)]
    path = write_gguf(tmp_path / "a.gguf", other_keys={"tokenizer.ggml.tokens": tokens})
    start = time.process_time()
    assert read(path).model.params == TINY.params
    assert time.process_time() - start < 0.5  # Ten times the aim, for busy computers. Decoding it takes seconds.
