from itertools import pairwise

import pytest

from memsim.advice.curves import CLIENTS, CONTEXT, SLOTS, quarter_octaves
from memsim.advice.points import Regime
from memsim.estimate import estimate
from memsim.scenario import Scenario


def answer(engine, gpu="rtx-3060", **workload):
    scenario = {"model": "meta-llama/Llama-3.1-8B-Instruct", "machine": {"gpus": [gpu], "ram_gib": 64}}
    return estimate(Scenario.parse(scenario | {"engine": engine, "workload": workload}))


def curve(sweep, now):
    return sorted(sweep.trace(now), key=lambda point: point.x)


def serving(**workload):
    return answer({"name": "vllm", "max_model_len": 4096}, "rtx-4090", **workload)


@pytest.mark.parametrize(
    ("sweep", "engine"),
    [(CONTEXT, "ollama"), (CONTEXT, "llama-server"), (SLOTS, "ollama"), (SLOTS, "llama-server"), (CLIENTS, "vllm")],
)
def test_every_point_is_a_real_estimate_on_one_curve(sweep, engine):
    now = answer(engine, "h200")
    points = curve(sweep, now)
    assert list(sweep.trace(now))[:2] == [points[0], points[-1]]
    assert points[0].x <= sweep.read(now) <= points[-1].x
    for point in points:
        there = estimate(sweep.write(now.scenario, point.x))
        assert (sweep.read(there), there.speed) == (point.x, point.speed)
        assert sweep.held(there.scenario) == sweep.held(now.scenario)
        assert sweep.here(there).speed == point.speed


@pytest.mark.parametrize("engine", ["ollama", {"name": "llama-server", "parallel": 1}])
def test_context_is_free_until_it_pushes_layers_off_the_gpu(engine):
    points = curve(CONTEXT, answer(engine))
    assert (points[0].x, points[-1].x) == (2048, 131_072)
    assert len({point.speed.decode_tok_s for point in points if point.regime is None}) == 1
    assert points[-1].regime is Regime.OFFLOAD
    assert points[-1].filled.decode_tok_s < points[-1].speed.decode_tok_s < points[0].speed.decode_tok_s


def test_the_context_axis_runs_from_room_for_the_requests_to_the_models_limit_in_every_slot():
    points = curve(CONTEXT, answer({"name": "llama-server", "ctx_size": 8192, "parallel": 2}))
    assert (points[0].x, points[0].regime, points[-1].x) == (4096, None, 2 * 131_072)


def test_the_context_axis_reaches_back_to_a_context_that_cuts_the_requests():
    first = curve(CONTEXT, answer({"name": "llama-server", "ctx_size": 2048, "parallel": 2}))[0]
    assert (first.x, first.regime) == (2048, Regime.CUT)


def test_a_shared_cache_too_small_for_every_slot_is_named():
    first, *_, last = curve(CONTEXT, answer({"name": "llama-server", "ctx_size": 32_768}, "h200", concurrency=4))
    assert (first.regime, last.regime) == (Regime.CACHE_FULL, None)
    assert first.speed.most_running < last.speed.most_running == 4


def test_more_slots_slow_each_request_and_raise_the_total():
    one, *_, many = curve(SLOTS, answer({"name": "llama-server", "ctx_size": 32_768, "parallel": 2}, "rtx-4090"))
    assert many.speed.decode_tok_s < one.speed.decode_tok_s
    assert many.speed.total_tok_s > one.speed.total_tok_s


@pytest.mark.parametrize("think_s", [0, 120])
def test_the_clients_axis_runs_on_past_a_full_pool(think_s):
    points = curve(CLIENTS, serving(think_s=think_s))
    assert (points[0].regime, points[-1].regime) == (None, Regime.POOL_FULL)
    assert points[-1].speed.ttft_ms > 5 * points[0].speed.ttft_ms


def test_the_clients_axis_holds_the_most_that_a_workload_allows():
    assert curve(CLIENTS, serving(concurrency=100_000))[-1].x == 100_000


def test_what_wont_load_has_no_saturation_curve():
    assert curve(CLIENTS, answer("vllm", "gtx-1060-6gb")) == []


def test_the_context_curve_finds_the_quarter_octave_at_which_layers_leave_the_gpu():
    points = curve(CONTEXT, answer({"name": "llama-server", "parallel": 1}))
    fits, spills = next(pair for pair in pairwise(points) if pair[1].regime is Regime.OFFLOAD)
    assert quarter_octaves(fits.x, spills.x) == [fits.x, spills.x]
    assert len(points) < len(quarter_octaves(points[0].x, points[-1].x))


def test_a_context_that_is_padded_past_the_limit_still_has_a_curve():
    engine = {"ctx_size": "16M", "parallel": 3}
    now = estimate(Scenario.parse({"model": "llama3.2:1b", "machine": {"ram_gib": 1024}, "engine": engine}))
    assert max(point.x for point in CONTEXT.trace(now)) == CONTEXT.here(now).x == 16 * 2**20
