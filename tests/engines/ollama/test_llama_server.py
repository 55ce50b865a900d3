"""Ollama 0.30 and later. Each test names the file of Ollama's that it follows."""

from dataclasses import replace

import pytest

from memsim.engines import place
from memsim.engines.placement import Verdict
from memsim.layout import HOST
from memsim.models.catalogue import find_model
from memsim.scenario import Scenario
from memsim.units import GIB, MIB
from tests.engines.ollama.idle import idle_card


# What llama-server 1.0 logged when given Ollama's flags: each GPU's weights and cache in MiB, and the layers offloaded.
@pytest.mark.parametrize(
    ("model", "free", "options", "layers", "buffers"),
    [
        ("Llama-3.1-8B-Instruct", [7600], {"num_ctx": 32768}, 24, [(3273, 2944)]),
        ("Qwen3-32B", [23500], {}, 54, [(15244, 6784)]),
        ("Qwen3-32B", [11500], {"num_ctx": 4096, "num_gpu": 20}, 20, [(5981, 304)]),
        ("Qwen3-32B", [23500, 11500], {}, 65, [(12181, 7040), (6243, 3200)]),
        ("Qwen3-30B-A3B", [11500], {"num_ctx": 8192}, 49, [(9477, 768)]),
        ("gpt-oss-20b", [7600], {"num_ctx": 8192, "num_parallel": 2}, 25, [(5826, 420)]),
        ("gemma-3-27b-it", [15500], {"num_ctx": 8192}, 52, [(13088, 1080)]),
        ("Qwen3.5-35B-A3B", [7600], {"num_ctx": 65536}, 41, [(4798, 1343)]),
    ],
)
def test_the_engine_allocates_the_same(ollama, model, free, options, layers, buffers):
    """llm/llama_server.go"""
    placement = ollama(replace(find_model(model), vision_params=0, downloads=()), free, **options)  # A plain file.
    assert placement.settings["num_gpu"] == layers
    for gpu, logged in zip(placement.layout.gpus, buffers, strict=True):
        assert (gpu.weights / MIB, gpu.context / MIB) == pytest.approx(logged, abs=1)


def test_a_projector_on_the_gpu_raises_the_fit_target_by_its_size(ollama):
    """llm/llama_server.go: mmprojFitTargetMiB"""
    model = find_model("gemma-3-27b-it")
    flags = {"ctx_size": 8192, "parallel": 1, "mmproj": True, "fit_target": 1024 + 2 * model.vision_params // MIB + 1}
    machine = {"gpus": ["rtx-4080"], "ram_gib": 128}
    server = place(Scenario.parse({"model": model, "machine": machine, "engine": {"name": "llama-server", **flags}}))
    assert ollama(model, ["rtx-4080"], num_ctx=8192).layout == server.layout


@pytest.mark.parametrize(
    ("case", "on_gpu"),
    [
        pytest.param({}, True, id="room"),
        pytest.param({"num_gpu": 30}, False, id="partial by hand"),
        pytest.param({"gpus": [idle_card("rtx-4090", 1500)]}, False, id="no room"),
        pytest.param({"gpus": [8400], "num_gpu": "all"}, False, id="second try"),
    ],
)
def test_where_the_projector_goes(ollama, case, on_gpu):
    """llm/llama_server.go: shouldDisableMMProjOffload, retryWithMMProjCPUOffload"""
    model = find_model("gemma-3-12b-it")
    seeing, blind = (ollama(each, num_ctx=4096, **case) for each in (model, replace(model, vision_params=0)))
    assert seeing.loads
    assert seeing.layout.ram.weights - blind.layout.ram.weights == (0 if on_gpu else 2 * model.vision_params)


@pytest.mark.parametrize(("roomiest_mib", "used"), [(6600, [False, True]), (6400, [True, True])])
def test_one_gpu_is_used_if_the_rough_size_is_within_80_percent_of_it(ollama, roomiest_mib, used):
    """server/sched.go: selectLlamaServerPlacement. The file is 4,685 MiB and the cache 512."""
    cards = [idle_card("rtx-4090", mib) for mib in (5000, roomiest_mib)]
    assert [gpu.weights > 0 for gpu in ollama(gpus=cards, num_ctx=4096).layout.gpus] == used


@pytest.mark.parametrize(
    ("free_mib", "options", "batch"),
    [
        (24000, {"num_ctx": 4096}, 512),
        (24000, {"num_ctx": 4096, "num_parallel": 2}, 1024),
        (24000, {"num_ctx": 65536}, 2048),
        (20000, {"num_ctx": 65536}, 1024),
        (16000, {"num_ctx": 65536}, 512),
        (24000, {"num_ctx": 65536, "flash_attention": False}, 512),
        (8000, {"num_ctx": 8192, "flash_attention": False}, 256),
        (24000, {"num_ctx": 65536, "num_batch": 128}, 128),
    ],
)
def test_the_micro_batch_grows_with_the_context_while_there_is_room(ollama, free_mib, options, batch):
    """server/sched.go: automaticGenerationBatch"""
    placement = ollama(gpus=[idle_card("rtx-4090", free_mib)], **options)
    assert placement.settings["num_batch"] == placement.limits.micro_batch_tokens == batch
    assert placement.limits.batch_tokens == batch


def test_experts_leave_before_layers_do_and_count_as_cpu(ollama):
    """llm/llama_server.go: MemorySize"""
    placement = ollama("Qwen3-30B-A3B", [11500], num_ctx=8192)
    assert all(home.device != HOST for home in placement.layout.layers)
    assert placement.processor == "44%/56% CPU/GPU"


def test_a_full_offload_is_100_percent_gpu_with_the_embedding_in_ram(ollama):
    """llm/llama_server.go: MemorySize"""
    placement = ollama()
    assert (placement.verdict, placement.processor) == (Verdict.ALL_ON_GPU, "100% GPU")
    assert placement.layout.ram.weights > 0


def test_the_cache_type_is_passed_straight_through(ollama):
    """llm/llama_server.go"""
    assert ollama(kv_cache_type="q8_0").kernels.value_bytes == 34 / 32
    refused = ollama(kv_cache_type="q8_0", flash_attention=False)
    assert refused.verdict is Verdict.WONT_LOAD
    assert "OLLAMA_KV_CACHE_TYPE" in refused.reason


@pytest.mark.parametrize(
    ("case", "mapped"),
    [
        ({"gpus": ["m4-pro-20"], "ram_gib": 24}, True),
        ({"gpus": ["m4-pro-20"], "ram_gib": 24, "num_gpu": 10}, False),
        ({"gpus": ["m4-pro-20"], "ram_gib": 24, "model": "Qwen3-32B"}, False),
        ({"ram_gib": 12}, False),
        ({"ram_gib": 12, "gpus": [4000]}, True),
        ({"gpus": ["dgx-spark"], "use_mmap": True}, False),
        ({"gpus": ["arc-b580"]}, True),
    ],
)
def test_when_mmap_is_off(ollama, case, mapped):
    """server/sched.go: disableMmapDefaultReason, disableMmapForHostPressure; llm/llama_server.go: appendLoadModeArgs"""
    assert ollama(**case).settings["use_mmap"] is mapped


def test_too_little_ram_spills_to_the_ssd_only_with_mmap(ollama):
    """server/sched.go has no check of RAM."""
    cramped = {"model": "Llama-3.3-70B-Instruct", "gpus": ["rtx-3060"], "ram_gib": 16}
    assert ollama(**cramped).verdict is Verdict.SSD_SPILL
    unmapped = ollama(**cramped, use_mmap=False)
    assert unmapped.verdict is Verdict.WONT_LOAD
    assert "Set use_mmap to true" in unmapped.reason
    assert unmapped.layout.ram.weights > 25 * GIB


def test_out_of_memory_it_retries_with_the_next_default_context(ollama):
    """server/sched.go: reduceAutoNumCtxForLoadOOM"""
    retried = ollama("Qwen3-32B", num_gpu="all")
    assert (retried.verdict, retried.settings["num_ctx"]) == (Verdict.ALL_ON_GPU, 4096)
    assert ollama("Qwen3-32B", num_gpu="all", num_ctx=32768).verdict is Verdict.WONT_LOAD


def test_it_warns_when_checkpoints_can_outgrow_ram(ollama):
    """llm/llama_server.go leaves llama-server's limits on them as they are."""
    assert any("checkpoints can grow" in note for note in ollama("gemma-3-12b-it", ram_gib=16).notes)
    assert not any("checkpoints can grow" in note for note in ollama("gemma-3-12b-it", ram_gib=64).notes)


def test_a_measured_card_is_treated_as_the_same_card_unmeasured(ollama):
    """discover/runner.go: Ollama asks for the free memory before a runner's own context takes some."""
    card = ollama().layout.gpus[0]
    measured = {"id": "rtx-4090", "free_mib": (card.capacity - card.overhead) // 2**20}
    assert ollama("Qwen3-32B", [measured]).reason == ollama("Qwen3-32B").reason
