"""Seeded scenarios from all over the valid range."""

import random

from memsim.hardware.gpus import list_gpus
from memsim.models.catalogue import list_models
from memsim.models.quants import GGUF_QUANTS, VLLM_QUANTS
from memsim.scenario import Scenario

CONTEXTS = [1, 300, 2048, 5000, 32768, 131072, 2**20]
LAYERS = [0, 1, 7, 30, 500, "all"]
OPTIONS = {
    "ollama": {
        "version": ["0.24", "0.30", "0.5"],
        "num_ctx": CONTEXTS,
        "num_parallel": [1, 2, 16],
        "num_gpu": LAYERS,
        "kv_cache_type": ["q8_0", "q4_0"],
        "flash_attention": [True, False],
        "use_mmap": [True, False],
    },
    "llama-server": {
        "version": ["b9222", "1.0", "b5000"],
        "ctx_size": [0, *CONTEXTS],
        "parallel": [1, 2, 3, 64],
        "kv_unified": [True, False],
        "n_gpu_layers": LAYERS,
        "n_cpu_moe": LAYERS,
        "tensor_split": [[1], [3, 1], [0, 1], [0, 0], [1, 2, 3, 4, 5]],
        "split_mode": ["layer", "tensor"],
        "cache_type_k": ["q8_0", "q4_0", "f32"],
        "cache_type_v": ["q8_0", "f16"],
        "flash_attn": ["on", "off"],
        "ubatch_size": [1, 128, 4096],
        "kv_offload": [False],
        "mmap": [False],
        "swa_full": [True],
        "fit_target": [0, 4096, 10**6],
        "cache_ram": [0, 10**5],
        "ctx_checkpoints": [0, 4],
        "mmproj": [True],
        "backend": ["cuda", "vulkan", "metal", "rocm", "sycl"],
    },
    "vllm": {
        "version": ["0.10", "0.19", "0.20", "0.33", "0.36"],
        "max_model_len": CONTEXTS,
        "tensor_parallel_size": [1, 2, 3, 4, 8],
        "pipeline_parallel_size": [1, 2, 3],
        "data_parallel_size": [1, 2],
        "gpu_memory_utilization": [0.05, 0.9, 1],
        "kv_cache_dtype": ["fp8"],
        "max_num_seqs": [1, 16, 4096],
        "max_num_batched_tokens": [1, 512, 65536],
        "enforce_eager": [True],
        "enable_prefix_caching": [False],
        "cpu_offload_gb": [4, 1000],
    },
}
MACHINE = {
    "ram_type": ["DDR3-1600", "DDR4-3200", "DDR5-8000"],
    "ram_channels": [1, 12],
    "cpu_cores": [1, 128],
    "ssd": ["sata", "nvme-gen5", 0.1],
    "os": ["linux", "windows", "macos"],
}
WORKLOAD = {
    "cached_tokens": [100, 10**5],
    "prompt_tokens": [1, 100, 8192, 10**6],
    "output_tokens": [1, 2, 100, 10**4],
    "shared_tokens": [64, 10**4],
    "concurrency": [2, 7, 200, 4096],
    "think_s": [0.01, 5, 600],
    "requests": [1, 5, 1000],
}


def random_scenario(seed):
    chance = random.Random(seed)

    def some_of(choices, share):
        return {name: chance.choice(values) for name, values in choices.items() if chance.random() < share}

    engine = chance.choice(list(OPTIONS))
    first = chance.choice(list_gpus())
    cards = [gpu.id for gpu in list_gpus() if not gpu.unified]
    same = [first.id] * (1 if first.unified else chance.choice([1, 1, 2, 4, 8, 16]))
    gpus = chance.choice([same, same, same, ["h200"] * len(same), chance.sample(cards, chance.randrange(4))])
    own_quants = VLLM_QUANTS if engine == "vllm" else GGUF_QUANTS
    return Scenario.parse(
        {
            "model": chance.choice(list_models()).id,
            "quant": chance.choice(own_quants if chance.random() < 0.95 else (*GGUF_QUANTS, *VLLM_QUANTS)),
            **some_of({"weights_gib": [0.5, 30]}, 0.05),
            "machine": {"gpus": gpus, "ram_gib": chance.choice([1, 8, 32, 128, 2048]), **some_of(MACHINE, 0.3)},
            "engine": {"name": engine, **some_of(OPTIONS[engine], 0.2)},
            "workload": some_of(WORKLOAD, 0.4),
        }
    )
