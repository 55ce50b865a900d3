"""Ollama 0.24. Each test names the file of Ollama's that it follows."""

from dataclasses import replace
from functools import partial

import pytest

from memsim.engines.llamacpp.context import Context
from memsim.engines.llamacpp.releases import find_release
from memsim.engines.ollama.formulas import expected_caches, expected_graph
from memsim.engines.placement import Verdict
from memsim.layout import HOST
from memsim.models.catalogue import find_model
from memsim.models.quants import weigh
from memsim.units import GIB, MIB
from tests.engines.ollama.idle import idle_card

OMNI_7B = replace(find_model("Qwen2.5-7B-Instruct"), architecture="qwen2vl")


@pytest.fixture
def old(ollama):
    return partial(ollama, version="0.24")


# From logs of Ollama 0.13 to 0.21 that their owners published on GitHub.
@pytest.mark.parametrize(
    ("model", "quant", "gpu", "free_mib", "num_ctx", "layers", "cache_mib"),
    [
        ("Qwen2.5-32B-Instruct", "Q4_K_M", "rtx-3090", 24130, 32768, 49, 6272),
        (OMNI_7B, "Q4_K_M", "rtx-4060-laptop", 2670, 4096, 12, 96),
        ("Llama-3.3-70B-Instruct", "Q8_0", "m3-max-40", 110080, 131072, 66, 33792),
        ("Phi-3-mini-128k-instruct", "Q4_0", "m3-max-40", 68915, 131072, 33, 49152),
        ("Qwen2.5-14B-Instruct", "Q4_K_M", "m2-10", 10957, 4096, 49, 768),
        ("Mistral-7B-Instruct-v0.3", "Q4_K_M", "rtx-4060-laptop", 6566, 4096, 33, 512),
        ("Qwen3.5-9B", "Q4_K_M", "rtx-3090", 21606, 32768, 33, 2252.8),
        ("Devstral-Small-2-24B-Instruct-2512", "Q4_K_M", "rtx-a6000", 45466, 32768, 41, 5120),
    ],
)
def test_real_loads(old, model, quant, gpu, free_mib, num_ctx, layers, cache_mib):
    placement = old(model, [idle_card(gpu, free_mib)], quant, num_ctx=num_ctx)
    assert placement.settings["num_gpu"] == pytest.approx(layers, abs=1)
    assert placement.layout.gpus[0].context / MIB == pytest.approx(cache_mib, rel=0.025)


@pytest.mark.parametrize(
    ("model", "tokens", "part", "logged_mib"),
    [
        (find_model("Llama-3.1-8B-Instruct"), 4096, "full", 296.0),
        (find_model("Llama-3.2-3B-Instruct"), 4096, "full", 256.5),
        (find_model("Qwen2.5-14B-Instruct"), 4096, "full", 348.0),
        (find_model("Qwen2.5-32B-Instruct"), 32768, "partial", 3.2 * 1024),
        (OMNI_7B, 4096, "partial", 261.3),
    ],
)
def test_the_graph_that_it_budgets(model, tokens, part, logged_mib):
    """fs/ggml/ggml.go"""
    context = Context(find_release("b9222"), "cuda", tokens)
    graph = expected_graph(model, weigh(model, "Q4_K_M", True), context, sum(expected_caches(model, context)))
    assert getattr(graph, part) / MIB == pytest.approx(logged_mib, rel=0.003)


@pytest.mark.parametrize(("gpu", "reserve_mib"), [("rtx-4090", 457), ("m4-max-40", 512)])
def test_the_go_engine_leaves_only_the_reserve(old, gpu, reserve_mib):
    """ml/device.go, llm/server.go"""
    whole = old("Qwen3-8B", [gpu], num_ctx=4096).layout.gpus[0]
    enough = (whole.used - whole.overhead) // MIB + 1 + reserve_mib
    fitting, short = (old("Qwen3-8B", [idle_card(gpu, mib)], num_ctx=4096) for mib in (enough, enough - 1))
    assert fitting.processor == "100% GPU"
    assert short.layout.layers[-1].device == HOST


def test_it_takes_the_fewest_gpus_and_the_roomiest_first(old):
    """llm/server.go"""
    assert [gpu.weights > 0 for gpu in old(gpus=[12000, 23000], num_ctx=4096).layout.gpus] == [False, True]
    layers = old("Qwen3-32B", [12000, 4000, 16000], num_ctx=4096).layout.layers
    assert list(dict.fromkeys(home.device for home in layers)) == [2, 0]


def test_experts_never_leave_their_block(old):
    """llm/server.go"""
    placement = old("Qwen3-30B-A3B", ["rtx-3060"])
    assert placement.verdict is Verdict.CPU_OFFLOAD
    assert all(home.device == home.experts_device for home in placement.layout.layers)


@pytest.mark.parametrize(
    ("model", "gpu", "asked", "flash", "cache_type"),
    [
        ("Qwen3-8B", "rtx-4090", None, True, "q8_0"),
        ("Qwen3-8B", "rtx-4090", False, False, "f16"),
        ("Llama-4-Scout-17B-16E-Instruct", "rtx-4090", None, False, "f16"),
        ("Llama-3.1-8B-Instruct", "rtx-4090", None, True, "f16"),
        ("Llama-3.1-8B-Instruct", "rtx-4090", True, True, "q8_0"),
        ("gemma-2-9b-it", "rtx-4090", True, False, "f16"),
        ("gemma-4-E4B-it", "p40", None, False, "f16"),
        ("DeepSeek-V3", "rtx-4090", True, False, "f16"),
    ],
)
def test_the_cache_is_quantised_only_with_flash_attention(old, model, gpu, asked, flash, cache_type):
    """llm/server.go, fs/ggml/ggml.go"""
    placement = old(model, [gpu], flash_attention=asked, kv_cache_type="q8_0")
    assert (placement.kernels.flash_attention, placement.settings["kv_cache_type"]) == (flash, cache_type)
    assert any("stays f16" in note for note in placement.notes) == (cache_type == "f16")


def test_the_go_engine_remembers_4096_tokens_for_gpt_oss_windows(old):
    """kvcache/causal.go, model/models/gptoss/model.go"""
    assert old("gpt-oss-20b", num_ctx=32768).layout.gpus[0].context == 12 * 2048 * (32768 + 4096 + 512)


def test_the_vision_tower_goes_with_the_output_layer(old):
    """ml/backend/ggml/ggml.go"""
    model = find_model("gemma-3-12b-it")

    def extra_weights(num_gpu):
        seeing, blind = (old(each, num_gpu=num_gpu).layout for each in (model, replace(model, vision_params=0)))
        return seeing.gpus[0].weights - blind.gpus[0].weights, seeing.ram.weights - blind.ram.weights

    assert extra_weights("all") == (2 * model.vision_params, 0)
    assert extra_weights(48) == (0, 2 * model.vision_params)


@pytest.mark.parametrize(
    ("case", "overridable"),
    [
        ({"model": "Qwen3-8B"}, False),
        ({"gpus": ["m4-max-40"], "num_gpu": 10}, False),
        ({"gpus": ["arc-b580"]}, True),
        ({"ram_gib": 8}, True),
    ],
)
def test_mmap_is_off_on_the_go_engine_partial_metal_vulkan_and_short_ram(old, case, overridable):
    """llm/server.go"""
    assert old(**case).settings["use_mmap"] is False
    assert old(**case, use_mmap=True).settings["use_mmap"] is overridable


def test_it_refuses_what_ram_cannot_hold_except_on_macos(old):
    """llm/server.go: verifyLayout"""
    refused = old("Llama-3.3-70B-Instruct", ["rtx-3060"], ram_gib=16, use_mmap=True)
    assert refused.verdict is Verdict.WONT_LOAD
    assert "more system memory" in refused.reason
    assert refused.layout.ram.used > 30 * GIB
    assert old("Llama-3.3-70B-Instruct", ["m4-pro-20"], ram_gib=24).verdict is Verdict.SSD_SPILL


def test_it_refuses_an_architecture_that_came_later(old):
    """llama/llama.cpp/src/llama-arch.cpp"""
    placement = old("DeepSeek-V4-Flash", ram_gib=1024)
    assert placement.verdict is Verdict.WONT_LOAD
    assert "newer release" in placement.reason


def test_the_go_engines_working_shows_its_own_cache(old):
    """kvcache/recurrent.go"""
    terms = old("Qwen3.5-9B", num_ctx=32768).terms("gpu0", "context")
    shown = {term.name: term.arithmetic for term in terms if term.value}
    assert shown["KV cache"] == "8 layers × 32,768 tokens × 4,096 bytes"
    assert shown["Recurrent state"] == "24 layers × 25 copies × 2.1 MiB"
