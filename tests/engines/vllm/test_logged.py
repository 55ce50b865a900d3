"""Figures from the start-up logs of real servers."""

import pytest

from memsim.units import MIB
from tests.engines.vllm.serving import H100, LLAMA_8B, LLAMA_70B, serve

# github.com/llm-d-incubation/llm-d-planner, accuracy/results/v0.19.0/logs
PLANNER = {"version": "0.19", "gpu_memory_utilization": 0.95, "enable_prefix_caching": False}
# github.com/kyuz0/amd-r9700-vllm-toolboxes
KYUZ0 = {"version": "0.12", "max_num_seqs": 64, "max_num_batched_tokens": 2048, "gpu_memory_utilization": 0.95}
# github.com/cssnoeasy/a100-vllm-benchmark-blog
EAGER = {"version": "0.19", "enforce_eager": True}

LOGS = {  # Model, quant, GPUs, options; then MiB of weights, MiB of pool and the maximum concurrency.
    "full": ("Qwen/Qwen2.5-7B-Instruct", "BF16", [H100], PLANNER, 14592, 59935, 133.79),
    "fp8 cache": (
        "Qwen/Qwen2.5-7B-Instruct",
        "BF16",
        [H100],
        PLANNER | {"kv_cache_dtype": "fp8"},
        14592,
        59935,
        267.58,
    ),
    "tensor parallel": (LLAMA_70B, "FP8", [H100] * 4, PLANNER, 17367, 55388, 86.55),
    "latent": ("deepseek-ai/DeepSeek-V2-Lite", "BF16", [H100], PLANNER, 30136, 44657, 183.78),
    "experts": ("Qwen/Qwen3-30B-A3B", "BF16", [H100], PLANNER, 58245, 15780, 20.54),
    "padded groups, vision": ("google/gemma-3-27b-it", "BF16", [H100], PLANNER, 52685, 19999, 4.46),
    "sliding": ("openai/gpt-oss-20b", "MXFP4", ["rtx-5090"], KYUZ0 | {"max_model_len": 32768}, 14049, 15739, 19.2),
    "old sampler": (LLAMA_8B, "BF16", ["rtx-4090"], KYUZ0 | {"max_model_len": 31800}, 15349, 7096, 1.79),
    "4 bits": ("Qwen/Qwen3-32B", "GPTQ", ["a100-pcie-80"], EAGER, 18463, 53842, 26.29),
}


@pytest.mark.parametrize("kind", LOGS)
def test_agrees_with_the_log(kind):
    model, quant, gpus, options, weights, pool, concurrency = LOGS[kind]
    placement = serve(model, quant, gpus, **options)
    assert placement.layout.gpus[0].weights / MIB == pytest.approx(weights, rel=0.004)
    assert placement.layout.gpus[0].context / MIB == pytest.approx(pool, rel=0.012)
    assert placement.kv_pool.max_concurrency == pytest.approx(concurrency, rel=0.012)


def test_recurrent_model_agrees_with_the_log():  # github.com/datawhalechina/self-llm
    options = {"version": "0.23", "gpu_memory_utilization": 0.9, "max_model_len": 4096}
    gpu = serve("Qwen/Qwen3.5-4B", "BF16", ["rtx-4090d"], **options).layout.gpus[0]
    assert gpu.weights / MIB == pytest.approx(8817, rel=0.004)
    assert gpu.context / MIB == pytest.approx(10455, rel=0.012)
