import json

import pytest

from memsim.errors import InputError
from memsim.hardware.gpus import find_gpu, list_gpus
from memsim.scenario import LlamaServer, Machine, Scenario

LLAMA = "meta-llama/Llama-3.1-8B-Instruct"


def parse(**parts):
    return Scenario.parse({"model": LLAMA, **parts})


def test_names_match_in_any_letter_case():
    shouted = parse(
        model=LLAMA.upper(),
        quant="q4_k_m",
        machine={"gpus": ["RTX-4090"], "ram_type": "ddr4 3200", "ssd": "SATA", "os": "Windows"},
        engine={"name": "LLAMA-SERVER", "cache_type_k": "Q8_0", "n_gpu_layers": "ALL"},
    )
    assert shouted == parse(
        quant="Q4_K_M",
        machine={"gpus": ["rtx-4090"], "ram_type": "DDR4-3200", "ssd": "sata", "os": "windows"},
        engine={"name": "llama-server", "cache_type_k": "q8_0", "n_gpu_layers": "all"},
    )


@pytest.mark.parametrize(
    ("parts", "words"),
    [
        ({"model": "lama-3.1-8b-instruct"}, ["unknown model", "3.1"]),
        ({"quant": "Q4KM"}, ["unknown quant", "Q4_K_M"]),
        ({"machine": {"gpus": ["rtx4090"]}}, ["unknown GPU", "rtx-4090"]),
        ({"machine": {"gpus": [{"id": "t4", "memory": 1}]}}, ["unknown option", "memory_mib"]),
        ({"machine": {"gpus": ["m4-10", "t4"]}}, ["only GPU"]),
        ({"machine": {"ram_type": "fast"}}, ["machine.ram_type", "DDR5-5600"]),
        ({"machine": {"ssd": "nvme4"}}, ["unknown SSD", "nvme-gen4"]),
        ({"machine": {"ram_gib": float("nan")}}, ["machine.ram_gib", "finite"]),
        ({"engine": "vlm"}, ["unknown engine", "vllm"]),
        ({"engine": {"name": "llama-server", "ctxsize": 1}}, ["unknown option", "ctx_size"]),
        ({"engine": {"name": "llama-server", "n_gpu_layers": -2}}, ["engine.n_gpu_layers", "-2"]),
        ({"engine": {"name": "ollama", "num_ctx": "lots"}}, ["engine.num_ctx", "32K"]),
        ({"workload": {"concurrency": 0}}, ["workload.concurrency", "1"]),
        ({"format": 2}, ["format 2"]),
    ],
)
def test_a_mistake_gets_one_line_that_names_it(parts, words):
    with pytest.raises(InputError) as raised:
        parse(**parts)
    assert "\n" not in str(raised.value)
    assert all(word in str(raised.value) for word in words), raised.value


@pytest.mark.parametrize(("typed", "tokens"), [("32K", 32768), ("1.5k", 1536), ("1M", 2**20), ("20,000", 20000)])
def test_token_counts_may_be_typed_short(typed, tokens):
    assert LlamaServer.parse({"ctx_size": typed}).ctx_size == tokens


def test_a_scenario_survives_json():
    scenario = parse(
        quant="Q6_K",
        weights_gib=6.1,
        machine={"gpus": ["rtx-3090", {"id": "rtx-3060", "free_mib": 11000, "pcie_lanes": 4}], "ssd": 2.5},
        engine={"name": "llama-server", "tensor_split": "2,1", "n_cpu_moe": "all"},
        workload={"requests": 5},
    )
    assert Scenario.parse(json.loads(json.dumps(scenario.to_json()))) == scenario


def test_the_quant_defaults_to_the_tag_or_the_engine():
    assert parse(model="qwen3.5:0.8b-q8_0").quant == "Q8_0"
    assert parse().quant == "Q4_K_M"
    assert parse(engine="vllm").quant == "BF16"


def test_a_change_is_validated():
    assert parse().with_workload(concurrency="4").workload.concurrency == 4
    with pytest.raises(InputError, match="parallel"):
        parse().with_engine(parallel=0)


def test_ram_speed_follows_type_and_channels():
    assert Machine().ram_gb_s == pytest.approx(89.6)
    assert Machine.parse({"ram_type": "DDR4-3200", "ram_channels": 8}).ram_gb_s == pytest.approx(204.8)
    assert Machine.parse({"gpus": ["m4-pro-20"]}).ram_gb_s == 273


def test_apple_chips_default_to_macos():
    assert (Machine.parse({"gpus": ["m1-max"]}).system, Machine().system) == ("macos", "linux")


def test_every_gpu_is_found_by_its_id_and_its_name():
    assert len(list_gpus()) == 173
    assert all(find_gpu(gpu.id) is find_gpu(gpu.name) is gpu for gpu in list_gpus())
