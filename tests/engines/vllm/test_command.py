import shlex
from dataclasses import replace

import pytest

from memsim.models.catalogue import find_model
from tests.engines.vllm.serving import H100, LLAMA_8B, serve


@pytest.mark.parametrize(
    ("model", "quant", "checkpoint"),
    [
        (LLAMA_8B, "BF16", LLAMA_8B),
        (LLAMA_8B, "FP16", f"{LLAMA_8B} --dtype float16"),
        (LLAMA_8B, "FP8", f"{LLAMA_8B} --quantization fp8"),
        (LLAMA_8B, "INT8", "PATH_TO_INT8_CHECKPOINT"),
        ("Qwen/Qwen3-4B", "AWQ", "Qwen/Qwen3-4B-AWQ"),
        ("openai/gpt-oss-20b", "BF16", "PATH_TO_BF16_CHECKPOINT"),
    ],
)
def test_names_only_a_checkpoint_that_gives_the_quant(model, quant, checkpoint):
    assert serve(model, quant).command == f"vllm serve {checkpoint} --max-model-len 8192"


def test_carries_every_option_that_was_set():
    placement = serve(
        gpus=[H100] * 8,
        pipeline_parallel_size=2,
        data_parallel_size=2,
        gpu_memory_utilization=0.8,
        kv_cache_dtype="fp8",
        max_num_seqs=64,
        max_num_batched_tokens=4096,
        cpu_offload_gb=2,
        enforce_eager=True,
        enable_prefix_caching=False,
    )
    assert placement.command == (
        f"vllm serve {LLAMA_8B} --tensor-parallel-size 2 --pipeline-parallel-size 2 --data-parallel-size 2 "
        "--max-model-len 8192 --gpu-memory-utilization 0.8 --kv-cache-dtype fp8 --max-num-seqs 64 "
        "--max-num-batched-tokens 4096 --cpu-offload-gb 2 --enforce-eager --no-enable-prefix-caching"
    )


def test_deals_out_whole_experts_where_slices_would_cut_fp8_blocks():
    assert "--enable-expert-parallel" in serve("MiniMaxAI/MiniMax-M2", gpus=[H100] * 8).command
    assert "--enable-expert-parallel" not in serve("MiniMaxAI/MiniMax-M2", gpus=[H100] * 4).command


@pytest.mark.parametrize(
    ("folder", "word"),
    [
        (r"D:\My Models\llama", "/mnt/d/My Models/llama"),
        ("/models/it's $(here); ok", "/models/it's $(here); ok"),
        ("--config=/a", "./--config=/a"),
    ],
)
def test_an_imported_folder_is_one_word_that_linux_can_open(folder, word):
    command = serve(replace(find_model(LLAMA_8B), id=folder)).command
    assert shlex.split(command) == ["vllm", "serve", word, "--max-model-len", "8192"]


def test_a_model_read_from_a_gguf_names_no_checkpoint():
    assert "PATH_TO_BF16_CHECKPOINT" in serve(replace(find_model(LLAMA_8B), file_quant="Q4_K_M"), "BF16").command
