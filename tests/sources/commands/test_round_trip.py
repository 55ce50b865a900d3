"""Every command that MemSim prints reads back to the same estimate. MEMSIM_SEEDS makes the run longer."""

import os
from dataclasses import replace

import pytest

from memsim.engines.llamacpp.releases import RELEASES as LLAMA_SERVER
from memsim.engines.ollama.releases import RELEASES as OLLAMA
from memsim.engines.vllm.releases import RELEASES as VLLM
from memsim.estimate import estimate
from memsim.models.catalogue import find_model, list_models
from memsim.models.model import Download
from memsim.scenario import Scenario
from memsim.sources.pasted import read_pasted
from tests.random_scenarios import random_scenario

BUSY = {
    "ollama": {"num_ctx": 9000, "num_parallel": 2, "num_gpu": 30, "kv_cache_type": "q8_0", "flash_attention": True},
    "llama-server": {"ctx_size": 9000, "parallel": 2, "n_cpu_moe": 5, "tensor_split": [2, 1], "mmap": False},
    "vllm": {"max_model_len": 9000, "gpu_memory_utilization": 0.85, "max_num_seqs": 8, "enforce_eager": True},
}
RELEASES = {"ollama": OLLAMA, "llama-server": LLAMA_SERVER, "vllm": VLLM}


def read_back(scenario, **other):
    """No command names a release or a build, so those are given; all other options start from their defaults."""
    given = type(scenario.engine).parse(scenario.engine.model_dump(include={"version", "backend"}))
    reading = read_pasted(estimate(scenario).placement.command, scenario.changed(engine=given, **other))
    assert reading.unmodelled == ()
    return reading.scenario


def figures(scenario):
    """Less the words and the settings, which also mention options that have no effect, and so are not printed."""
    answer = estimate(scenario).to_json()
    return {key: answer[key] for key in answer.keys() - {"reason", "notes", "settings"}}


def test_seeded_scenarios():
    for seed in range(int(os.environ.get("MEMSIM_SEEDS", "300"))):
        scenario = random_scenario(seed)
        assert figures(read_back(scenario)) == figures(scenario), seed


@pytest.mark.parametrize("system", ["linux", "windows", "macos"])
@pytest.mark.parametrize(("name", "version"), [(name, each) for name in RELEASES for each in RELEASES[name]])
def test_every_release_on_every_system(name, version, system):
    scenario = Scenario.parse(
        {
            "model": "Qwen/Qwen3-30B-A3B",
            "machine": {"gpus": ["l40s", "l40s"], "os": system},
            "engine": {"name": name, "version": version, **BUSY[name]},
        }
    )
    assert estimate(read_back(scenario)).to_json() == estimate(scenario).to_json()


@pytest.mark.parametrize("name", BUSY)
@pytest.mark.parametrize("system", ["linux", "windows"])
@pytest.mark.parametrize("path", ["/my models/it's é $HOME; `x`/Qwen3-4B", r"D:\new models\it's (Q2_K) & %x%\Qwen3-4B"])
def test_the_users_own_model_under_an_awkward_name(name, system, path):
    downloads = (Download("Q4_K_M", "gguf", f"{path}.gguf"),)
    model = replace(find_model("Qwen/Qwen3-8B"), id=path, name="mine", downloads=downloads)
    scenario = Scenario.parse({"model": model, "machine": {"os": system}, "engine": {"name": name, **BUSY[name]}})
    assert figures(read_back(scenario)) == figures(scenario)


def test_every_published_download_names_its_own_model_and_quant():
    other = Scenario.parse({"model": "Qwen/Qwen3-0.6B", "quant": "IQ1_S"})
    for model in (find_model(name) for entry in list_models() for name in (entry.id, *entry.aliases)):
        for download in model.downloads:
            start = {"gguf": "llama-server -m", "ollama": "ollama run", "checkpoint": "vllm serve"}.get(download.kind)
            if start:
                found = read_pasted(f"{start} {download.name}", other).scenario
                assert (found.model.params, found.quant) == (model.params, download.quant), download.name
