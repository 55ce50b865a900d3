"""What is remembered from other context lengths changes no size."""

import pytest

from memsim.engines.llamacpp.choices import choose_placement
from memsim.engines.llamacpp.compute import ComputeBuffers
from memsim.engines.llamacpp.passes import Passes
from memsim.engines.llamacpp.reuse import ReusedPasses
from memsim.layout import HOST
from tests.engines.llamacpp.serving import GEMMA, LLAMA_70B, QWEN_HYBRID, QWEN_MOE, scenario_of, serve

SETTINGS = [
    {},
    {"version": "b9222"},
    {"flash_attn": "off"},
    {"kv_offload": False},
    {"cache_type_k": "q8_0", "cache_type_v": "q8_0"},
    {"ubatch_size": 16},
]


@pytest.mark.parametrize("options", SETTINGS, ids=str)
@pytest.mark.parametrize("gpus", [(7000,), (6000, 9000, 4000), (40_000, 40_000)], ids=str)
@pytest.mark.parametrize("model", [QWEN_HYBRID, QWEN_MOE, GEMMA, LLAMA_70B])
def test_compute_buffers_are_those_of_a_fresh_replay(model, gpus, options):
    for tokens in (300, 4096, 65536, 5000, 262144, 70000, 240000):
        scenario = scenario_of(model, gpus, ctx_size=tokens, **options)
        load, plan, _ = choose_placement(scenario, scenario.engine)
        fresh = ComputeBuffers(Passes(load.model, load.weights, load.context), load.gpus)
        for device in (*load.gpus, HOST):
            assert load.buffers(plan, device).compute == fresh.size(plan, device, load.pipelines(plan))


def test_a_nearby_context_replays_few_blocks(monkeypatch):
    replays, replay = [], ReusedPasses._trace_block
    monkeypatch.setattr(ReusedPasses, "_trace_block", lambda *how: replays.append(how) or replay(*how))

    def replays_at(tokens):
        replays.clear()
        serve(QWEN_HYBRID, (7000,), ctx_size=tokens, parallel=2, ubatch_size=480)  # No other test has these settings.
        return len(replays)

    assert replays_at(100_000) > 4 * replays_at(101_000)
