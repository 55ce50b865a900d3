from memsim.engines import place
from memsim.scenario import Vllm
from tests.engines.vllm.serving import serve
from tests.engines.working_checks import check_terms
from tests.random_scenarios import random_scenario


def test_every_part_adds_up():
    scenarios = [each for each in map(random_scenario, range(900)) if isinstance(each.engine, Vllm)]
    assert len(scenarios) > 250
    for scenario in scenarios:
        check_terms(place(scenario))
    check_terms(serve(gpus=["rtx-4090"], version="0.33", gpu_memory_utilization=0.98))


def test_the_arithmetic_has_this_scenarios_numbers():
    placement = serve(version="0.33")
    shown = {
        term.name: term.arithmetic
        for part in ("weights", "context", "compute")
        for term in placement.terms("gpu0", part)
    }
    assert shown["Layers"] == "32 layers × 416 MiB"
    assert shown["Input embedding"] == "128,256 tokens × 4,096 values × 16 bits"
    assert shown["Sampler"] == "1,024 requests × 128,256 logits × 14.6 bytes + 64 MiB"
    assert shown["KV pool"].startswith("0.92 × 79.2 GiB - 15 GiB weights - ")
    assert shown["KV pool"].endswith(" blocks × 2 MiB")
