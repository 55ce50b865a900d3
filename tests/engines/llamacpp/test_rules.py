import pytest

from memsim.engines.placement import Verdict
from memsim.layout import HOST
from memsim.units import MIB
from tests.engines.llamacpp.serving import GEMMA, LLAMA_70B, QWEN_HYBRID, QWEN_MOE, ROOMY, serve, table


def devices(placement):
    return [home.device for home in placement.layout.layers]


def test_ngl_counts_from_the_output_layer():
    assert devices(serve(n_gpu_layers=1)) == [HOST] * 32 + [0]
    assert devices(serve(n_gpu_layers=32)) == [HOST] + [0] * 32


def test_gpus_share_layers_by_count_whatever_their_size():
    assert devices(serve(gpus=[ROOMY] * 2, tensor_split=[3, 1])) == [0] * 25 + [1] * 8
    light, heavy, _ = table(serve(QWEN_MOE, [ROOMY] * 2, ctx_size=4096, n_cpu_moe=24))
    assert heavy[0] > 9 * light[0]


def test_splitting_by_tensor_halves_weights_and_cache():
    whole, _ = table(serve(ctx_size=8192))
    first, second, _ = table(serve(gpus=[ROOMY] * 2, ctx_size=8192, split_mode="tensor"))
    assert first[:2] == second[:2] == (whole[0] // 2, whole[1] // 2)


def test_each_private_cache_is_padded():
    assert serve(ctx_size=5000, parallel=3).settings["ctx_size"] == 5376
    assert serve(ctx_size=5000, parallel=3, kv_unified=True).settings["ctx_size"] == 5120


@pytest.mark.parametrize(("options", "mib"), [({"parallel": 1}, 3184), ({}, 4432), ({"swa_full": True}, 15872)])
def test_sliding_windows_grow_with_the_slots(options, mib):
    assert table(serve(GEMMA, ctx_size=32768, **options))[0][1] == mib


def test_fit_shortens_the_context_before_it_moves_layers():
    shortened, moved = serve(gpus=[8000]), serve(gpus=[5000])
    assert shortened.verdict is Verdict.ALL_ON_GPU
    assert 4096 < shortened.settings["ctx_size"] < 32768
    assert (moved.verdict, moved.settings["ctx_size"]) == (Verdict.CPU_OFFLOAD, 4096)
    assert sum(table(moved)[0]) <= 5000 - 1024


def test_fit_moves_experts_before_layers():
    settings = serve(QWEN_MOE, [8000], ctx_size=8192).settings
    assert settings["n_gpu_layers"] == 49
    assert 0 < settings["n_cpu_moe"] < 48


def test_a_cache_in_ram_is_whole_when_fit_divides_a_block_between_gpus():
    assert table(serve(QWEN_MOE, [6000] * 3, ctx_size=8192, kv_offload=False))[-1][1] == 48 * 8192 * 2048 // MIB


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"cache_type_v": "q8_0", "flash_attn": "off"}, "Turn flash attention on"),
        ({"cache_type_v": "q8_0", "version": "b9222"}, "same type"),
        ({"model": "DeepSeek-V3", "cache_type_k": "q8_0"}, "same type"),
        ({"model": "phi-2", "cache_type_k": "q8_0"}, "as f16"),
        ({"model": "DeepSeek-V3", "split_mode": "tensor"}, "Split by layer"),
        ({"split_mode": "tensor", "flash_attn": "off"}, "needs flash attention"),
        ({"model": "MiniMax-M3", "version": "b9222"}, "Use release 1.0"),
        ({"quant": "AWQ"}, "Choose a GGUF quant"),
        ({"model": LLAMA_70B, "gpus": [24000], "n_gpu_layers": "all"}, "fewer layers"),
        ({"model": LLAMA_70B, "gpus": [], "machine": {"ram_gib": 16}, "mmap": False}, "Turn mmap on"),
    ],
)
def test_a_refusal_says_what_to_change(options, advice):
    placement = serve(ctx_size=4096, **options)
    assert placement.verdict is Verdict.WONT_LOAD
    assert advice.lower() in placement.reason.lower()


def test_the_cpu_attends_to_a_mixed_cache_that_cuda_refuses():
    assert serve(version="b9222", ctx_size=4096, cache_type_v="q8_0", n_gpu_layers=0).loads


def test_a_later_gpu_gets_the_residual_with_a_cache_from_ram():
    placement = serve("Qwen2.5-32B-Instruct", [45185] * 8, parallel=4, kv_offload=False)
    assert [compute for _, _, compute in table(placement)[:7]] == pytest.approx([594, *[830] * 6], abs=2)


def test_windows_spills_where_linux_fails():
    placement = serve(LLAMA_70B, [24000], machine={"os": "windows"}, ctx_size=4096, n_gpu_layers="all")
    assert placement.verdict is Verdict.CPU_OFFLOAD
    assert placement.layout.gpus[0].used == placement.layout.gpus[0].capacity


def test_mapped_weights_that_outgrow_ram_stay_on_the_ssd():
    assert serve(LLAMA_70B, [], machine={"ram_gib": 16}, ctx_size=4096).verdict is Verdict.SSD_SPILL


def test_checkpoints_and_saved_prompts_take_ram():
    def saved(model, **options):
        def overhead(**options):
            workload = {"prompt_tokens": 2000, "output_tokens": 48}
            return serve(model, ctx_size=8192, workload=workload, **options).layout.ram.overhead

        return (overhead(**options) - overhead(cache_ram=0, ctx_checkpoints=0)) / MIB

    assert saved("gemma-3-12b-it", cache_ram=0, ctx_checkpoints=1) == 40 * 1024 * 8192 / MIB
    assert saved(QWEN_HYBRID, cache_ram=0, ctx_checkpoints=1) == pytest.approx(62.8, abs=0.1)
    assert saved(LLAMA_70B) == 2048 * 320 / 1024
    assert saved(LLAMA_70B, cache_ram=100) == 100


@pytest.mark.parametrize(
    ("options", "admission"),
    [
        ({"model": "MiniMax-M3", "version": "b9500"}, "not known to run"),
        ({"model": "DeepSeek-V3.2"}, "approximate"),
        ({"model": GEMMA, "mmproj": True}, "a guess"),
        ({"version": "b5000"}, "follow the rules of b9222"),
        ({"flash_attn": "off", "n_gpu_layers": 9}, "can be larger"),
    ],
)
def test_what_we_cannot_know_is_said(options, admission):
    assert any(admission in note for note in serve(ctx_size=4096, **options).notes)
