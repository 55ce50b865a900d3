from itertools import product

import pytest

from memsim.advice.context import with_context_pinned
from memsim.advice.outcome import throughput
from memsim.advice.tune import tune
from memsim.advice.tune.options import is_safe, with_defaults
from memsim.advice.tune.vllm import starts_up
from memsim.engines import place
from memsim.estimate import estimate
from memsim.units import GIB, MIB
from tests.advice.jobs import TWO_CARDS, TWO_CHATS, scenario
from tests.random_scenarios import random_scenario


def fastest(scenarios):
    safe = (each for each in scenarios if (each.gguf or starts_up(each)) and is_safe(each, place(each)))
    return max(throughput(estimate(each)) for each in safe)


def llama_server_settings(asked):
    layers = len(asked.model.layers) + 1
    if asked.model.has_experts:
        amounts = [(layers, cpu_moe) for cpu_moe in range(layers)]
    else:
        amounts = [(offloaded, 0) for offloaded in range(1, layers + 1)]
    for size, (offloaded, cpu_moe) in product((256, 512, 1024), amounts):
        splits = [(first, offloaded - first) for first in range(offloaded + 1)]
        for split in splits if len(asked.machine.gpus) > 1 else [None]:
            yield asked.with_engine(ubatch_size=size, n_gpu_layers=offloaded, n_cpu_moe=cpu_moe, tensor_split=split)


@pytest.mark.parametrize(
    ("model", "quant", "gpus"),
    [
        ("qwen3:14b", "Q4_K_M", ["rtx-3070"]),
        ("openai/gpt-oss-20b", "MXFP4", ["rtx-3070"]),
        ("openai/gpt-oss-20b", "MXFP4", ["rtx-2060", "gtx-1650-super"]),
        ("meta-llama/Llama-3.2-1B-Instruct", "F16", ["gtx-1650-super", "rtx-3050-laptop"]),
    ],
)
def test_llama_server_is_within_2_percent_of_an_exhaustive_search(model, quant, gpus):
    asked = scenario(model, gpus, quant=quant, ctx_size=32768)
    assert throughput(tune(asked)) >= 0.98 * fastest(llama_server_settings(asked))


@pytest.mark.parametrize("version", ["0.24", "0.30"])
def test_ollama_is_within_2_percent_of_an_exhaustive_search(version):
    asked = scenario("qwen3:14b", ["rtx-3070"], name="ollama", version=version, num_ctx=16384)
    grid = product([None, *range(42)], (256, 512, 1024), (False, True))
    every = (asked.with_engine(num_gpu=layers, num_batch=size, flash_attention=flash) for layers, size, flash in grid)
    assert throughput(tune(asked)) >= 0.98 * fastest(every)


@pytest.mark.parametrize("clients", [1, 64, 600])
def test_vllm_is_within_2_percent_of_an_exhaustive_search(clients):
    asked = scenario("Qwen/Qwen3-14B", ["l40s"] * 4, workload={"concurrency": clients}, name="vllm", max_model_len=8192)
    names = ("tensor_parallel_size", "pipeline_parallel_size", "data_parallel_size")
    names += ("max_num_batched_tokens", "max_num_seqs", "gpu_memory_utilization")
    grid = product((1, 2, 4), (1, 2, 4), (1, 2, 4), (1024, 2048, 8192, 16384), (64, 256, 1024), (None, 0.95))
    every = (asked.with_engine(**dict(zip(names, values, strict=True))) for values in grid)
    assert throughput(tune(asked)) >= 0.98 * fastest(every)


@pytest.mark.parametrize("seed", range(100))
def test_tuning_keeps_the_question_and_is_never_slower(seed):
    now = estimate(random_scenario(seed))
    asked, best = now.scenario, tune(now.scenario)
    for part in ("model", "quant", "machine", "workload"):
        assert getattr(best.scenario, part) == getattr(asked, part)
    defaults = with_defaults(asked)
    defaults = with_context_pinned(defaults, now.placement if now.speed else place(defaults))
    assert throughput(best) >= throughput(estimate(defaults))
    if is_safe(asked, now.placement):
        assert throughput(best) >= throughput(now)
        assert best.placement.limits.request_tokens == now.placement.limits.request_tokens
        assert best.placement.kernels.key_bytes == now.placement.kernels.key_bytes


def test_two_unequal_cards_get_a_split_and_cpu_experts_that_fit_both():
    best = tune(TWO_CARDS)
    assert "--tensor-split" in best.placement.command
    assert "--n-cpu-moe" in best.placement.command
    one_layer = TWO_CARDS.weights.layers[0].bytes
    for gpu in best.placement.layout.gpus:
        assert 512 * MIB <= gpu.capacity - gpu.used < 512 * MIB + 1.1 * one_layer


def test_two_chats_keep_their_contexts():
    limits = tune(TWO_CHATS).placement.limits
    assert (limits.slots, limits.request_tokens) == (2, 65536)


def test_settings_that_overflow_are_made_safe():
    asked = TWO_CHATS.with_engine(n_gpu_layers="all", n_cpu_moe=10)
    assert not place(asked).loads
    assert is_safe(asked, tune(asked).placement)


def test_memory_kept_with_fit_target_stays_free():
    (gpu,) = tune(TWO_CARDS.with_machine(gpus=["rtx-3090"]).with_engine(fit_target=6144)).placement.layout.gpus
    assert gpu.capacity - gpu.used >= 6 * GIB
