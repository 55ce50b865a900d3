"""The rules that all releases share. Each test names the file of Ollama's that it follows."""

import pytest

from memsim.engines.ollama import RELEASES
from memsim.engines.ollama.releases import find_release
from memsim.engines.ollama.server import processor
from memsim.engines.placement import Verdict
from memsim.models.catalogue import find_model
from memsim.scenario import Ollama
from memsim.units import MIB

every_release = pytest.mark.parametrize("version", RELEASES)


@pytest.mark.parametrize(
    ("version", "release"),
    [(None, "0.30"), ("0.30.0", "0.30"), ("0.33.0-rc2", "0.30"), ("1", "0.30"), ("0.25", "0.24"), ("0.3.14", "0.24")],
)
def test_a_version_maps_to_the_release_whose_rules_it_follows(version, release):
    assert find_release(version).name == release


@every_release
@pytest.mark.parametrize(
    ("gpus", "num_ctx"),
    [((), 4096), (["l4"], 4096), (["rtx-3090"], 32768), (["rtx-3060"] * 2, 32768), (["rtx-3090"] * 2, 262144)],
)
def test_the_default_context_follows_total_vram(ollama, version, gpus, num_ctx):
    """server/routes.go"""
    assert ollama("Qwen3.5-4B", gpus, version=version).settings["num_ctx"] == num_ctx


@every_release
def test_the_context_stays_between_the_least_and_the_trained_length(ollama, version):
    """server/sched.go, llm/server.go"""
    too_long = ollama(version=version, num_ctx="1M")
    assert too_long.settings["num_ctx"] == too_long.limits.request_tokens == 131072
    assert any("model's limit" in note for note in too_long.notes)
    assert ollama(version=version, num_ctx=1).settings["num_ctx"] == 4
    assert ollama("gemma-3-4b-it", version=version, num_ctx=1).settings["num_ctx"] == 2048


@every_release
def test_each_parallel_request_reserves_num_ctx(ollama, version):
    """llm/server.go, llm/llama_server.go"""
    placement = ollama(version=version, num_ctx=8192, num_parallel=4)
    assert placement.layout.gpus[0].context == 4 * 1024 * MIB
    assert (placement.limits.slots, placement.limits.request_tokens) == (4, 8192)
    assert placement.limits.requests_held(8192) == 4


@every_release
def test_hybrids_serve_one_request_at_a_time(ollama, version):
    """server/sched.go"""
    placement = ollama("Qwen3.5-9B", version=version, num_parallel=4)
    assert placement.settings["num_parallel"] == placement.limits.slots == 1
    assert placement.layout == ollama("Qwen3.5-9B", version=version).layout


@every_release
def test_num_gpu_0_leaves_the_gpu_alone_but_keeps_its_default_context(ollama, version):
    """server/sched.go"""
    placement = ollama(version=version, num_gpu=0)
    assert (placement.processor, placement.kernels.backend) == ("100% CPU", "cpu")
    assert placement.layout.gpus[0].compute == 0
    assert placement.settings["num_ctx"] == 32768


@every_release
def test_a_model_runs_on_the_gpus_of_one_library(ollama, version):
    """ml/device.go"""
    placement = ollama("Llama-3.3-70B-Instruct", ["rtx-3060", "rx-7900-xtx"], version=version, num_ctx=4096)
    assert placement.kernels.backend == "rocm"
    assert [gpu.weights > 0 for gpu in placement.layout.gpus] == [False, True]


@every_release
@pytest.mark.parametrize("machine", [{"gpus": ()}, {"os": "windows"}])
def test_mmap_is_off_without_a_gpu_and_for_cuda_on_windows(ollama, version, machine):
    """llm/server.go, server/sched.go"""
    assert ollama(version=version).settings["use_mmap"] is True
    assert ollama(version=version, use_mmap=False).settings["use_mmap"] is False
    assert ollama(version=version, **machine).settings["use_mmap"] is False
    assert ollama(version=version, use_mmap=True, **machine).settings["use_mmap"] is True


@every_release
def test_too_many_forced_layers_fail_on_linux_and_spill_unseen_on_windows(ollama, version):
    forced = {"model": "Qwen3-32B", "gpus": ["rtx-3060"], "version": version, "num_gpu": "all"}
    failed, spilled = ollama(**forced), ollama(**forced, os="windows")
    assert (failed.verdict, failed.processor) == (Verdict.WONT_LOAD, None)
    assert "num_gpu" in failed.reason
    assert failed.layout.gpus[0].used > failed.layout.gpus[0].capacity
    assert (spilled.verdict, spilled.processor) == (Verdict.CPU_OFFLOAD, "100% GPU")


@every_release
def test_a_format_of_vllm_is_refused(ollama, version):
    placement = ollama(version=version, quant="AWQ")
    assert placement.verdict is Verdict.WONT_LOAD
    assert "Q4_K_M" in placement.reason


@every_release
def test_settings_fill_in_every_option_and_give_the_same_layout_again(ollama, version):
    placement = ollama("Qwen3-32B", version=version)
    assert placement.settings.keys() == Ollama.model_fields.keys()
    assert None not in placement.settings.values()
    assert ollama("Qwen3-32B", **placement.settings).layout == placement.layout


@every_release
def test_the_reason_for_an_offload_names_the_context(ollama, version):
    placement = ollama("Qwen3-32B", version=version)
    assert "num_ctx 32K" in placement.reason
    assert f"{placement.settings['num_gpu']} of {len(find_model('Qwen3-32B').layers) + 1} layers" in placement.reason
    assert ollama("Qwen3-32B", version=version, num_ctx=4096).processor == "100% GPU"


@pytest.mark.parametrize(
    ("vram", "column"), [(0, "100% CPU"), (1000, "100% GPU"), (875, "13%/87% CPU/GPU"), (999, "0%/100% CPU/GPU")]
)
def test_the_processor_column(vram, column):
    """cmd/cmd.go"""
    assert processor(1000, vram) == column
