from typing import get_args

from memsim.engines import place
from memsim.units import MIB
from memsim.working import Part
from tests.engines.llamacpp.serving import GEMMA, LLAMA_70B, QWEN_HYBRID, QWEN_MOE, serve
from tests.random_scenarios import random_scenario


def terms(placement, device, part):
    return {term.name: term for term in placement.terms(device, part) if term.value}


def test_the_terms_of_every_part_add_up_exactly():
    scenarios = [each for each in map(random_scenario, range(500, 900)) if each.engine.name == "llama-server"]
    assert len(scenarios) > 100
    for scenario in scenarios:
        placement = place(scenario)
        for device, memory in placement.layout.devices().items():
            for part in get_args(Part):
                values = [term.value for term in placement.terms(device, part)]
                assert sum(values) == getattr(memory, part), (scenario.model.id, scenario.engine, device, part)
                assert min(values, default=0) >= 0


def test_each_kind_of_cache_shows_its_own_numbers():
    gemma = terms(serve(GEMMA, ctx_size=32768, parallel=1), "gpu0", "context")
    assert gemma["KV cache"].arithmetic == "10 layers × 32,768 tokens × 8,192 bytes"
    assert gemma["Sliding-window KV cache"].arithmetic == "52 layers × 1,536 tokens × 8,192 bytes"
    qwen = terms(serve(QWEN_HYBRID, ctx_size=131072, parallel=2), "gpu0", "context")
    assert qwen["KV cache"].arithmetic == "10 layers × 2 slots × 65,536 tokens × 2,048 bytes"
    assert qwen["Recurrent state"].arithmetic == "30 layers × 2 slots × 548,864 values × 4 bytes"


def test_a_compute_buffer_names_what_fills_it():
    logits = terms(serve(version="b9222", ctx_size=4096), "gpu0", "compute")["Logits"]
    assert (logits.arithmetic, logits.value) == ("128,256 scores × 512 tokens × 4 bytes", 250.5 * MIB)
    scores = terms(serve(LLAMA_70B, ctx_size=32768, flash_attn="off"), "gpu0", "compute")["Attention scores"]
    assert (scores.arithmetic, scores.value) == ("64 heads × 32,768 cached tokens × 512 tokens × 4 bytes", 4096 * MIB)


def test_experts_are_listed_where_they_sit():
    placement = serve(QWEN_MOE, ctx_size=4096, n_cpu_moe=20)
    for device, layers in (("gpu0", 28), ("ram", 20)):
        experts = terms(placement, device, "weights")["Routed experts"]
        assert experts.value == placement.layout.devices()[device].experts
        assert f"in {layers} layers" in experts.arithmetic


def test_the_ssd_takes_the_embedding_and_then_experts():
    placement = serve(QWEN_MOE, gpus=(), ctx_size=4096, machine={"ram_gib": 16})
    on_ssd = terms(placement, "ssd", "weights")
    assert list(on_ssd) == ["Input embedding", "Routed experts"]
    assert on_ssd["Routed experts"].value == placement.layout.ssd.experts
