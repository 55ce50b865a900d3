import pytest

from memsim.engines.placement import Verdict
from memsim.engines.vllm import RELEASES
from memsim.engines.vllm.releases import release_of
from memsim.scenario import Vllm
from memsim.units import GIB
from tests.engines.vllm.serving import H100, LLAMA_70B, serve


def pool(placement):
    return placement.layout.gpus[0].context


@pytest.mark.parametrize(
    ("length", "verdict"), [(32768, Verdict.KV_STARVED), (16384, Verdict.TIGHT), (4096, Verdict.HEALTHY)]
)
def test_the_verdict_counts_full_length_requests(length, verdict):
    placement = serve(gpus=["rtx-4090"], max_model_len=length)
    assert placement.verdict is verdict
    assert f"holds {int(placement.kv_pool.max_concurrency)} full-length request" in placement.reason


def test_settings_name_every_option_with_its_default():
    settings = serve(gpus=[H100] * 2, max_model_len=None).settings
    assert settings.keys() == Vllm.model_fields.keys()
    assert None not in settings.values()
    assert (settings["version"], settings["tensor_parallel_size"], settings["max_model_len"]) == ("0.36", 2, 131072)


@pytest.mark.parametrize(
    ("gpu", "version", "batch"),
    [
        ("b200", "0.36", (16384, 1024)),
        ("b200", "0.19", (8192, 1024)),
        (H100, "0.36", (8192, 1024)),
        ("a100-sxm-80", "0.36", (2048, 256)),
    ],
)
def test_batch_defaults_follow_the_gpu(gpu, version, batch):
    limits = serve(gpus=[gpu], version=version).limits
    assert (limits.batch_tokens, limits.slots) == batch


def test_a_version_follows_the_rules_of_its_run_of_releases():
    assert [release_of(name).name for name in RELEASES] == list(RELEASES)
    placement = serve(version="v0.18.1")
    assert (placement.kernels.release, placement.settings["gpu_memory_utilization"]) == ((0, 18), 0.9)
    assert not placement.notes
    assert "not known" in serve(version="0.99").notes[0]


def test_graphs_come_out_of_the_pool_from_0_20():
    def graphs_cost(version):
        return pool(serve(version=version, enforce_eager=True)) - pool(serve(version=version))

    assert graphs_cost("0.19") == 0
    assert 0.5 * GIB < graphs_cost("0.20") < 1.6 * GIB


def test_a_measured_pool_fills_the_card_but_for_a_margin():
    gpu = serve(gpus=["l4"]).layout.gpus[0]
    assert (gpu.capacity - gpu.used) / GIB == pytest.approx(1, abs=0.02)


def test_logged_tokens_of_a_hybrid_change_meaning_in_0_21():
    old, new = (serve("openai/gpt-oss-20b", version=each, max_model_len=131072).kv_pool for each in ("0.20", "0.21"))
    assert new.tokens == pytest.approx(new.max_concurrency * 131072, rel=0.001)
    assert old.max_concurrency == new.max_concurrency
    assert old.tokens < 0.6 * new.tokens


def test_requests_are_held_by_their_own_length_in_blocks():
    placement = serve()
    held = placement.limits.requests_held
    assert held(1024) == pytest.approx(8 * placement.kv_pool.max_concurrency, rel=0.001)
    assert held(1) == held(64) == 2 * held(65)


def test_stages_hold_their_layers_and_one_end_each():
    layout = serve(gpus=[H100] * 4, pipeline_parallel_size=2).layout
    assert [home.device for home in layout.layers] == [0] * 16 + [2] * 17
    assert [gpu.weights / GIB for gpu in layout.gpus] == pytest.approx([14.99 / 4] * 4, rel=0.01)


def test_replicas_copy_dense_weights_and_share_experts():
    one = serve("Qwen/Qwen3-30B-A3B").layout.gpus[0]
    layout = serve("Qwen/Qwen3-30B-A3B", gpus=[H100] * 2, data_parallel_size=2).layout
    assert (layout.replicas, layout.tensor_parallel) == (2, 1)
    assert layout.gpus[1].experts == one.experts / 2
    assert layout.gpus[1].weights - layout.gpus[1].experts == one.weights - one.experts


def test_the_smallest_card_sets_the_pool():
    mixed = serve(gpus=["rtx-5090", "rtx-4080"])
    assert pool(mixed) == mixed.layout.gpus[1].context < 8 * GIB
    assert any("least room" in note for note in mixed.notes)


def test_an_unused_card_holds_nothing():
    placement = serve(gpus=[H100] * 2, tensor_parallel_size=1)
    assert placement.layout.gpus[1].weights == placement.layout.gpus[1].context == 0
    assert "1 GPU unused" in placement.notes[0]


def test_offloading_moves_weights_to_ram_and_grows_the_pool():
    plain, offloaded = serve(), serve(cpu_offload_gb=4)
    assert offloaded.layout.borrowed_ram == (offloaded.layout.ram.weights,) == (4 * GIB,)
    assert pool(offloaded) - pool(plain) == 4 * GIB


def test_a_unified_chip_is_one_pool():
    layout = serve(LLAMA_70B, "FP8", ["dgx-spark"], {"ram_gib": 128}, cpu_offload_gb=8).layout
    assert 120 * GIB < layout.gpus[0].used + layout.ram.used <= 128 * GIB
    assert layout.ram.weights == 0


def test_windows_means_wsl():
    assert "WSL" in serve(machine={"os": "windows"}).notes[0]


def test_nvfp4_brings_an_fp8_cache_unless_told_otherwise():
    assert serve(quant="NVFP4").kernels.key_bytes == 1
    assert serve(quant="NVFP4", kv_cache_dtype="bfloat16").kernels.key_bytes == 2


def test_rocm_keeps_a_wider_margin():
    gpu = serve("Qwen/Qwen3-0.6B", gpus=["rx-6600"]).layout.gpus[0]
    assert (gpu.capacity - gpu.used) / GIB == pytest.approx(2, abs=0.02)
