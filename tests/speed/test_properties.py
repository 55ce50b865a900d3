"""Laws that the speed model keeps, whatever its constants."""

from dataclasses import replace

import pytest

from memsim.estimate import estimate
from memsim.models.model import Role
from memsim.speed import predict_speed
from memsim.speed.processors import boost, generation
from memsim.speed.request import fitted_request
from memsim.speed.timeline import request_timeline
from tests.random_scenarios import random_scenario

ROUNDING = 1 + 1e-9


@pytest.fixture(scope="module")
def answers():
    estimates = ((seed, estimate(random_scenario(seed))) for seed in range(5000, 6200))
    return [(seed, each.scenario, each.placement, each.speed) for seed, each in estimates if each.speed]


def test_more_bandwidth_is_never_slower(answers):
    for seed, scenario, placement, speed in answers:
        machine = scenario.machine
        gpus = tuple(replace(gpu, bandwidth_gb_s=1.5 * gpu.bandwidth_gb_s) for gpu in machine.gpus)
        for change in ({"gpus": gpus}, {"ram_channels": 2 * machine.ram_channels}, {"ssd": 2 * machine.ssd_gb_s}):
            faster = predict_speed(scenario.with_machine(**change), placement)
            assert faster.total_tok_s * ROUNDING >= speed.total_tok_s, seed
            assert faster.decode_tok_s * ROUNDING >= speed.decode_tok_s, seed
            assert faster.prefill_tok_s * ROUNDING >= speed.prefill_tok_s, seed


def test_more_used_context_is_never_faster(answers):
    for seed, scenario, placement, speed in answers:
        longer = predict_speed(scenario.with_workload(cached_tokens=scenario.workload.cached_tokens + 3000), placement)
        assert longer.prefill_tok_s <= speed.prefill_tok_s * ROUNDING, seed
        # With less room in the cache fewer requests run, and each of those may well be faster.
        if longer.most_running >= min(speed.most_running, scenario.workload.concurrency):
            assert longer.decode_tok_s <= speed.decode_tok_s * ROUNDING, seed
            assert longer.total_tok_s <= speed.total_tok_s * ROUNDING, seed


def test_unused_context_changes_nothing_while_placement_stays(answers):
    compared = 0
    for seed, scenario, _, _ in answers:
        option = {"ollama": "num_ctx", "llama-server": "ctx_size", "vllm": "max_model_len"}[scenario.engine.name]
        short = scenario.with_workload(cached_tokens=0, prompt_tokens=20, output_tokens=20, concurrency=1)
        small, large = (estimate(short.with_engine(**{option: tokens})) for tokens in (2048, 4096))
        layouts = [(each.placement.layout.layers, each.placement.verdict) for each in (small, large)]
        spills = [
            each.placement.layout.ssd.weights + sum(each.placement.layout.borrowed_ram) for each in (small, large)
        ]
        if small.speed and layouts[0] == layouts[1] and spills[0] == spills[1]:
            compared += 1
            assert small.speed.decode_tok_s == large.speed.decode_tok_s, seed
            assert small.speed.ttft_ms == large.speed.ttft_ms, seed
    assert compared > 200


def test_no_figure_beats_the_hardware(answers):
    for seed, scenario, placement, speed in answers:
        machine, weights = scenario.machine, scenario.weights
        every_token_reads = sum(
            stored.bytes
            for layer in weights.layers
            for stored in layer.tensors
            if stored.tensor.role in (Role.ATTENTION, Role.FEED_FORWARD)
        )
        fastest_gb_s = max([machine.ram_gb_s, *(gpu.bandwidth_gb_s for gpu in machine.gpus)])
        assert speed.decode_tok_s * every_token_reads <= placement.layout.tensor_parallel * fastest_gb_s * 1e9, seed
        peaks = [boost(gpu) * max(gpu.fp8_tflops, gpu.fp16_tflops * generation(gpu).matrix) for gpu in machine.gpus]
        flops_a_token = 2 * sum(layer.active_params for layer in scenario.model.layers)
        assert speed.prefill_tok_s * flops_a_token <= (sum(peaks) + 0.2 * machine.cpu_cores) * 1e12, seed


def test_the_figures_agree_by_littles_law(answers):
    for seed, scenario, placement, speed in answers:
        workload = scenario.workload
        output = fitted_request(workload, placement.limits).output
        requests_s = speed.total_tok_s / output
        latency_s = (speed.ttft_ms + (output - 1) * speed.tpot_ms) / 1000
        assert speed.running + speed.waiting == pytest.approx(requests_s * latency_s), seed
        assert speed.running <= speed.most_running * ROUNDING, seed
        if workload.requests is None:
            assert requests_s * (latency_s + workload.think_s) == pytest.approx(workload.concurrency), seed
        else:
            assert requests_s * latency_s <= workload.concurrency * ROUNDING, seed


def test_ranges_hold_their_figures_and_shares_add_up(answers):
    for seed, _, _, speed in answers:
        assert all(low < getattr(speed, name) < high for name, (low, high) in speed.ranges.items()), seed
        assert sum(speed.time_shares.values()) == pytest.approx(1), seed
        assert speed.ttft_p95_ms >= speed.ttft_ms, seed


def test_each_request_on_a_timeline_moves_forward(answers):
    for seed, scenario, placement, _ in answers[:150]:
        spans = request_timeline(scenario, placement)
        assert spans, seed
        assert all(0 <= span.sent <= span.started < span.first_token <= span.finished for span in spans), seed
