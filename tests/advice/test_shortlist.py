import pickle

import pytest

from memsim.advice.conclusions import of_shortlist
from memsim.advice.context import with_context
from memsim.advice.outcome import on_gpu
from memsim.advice.shortlist import shortlist
from memsim.engines import place
from memsim.engines.placement import Verdict
from memsim.estimate import estimate
from memsim.models.catalogue import find_model, list_models
from memsim.models.quants import default_quant
from tests.advice.jobs import MAC, scenario


@pytest.fixture(scope="module")
def rows():
    return list(shortlist(MAC, 15))


def test_each_model_has_one_row_and_the_biggest_comes_first(rows):
    models = [row.scenario.model for row in rows]
    assert len(set(models)) == len(models) > 20
    assert [model.params for model in models] == sorted((model.params for model in models), reverse=True)


def test_each_row_is_a_scenario_that_meets_the_question(rows):
    for row in rows:
        assert row.estimate.speed.decode_tok_s == row.decode_tok_s >= 15
        assert row.filled_tok_s <= row.decode_tok_s
        assert (row.context_tokens, row.verdict, row.scenario.machine) == (32768, Verdict.ALL_ON_GPU, MAC.machine)
        assert on_gpu(place(with_context(row.scenario, row.longest_context)))
        assert bool(row.quality_warning) == ("Q3" in row.scenario.quant)
    assert pickle.loads(pickle.dumps(rows[0])) == rows[0]


def test_no_model_that_would_do_in_its_usual_quant_is_missing(rows):
    listed = {row.scenario.model.id for row in rows}
    for entry in list_models():
        if entry.id not in listed and entry.context_length >= 32768 and entry.params < 200e9:
            model = find_model(entry.id)
            answer = estimate(MAC.model_copy(update={"model": model, "quant": default_quant(model, gguf=True)}))
            assert not on_gpu(answer.placement) or answer.speed.decode_tok_s < 15


def test_the_speed_can_be_asked_of_a_full_context(rows):
    lasting = list(shortlist(MAC, 15, when_full=True))
    assert min(row.filled_tok_s for row in rows) < 15 <= min(row.filled_tok_s for row in lasting)


def test_a_finer_quant_never_spends_the_margin_of_speed(rows):
    finer = [row for row in rows if row.scenario.quant in ("Q8_0", "Q6_K", "Q5_K_M")]
    assert min(row.speed.ranges["decode_tok_s"][0] for row in finer) >= 15


def test_a_crude_biggest_is_followed_by_the_biggest_sound_one(rows):
    crude, sound = (next(row for row in rows if bool(row.quality_warning) is wanted) for wanted in (True, False))
    headline, sentences = of_shortlist([crude, sound])
    assert crude.scenario.model.name in headline
    assert "loss of quality" in sentences[1]
    assert sound.scenario.model.name in sentences[2]


def test_a_quant_can_be_fixed():
    assert {row.scenario.quant for row in shortlist(MAC, 60, "Q4_0")} == {"Q4_0"}


@pytest.mark.parametrize("engine", ["ollama", "vllm"])
def test_an_automatic_context_follows_the_workload(engine):
    asked = scenario("qwen3:8b", ["rtx-4090"], workload={"prompt_tokens": 9000}, name=engine)
    first = next(shortlist(asked, 20))
    assert (first.context_tokens, first.scenario.engine.name) == (10240, engine)
