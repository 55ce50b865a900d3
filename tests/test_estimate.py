"""What holds for any valid scenario."""

import json
import math

import pytest

from memsim.engines.placement import Verdict
from memsim.estimate import estimate
from memsim.scenario import Scenario
from tests.random_scenarios import random_scenario

SEEDS = range(2000)


@pytest.fixture(scope="module")
def estimates():
    return {seed: estimate(random_scenario(seed)) for seed in SEEDS}


def figures_in(data):
    if isinstance(data, dict | list):
        for value in data.values() if isinstance(data, dict) else data:
            yield from figures_in(value)
    elif isinstance(data, int | float):
        yield data


def test_the_seeds_reach_every_verdict(estimates):
    assert {answer.placement.verdict for answer in estimates.values()} == set(Verdict)


def test_every_figure_is_finite_and_not_negative(estimates):
    for seed, answer in estimates.items():
        figures = figures_in(json.loads(json.dumps(answer.to_json())))
        assert all(math.isfinite(figure) and figure >= 0 for figure in figures), seed


def test_every_byte_of_the_model_is_somewhere(estimates):
    for seed, answer in estimates.items():
        weights, layout = answer.scenario.weights, answer.placement.layout
        placed = sum(device.weights for device in layout.devices().values())
        assert placed >= weights.bytes, seed
        if answer.scenario.gguf and layout.tensor_parallel == 1:
            assert placed <= 1.001 * (weights.bytes + weights.tied_bytes + weights.vision_bytes), seed


def test_nothing_that_loads_exceeds_a_device(estimates):
    for seed, answer in estimates.items():
        layout = answer.placement.layout
        assert all(device.experts <= device.weights for device in layout.devices().values()), seed
        if answer.placement.loads:
            assert all(device.used <= device.capacity for device in (*layout.gpus, layout.ram)), seed


def test_a_unified_pool_is_counted_once(estimates):
    for seed, answer in estimates.items():
        machine, layout = answer.scenario.machine, answer.placement.layout
        if machine.unified and answer.placement.loads:
            assert layout.gpus[0].used + layout.ram.used <= machine.ram_gib * 2**30, seed


def test_speed_and_spill_agree_with_the_verdict(estimates):
    for seed, answer in estimates.items():
        placement = answer.placement
        assert (answer.speed is not None) == placement.loads, seed
        if placement.verdict is Verdict.SSD_SPILL:
            assert placement.layout.ssd.weights > 0, seed
        elif placement.loads:  # A token reads one row of the input embedding, so that may stay on disk at no cost.
            assert placement.layout.ssd.weights <= answer.scenario.weights.inputs.bytes, seed


def test_a_saved_scenario_gives_the_same_estimate(estimates):
    for seed in SEEDS[:200]:
        saved = json.dumps(estimates[seed].scenario.to_json())
        assert estimate(Scenario.parse(json.loads(saved))) == estimates[seed], seed
