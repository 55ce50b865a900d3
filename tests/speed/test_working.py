import pytest

from memsim.estimate import estimate
from tests.random_scenarios import random_scenario
from tests.speed.test_behaviour import answer


def test_the_terms_add_up_to_each_figure():
    for seed in range(300):
        result = estimate(random_scenario(seed))
        if not (speed := result.speed):
            assert result.speed_working("ttft_ms").terms == ()
            continue
        totals = {name: getattr(speed, name) / 1000 for name in ("tpot_ms", "ttft_ms", "ttft_p95_ms")}
        totals |= {"decode_tok_s": 1 / speed.decode_tok_s, "limited_by": speed.tpot_ms / 1000, "load_s": speed.load_s}
        assert {name: result.speed_working(name).total for name in totals} == pytest.approx(totals), seed
        for figure in (*speed.ranges, "limited_by"):
            assert all(term.arithmetic and term.meaning for term in result.speed_working(figure).terms), seed


def test_a_lone_request_needs_no_term_for_others():
    alone = answer(prompt_tokens=2000, output_tokens=100)
    names = {figure: [term.name for term in alone.speed_working(figure).terms] for figure in alone.speed.ranges}
    assert names["decode_tok_s"][:2] == ["Weights in VRAM", "KV cache in VRAM"]
    assert names["ttft_ms"] == ["Arriving", "Reading the prompt"]
    assert not any(name.startswith("Other requests") for each in names.values() for name in each)
    assert 2000 / alone.speed_working("prefill_tok_s").total == pytest.approx(alone.speed.prefill_tok_s)
    assert 100 / alone.speed_working("total_tok_s").total == pytest.approx(alone.speed.total_tok_s)
