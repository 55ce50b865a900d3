"""The scenarios that are timed, from a small one to the largest that anyone would ask about."""

from collections.abc import Iterator
from itertools import count
from typing import Any

from memsim.advice.context import chosen_context, with_context
from memsim.advice.sizing import Targets
from memsim.scenario import Scenario

SMALL, LARGE = "Small", "Large"
MIXED_GPUS = ["rtx-pro-6000", "a100-sxm-80", "rtx-5090", "rtx-3090"] * 4
CASES: dict[str, dict[str, Any]] = {
    SMALL: {
        "model": "meta-llama/Llama-3.1-8B-Instruct",
        "quant": "Q4_K_M",
        "machine": {"gpus": ["rtx-4090"], "ram_gib": 64},
        "engine": {"name": "ollama", "num_ctx": "8K"},
    },
    "Laptop": {
        "model": "Qwen/Qwen3.5-35B-A3B",
        "quant": "Q4_K_M",
        "machine": {"gpus": ["rtx-3070-ti-laptop"], "ram_gib": 64, "ram_type": "DDR5-4800"},
        "engine": {"name": "llama-server", "ctx_size": "128K", "parallel": 2},
        "workload": {"prompt_tokens": 2048, "output_tokens": 512, "concurrency": 2},
    },
    "Server": {
        "model": "meta-llama/Llama-3.3-70B-Instruct",
        "quant": "FP8",
        "machine": {"gpus": ["h100-sxm-80"] * 4, "ram_gib": 1024},
        "engine": {"name": "vllm", "max_model_len": "16K"},
        "workload": {"prompt_tokens": "8K", "output_tokens": 512, "concurrency": 200, "think_s": 30},
    },
    LARGE: {
        "model": "moonshotai/Kimi-K2.5",
        "quant": "Q6_K",
        "machine": {"gpus": MIXED_GPUS, "ram_gib": 1024},
        "engine": {"name": "llama-server", "ctx_size": "1M", "parallel": 16},
        "workload": {"prompt_tokens": "8K", "concurrency": 4096},
    },
    "Cluster": {
        "model": "deepseek-ai/DeepSeek-V4-Pro",
        "quant": "FP8",
        "machine": {"gpus": ["b300"] * 16, "ram_gib": 2048},
        "engine": {"name": "vllm", "max_model_len": "1M"},
        "workload": {"prompt_tokens": "8K", "concurrency": 4096},
    },
}
TARGETS = Targets(min_tok_s=30, max_ttft_ms=1000)


def unseen(case: str) -> Iterator[Scenario]:
    """Neighbours of a case. Each has a context, VRAM, RAM and a prompt of its own, so no cache holds its answer."""
    base = Scenario.parse(CASES[case])
    context, machine = chosen_context(base.engine), base.machine
    assert context
    for step in count(1):
        gpus = [{"id": gpu.id, "memory_mib": gpu.memory_mib + step} for gpu in machine.gpus]
        scenario = with_context(base, context + 256 * step * (1 if context < 2**18 else -1))
        scenario = scenario.with_machine(gpus=gpus, ram_gib=machine.ram_gib + step)
        yield scenario.with_workload(prompt_tokens=base.workload.prompt_tokens + step)
