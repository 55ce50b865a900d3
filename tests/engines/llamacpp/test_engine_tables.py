"""The engine's own figures: llama.cpp b9222 and 1.0, run on GGUF headers and on GPUs that only keep books."""

import json
from pathlib import Path

import pytest

from tests.engines.llamacpp.serving import serve, table

# Full, sliding-window, latent and recurrent attention; one GPU and several; placed by hand and by --fit.
CASES = list(map(json.loads, Path(__file__).with_name("engine_tables.jsonl").read_text(encoding="utf-8").splitlines()))


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['model']}-{case['options']['version']}")
def test_each_device_holds_what_the_engine_allocates(case):
    placement = serve(case["model"], case["gpus"], case["quant"], machine={"ram_gib": 4096}, **case["options"])
    for ours, engines in zip(table(placement), case["table"], strict=True):
        assert ours[:2] == pytest.approx(tuple(engines[:2]), abs=2, rel=0.001)
    for ours, engines in zip(table(placement)[:-1], case["table"], strict=False):
        assert ours[2] == pytest.approx(engines[2], abs=100)
    if "ctx_size" in case:
        assert placement.settings["ctx_size"] == pytest.approx(case["ctx_size"], abs=512)


@pytest.mark.parametrize(
    ("model", "version", "weights", "context", "compute"),
    [
        ("gemma-4-E4B-it", "1.0", 2836, 592, 125),  # Layers that share a cache.
        ("gemma-4-26B-A4B-it", "b9222", 16002, 1240, 532),
        ("gemma-4-31B-it", "1.0", 17806, 4960, 185),
        ("Llama-4-Scout-17B-16E-Instruct", "1.0", 61764, 3984, 122),  # Chunked attention.
        ("GLM-4.5-Air", "1.0", 66842, 5888, 178),
        ("GLM-4.7-Flash", "b9222", 17113, 1692, 330),
        ("NVIDIA-Nemotron-3-Nano-30B-A3B-BF16", "b9222", 23140, 287, 271),  # Mamba-2.
        ("granite-4.0-h-tiny", "1.0", 4031, 366, 64),
    ],
)
def test_other_kinds_of_layer(model, version, weights, context, compute):
    gpu, _ = table(serve(model, version=version, ctx_size=32768, parallel=2, n_gpu_layers="all"))
    assert gpu == (weights, context, pytest.approx(compute, abs=32))


@pytest.mark.parametrize(
    ("model", "quant", "options", "logged"),
    [
        ("gpt-oss-20b", "F16", {"ctx_size": 32768, "ubatch_size": 2048}, (12036, 822, 1593)),
        ("Qwen3.5-9B", "Q8_0", {"ctx_size": 65536, "flash_attn": "off"}, (8045, 2098, 2220)),
    ],
)
def test_loads_logged_on_a_real_t4(model, quant, options, logged):
    assert table(serve(model, [14807], quant, version="b8193", parallel=1, n_gpu_layers="all", **options))[0] == logged


@pytest.mark.parametrize(
    ("model", "quant", "options", "compute"),
    [
        ("gpt-oss-20b", "MXFP4", {"ctx_size": 20000, "n_gpu_layers": 9, "flash_attn": "off"}, 5145),
        ("Llama-3.2-3B-Instruct", "Q4_K_M", {"ctx_size": 131072, "n_gpu_layers": 9}, 920),
        (
            "Llama-3.2-3B-Instruct",
            "Q4_K_M",
            {"ctx_size": 131072, "n_gpu_layers": 8, "parallel": 1, "ubatch_size": 1024},
            816,
        ),
    ],
)
def test_a_gap_that_is_just_too_small_reserves_a_large_tensor_again(model, quant, options, compute):
    gpu, _ = table(serve(model, quant=quant, **options))
    assert gpu[2] == pytest.approx(compute, abs=16)


def test_the_old_release_gives_up_flash_attention_for_sinks_in_ram():
    def partly(**options):
        return serve(
            "gpt-oss-20b", quant="MXFP4", **{"version": "b9222", "ctx_size": 262144, "n_gpu_layers": 15} | options
        )

    assert table(partly())[0][2] == pytest.approx(34072, rel=0.02)
    assert any("-fa on" in note for note in partly().notes)
    assert not partly(cache_type_k="q8_0", cache_type_v="q8_0").loads
    for change in ({"flash_attn": "on"}, {"version": "1.0"}, {"n_gpu_layers": "all"}, {"backend": "metal"}):
        assert partly(**change).kernels.flash_attention, change


def test_many_slots_give_up_flash_attention_for_blocks_in_ram():
    def partly(**options):
        return serve("Llama-3.3-70B-Instruct", **{"ctx_size": 2**20, "parallel": 64, "n_gpu_layers": 4} | options)

    assert table(partly())[0] == (2378, 12288, pytest.approx(6240, abs=16))
    for change in ({"parallel": 31}, {"cache_type_k": "q8_0", "cache_type_v": "q8_0"}, {"n_gpu_layers": "all"}):
        assert partly(**change).kernels.flash_attention, change
