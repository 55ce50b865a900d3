import subprocess
import sys

import pytest

from memsim.errors import InputError
from memsim.models.catalogue import find_model, list_models, quant_named_by
from memsim.models.quants import GGUF_QUANTS, VLLM_QUANTS
from memsim.units import KIB

EVERY_ID = [each for entry in list_models() for each in (entry.id, *entry.aliases)]


@pytest.mark.parametrize(
    ("name", "kib"),
    [
        ("Llama 3.1 8B", 128),
        ("Llama 3.3 70B", 320),
        ("Llama 3.1 405B", 504),
        ("DeepSeek V3", 68.625),
        ("Qwen3.5-35B-A3B", 20),
        ("Gemma 3 27B", 80),
        ("gpt-oss-120b", 36),
    ],
)
def test_kv_bytes_per_token(name, kib):
    assert find_model(name).kv_bytes_per_token() == kib * KIB


# Text parameters of the published checkpoints, one for each way of building a layer.
@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("Qwen2.5 0.5B", 494_032_768),
        ("Phi 2", 2_779_683_840),
        ("Gemma 4 E2B", 4_628_569_344),
        ("Gemma 4 26B-A4B", 25_233_141_760),
        ("Granite 4.0 h tiny", 6_939_037_248),
        ("LFM2.5 8B-A1B", 8_467_856_128),
        ("Nemotron 3 Super 120B-A12B", 120_668_687_360),
        ("Llama 4 Maverick", 400_711_848_960),
        ("Laguna S 2.1", 117_561_977_600),
        ("MiMo V2 Flash", 308_778_768_832),
        ("GLM 5.2", 743_377_000_704),
        ("GLM 5.3 Flash", 313_326_799_870),
        ("DeepSeek V4 Flash", 284_332_230_231),
        ("Qwen3.8 Flash Next", 176_943_899_520),
    ],
)
def test_parameters_match_the_checkpoint(name, params):
    assert find_model(name).params == pytest.approx(params, rel=1e-4)


def test_a_token_reads_a_fraction_of_a_mixture():
    model = find_model("Mixtral 8x22B")
    assert (round(model.params / 1e9), round(model.active_params / 1e9)) == (141, 39)


@pytest.mark.parametrize(
    "name", ["META-LLAMA/llama-3.3-70b-instruct", "llama-3.3-70B-instruct", " Llama 3.3 70b ", "Llama3.3:70B"]
)
def test_every_kind_of_name_finds_the_same_object(name):
    assert find_model(name) is find_model("meta-llama/Llama-3.3-70B-Instruct")


def test_variants_of_a_shape_share_a_row_and_keep_their_own_facts():
    (row,) = (entry for entry in list_models() if entry.name == "Llama 3.3 70B")
    assert {"meta-llama/Llama-3.1-70B-Instruct", "deepseek-ai/DeepSeek-R1-Distill-Llama-70B"} <= set(row.aliases)
    lead, older, quantised = map(find_model, (row.id, "Meta-Llama-3-70B", "nvidia/Llama-3.1-70B-Instruct-FP8"))
    assert lead.layers == older.layers == quantised.layers
    assert (lead.context_length, older.context_length) == (131072, 8192)
    assert (lead.native_quant, quantised.native_quant) == ("BF16", "FP8")
    assert not set(lead.downloads) & set(older.downloads)


def test_rows_agree_with_their_models():
    for entry in list_models():
        model = find_model(entry.id)
        assert (entry.name, entry.params, entry.active_params) == (model.name, model.params, model.active_params)
        assert entry.context_length == model.context_length
        assert (entry.attention == "hybrid") == any(layer.recurrent for layer in model.layers)


def test_no_name_or_tag_is_claimed_twice():
    for model in map(find_model, EVERY_ID):
        assert find_model(model.name) is find_model(model.id.partition("/")[2]) is model
        for download in model.downloads:
            assert download.quant in (VLLM_QUANTS if download.kind == "checkpoint" else GGUF_QUANTS)
            if download.kind == "ollama":
                assert (find_model(download.name), quant_named_by(download.name)) == (model, download.quant)


@pytest.mark.parametrize(
    ("name", "quant"),
    [
        ("llama3.1:8b-instruct-q8_0", "Q8_0"),
        ("llama3.1:8b-instruct-fp16", "F16"),
        ("llama3.1:8b", "Q4_K_M"),
        ("gpt-oss:20b", "MXFP4"),
        ("qwen/qwen3-4b-awq", "AWQ"),
        ("Qwen/Qwen3-4B", None),
        ("no such model", None),
    ],
)
def test_a_name_may_imply_a_quant(name, quant):
    assert quant_named_by(name) == quant


@pytest.mark.parametrize(
    ("typed", "meant"), [("Qwen3.5-35B-A3", "Qwen/Qwen3.5-35B-A3B"), ("lama3.1:8b", "llama3.1:8b")]
)
def test_a_misspelt_name_gets_the_nearest(typed, meant):
    with pytest.raises(InputError, match=f"nearest: {meant},"):
        find_model(typed)


def test_finding_a_model_imports_nothing_heavy():
    program = "import sys, memsim.models.catalogue as c; c.find_model('phi-4'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numpy", "pydantic", "difflib", "memsim.models.config", "memsim.models.mixes"} & set(loaded)


@pytest.mark.parametrize(
    ("tag", "model_id", "quant"),
    [
        ("gemma4:e4b", "google/gemma-4-E4B-it", "Q4_K_M"),
        ("qwen3:30b", "Qwen/Qwen3-30B-A3B-Instruct-2507", "Q4_K_M"),
        ("llama3.2:1b", "meta-llama/Llama-3.2-1B-Instruct", "Q8_0"),  # A published meaning wins.
    ],
)
def test_a_tag_may_be_cut_short_at_its_size(tag, model_id, quant):
    assert (find_model(tag).id, quant_named_by(tag)) == (model_id, quant)
