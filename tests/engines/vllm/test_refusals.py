import re

import pytest

from memsim.engines import place
from memsim.engines.vllm.launch import resolve
from memsim.engines.vllm.remedy import working_changes
from memsim.scenario import Vllm
from tests.engines.vllm.serving import H100, LLAMA_70B, serve
from tests.random_scenarios import random_scenario

BUSY_H100 = {"id": H100, "free_mib": 60000}
REFUSALS = {
    "no GPU": ({"gpus": []}, r"needs a GPU\. .*llama-server"),
    "Apple": ({"gpus": ["m4-pro-20"]}, r"Apple.*Use llama-server"),
    "macOS": ({"machine": {"os": "macos"}}, r"macOS.*Linux"),
    "two vendors": ({"gpus": [H100, "mi300x"]}, r"AMD and NVIDIA.*Set tensor parallel to 1"),
    "GGUF": ({"quant": "Q4_K_M"}, r"GGUF.*Use AWQ"),
    "too many ranks": ({"gpus": [H100] * 2, "tensor_parallel_size": 4}, r"needs 4 GPUs.*tensor parallel to 2"),
    "too many stages": ({"gpus": [H100] * 40, "pipeline_parallel_size": 40}, r"32 layers can't fill 40"),
    "query heads": ({"gpus": [H100] * 3}, r"32 attention heads.*tensor parallel to 2"),
    "KV heads": ({"model": "microsoft/phi-4", "gpus": [H100] * 4}, r"10 KV heads.*tensor parallel to 2"),
    "vocabulary": ({"model": "microsoft/phi-4", "gpus": [H100] * 5}, r"vocabulary.*tensor parallel to 2"),
    "FP8 blocks": ({"model": "deepseek-ai/DeepSeek-V3", "gpus": [H100] * 32}, r"blocks of 128.*tensor parallel to 16"),
    "past the limit": ({"max_model_len": 200_000}, r"past the model's limit\. Set the max length to 128K"),
    "small step": ({"max_num_seqs": 64, "max_num_batched_tokens": 32}, r"step of 32 tokens.*in a step to 64"),
    "no pool": ({"model": LLAMA_70B}, r"weights take 131 GiB.*Use FP8"),
    "far too large": ({"model": "deepseek-ai/DeepSeek-V3"}, r"Use 16 × H100.*tensor parallel to 16"),
    "small pool": ({"gpus": ["rtx-4090"], "max_model_len": 131072}, r"needs 16 GiB.*max length to \d+K"),
    "busy GPU": ({"gpus": [BUSY_H100], "version": "0.33"}, r"58.6 GiB free.*utilization to 0.73"),
    "state blocks": ({"model": "Qwen/Qwen3.5-27B"}, r"recurrent state.*max requests to \d+"),
    "BF16 on Turing": ({"model": "Qwen/Qwen3-4B", "gpus": ["t4"]}, r"capability 8.0.*Use FP16"),
    "AWQ on Volta": ({"quant": "AWQ", "gpus": ["v100-32"]}, r"capability 7.5.*Use GPTQ"),
    "MXFP4 on Turing": ({"model": "openai/gpt-oss-20b", "gpus": ["t4"]}, r"MXFP4 needs compute capability 8.0"),
    "FP8 cache on Turing": ({"quant": "AWQ", "gpus": ["t4"], "kv_cache_dtype": "fp8"}, r"FP8 cache.*type to auto"),
    "Gemma in FP16": ({"model": "google/gemma-3-4b-it", "quant": "FP16"}, r"overflows\. Use BF16"),
    "pinned RAM": ({"cpu_offload_gb": 10, "machine": {"ram_gib": 8}}, r"pins 10 GiB.*offloaded to 6"),
    "graph capture": (
        {
            "model": LLAMA_70B,
            "quant": "AWQ",
            "gpus": ["a100-sxm-80"],
            "version": "0.19",
            "gpu_memory_utilization": 0.99,
        },
        r"CUDA graphs need.*utilization to 0.9\d",
    ),
}


@pytest.mark.parametrize("case", REFUSALS)
def test_says_why_and_what_to_change(case):
    arguments, pattern = REFUSALS[case]
    placement = serve(**arguments)
    assert not placement.loads
    assert re.search(pattern, placement.reason), placement.reason


def test_a_measured_pool_takes_what_a_busy_gpu_has_free():
    assert serve(gpus=[BUSY_H100]).loads


def test_state_blocks_matter_only_to_graphs():
    assert serve("Qwen/Qwen3.5-27B", enforce_eager=True).loads


def test_the_suggested_length_is_the_longest_whole_k_that_loads():
    reason = serve(gpus=["rtx-4090"], max_model_len=131072).reason
    longest = int(re.search(r"to (\d+)K", reason)[1]) * 1024
    assert serve(gpus=["rtx-4090"], max_model_len=longest).loads
    assert not serve(gpus=["rtx-4090"], max_model_len=longest + 1024).loads


def test_a_pool_too_small_for_a_request_is_drawn_as_overflow():
    gpu = serve(gpus=["rtx-4090"], max_model_len=131072).layout.gpus[0]
    assert gpu.weights < gpu.capacity < gpu.used


def test_every_suggestion_loads():
    followed = 0
    for scenario in map(random_scenario, range(600)):
        if not isinstance(scenario.engine, Vllm) or not scenario.machine.gpus or place(scenario).loads:
            continue
        if changes := working_changes(resolve(scenario, scenario.engine)):
            if count := changes.pop("gpus", None):
                scenario = scenario.with_machine(gpus=scenario.machine.gpus[:1] * count)
            if (quant := changes.pop("quant", scenario.quant)) != scenario.quant:
                scenario = scenario.changed(quant=quant, weights_gib=None)
            assert place(scenario.with_engine(**changes)).loads
            followed += 1
    assert followed > 50


def test_a_guessed_desktop_is_no_reason_to_refuse_a_share():
    def at(share, **machine):
        return serve(gpus=["rtx-4090"], version="0.33", gpu_memory_utilization=share, machine=machine)

    assert at(0.98).loads
    assert any("no screen" in note for note in at(0.98).notes)
    assert not any("no screen" in note for note in at(0.95).notes)
    assert "utilization to 0.98" in at(0.99).reason
    assert not at(0.98, os="windows").loads
