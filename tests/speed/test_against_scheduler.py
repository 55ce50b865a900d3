import pytest

from memsim.engines import place
from memsim.scenario import Scenario
from memsim.speed.constants import ConstantTable, fit_results
from memsim.speed.figures import run_workload
from tests.speed.scheduler import simulate

# The plain scheduler has no HTTP server and schedules no step ahead, and its clients never bunch.
OUTSIDE_THE_SCHEDULER = ("request_s", "tokenize_s", "steps_waited", "bunching", "pairing", "rush_bunching")
TOLERANCES = {"tpot_ms": 0.15, "total_tok_s": 0.12, "ttft_ms": 0.3, "ttft_p95_ms": 0.4}
ENGINES = {
    "roomy vllm": ("BF16", "h100-sxm-80", {"name": "vllm", "max_model_len": 16384}),
    "few sequences": ("BF16", "h100-sxm-80", {"name": "vllm", "max_model_len": 16384, "max_num_seqs": 8}),
    "small pool": ("BF16", "rtx-4090", {"name": "vllm", "max_model_len": 8192}),
    "four slots": ("Q4_K_M", "rtx-4090", {"name": "llama-server", "ctx_size": 65536, "parallel": 4}),
}


@pytest.mark.parametrize(
    ("engine", "prompt", "output", "clients", "think_s", "requests"),
    [
        ("roomy vllm", 1000, 100, 1, 0, None),
        ("roomy vllm", 1000, 200, 32, 0, None),
        ("roomy vllm", 200, 50, 200, 0, None),
        ("roomy vllm", 12000, 100, 16, 0, None),
        ("roomy vllm", 4000, 100, 100, 20, None),
        ("roomy vllm", 1000, 200, 64, 0, 64),
        ("roomy vllm", 500, 200, 32, 0, 40),
        ("few sequences", 1000, 100, 40, 0, None),
        ("few sequences", 1000, 100, 40, 0, 40),
        ("few sequences", 1000, 100, 60, 4, None),
        ("small pool", 4000, 100, 40, 0, None),
        ("small pool", 2000, 1000, 40, 0, None),
        ("small pool", 2000, 1000, 40, 0, 120),
        ("four slots", 2000, 200, 2, 0, 2),
        ("four slots", 2000, 200, 4, 0, None),
        ("four slots", 8000, 200, 10, 0, None),
        ("four slots", 2000, 200, 10, 30, None),
    ],
)
def test_the_quick_model_agrees_with_a_step_by_step_scheduler(engine, prompt, output, clients, think_s, requests):
    quant, gpu, options = ENGINES[engine]
    workload = {"prompt_tokens": prompt, "output_tokens": output, "concurrency": clients}
    scenario = Scenario.parse(
        {
            "model": "meta-llama/Llama-3.1-8B-Instruct",
            "quant": quant,
            "machine": {"gpus": [gpu], "ram_gib": 128},
            "engine": options,
            "workload": workload | {"think_s": think_s, "requests": requests},
        }
    )
    placement = place(scenario)
    constants = fit_results()["constants"] | {name: {"all": 0} for name in OUTSIDE_THE_SCHEDULER}
    quick = run_workload(scenario, placement, ConstantTable(constants)).figures
    plain = simulate(scenario, placement)
    assert {name: quick[name] for name in plain} == {
        name: pytest.approx(value, rel=TOLERANCES[name]) for name, value in plain.items()
    }
