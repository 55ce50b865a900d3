import pickle

import pytest

from memsim.advice.conclusions import of_sizing
from memsim.advice.sizing import Targets, alternatives, size, why_none
from memsim.errors import InputError
from memsim.estimate import estimate
from memsim.units import ceil_div
from tests.advice.jobs import MANY_USERS, scenario

TARGETS = Targets(30, 1500)


def speed_with(deployment, replicas):
    return estimate(deployment.replica.scenario.with_workload(concurrency=ceil_div(200, replicas))).speed


def test_each_deployment_meets_the_targets_and_no_smaller_one_does():
    found = size(MANY_USERS, TARGETS)
    assert len(found) > 1
    assert [each.gpus for each in found] == sorted(each.gpus for each in found)
    for each in found:
        assert each.replica.scenario.workload.concurrency * each.replicas >= 200
        assert each.gpus == each.replicas * each.replica.estimate.placement.layout.tensor_parallel
        assert each.replica.speed.decode_tok_s >= 30
        assert each.replica.speed.ttft_ms <= 1500
        assert not any(TARGETS.met(speed_with(each, fewer)) for fewer in range(1, each.replicas))
    assert pickle.loads(pickle.dumps(found)) == found


def test_the_margin_holds_at_the_slow_end_of_the_range():
    best = size(MANY_USERS, Targets(30))[0]
    assert best.replicas_with_margin > best.replicas
    assert speed_with(best, best.replicas_with_margin).ranges["decode_tok_s"][0] >= 30
    assert speed_with(best, best.replicas_with_margin - 1).ranges["decode_tok_s"][0] < 30


def test_the_cost_is_the_hourly_bill_over_the_tokens_of_an_hour():
    best = size(MANY_USERS.with_workload(concurrency=1), TARGETS)[0]
    tokens_an_hour = best.replica.speed.total_tok_s * 3600
    assert best.cost_per_million(2.5) == pytest.approx(2.5 * best.gpus / tokens_an_hour * 1e6)


def test_alternatives_cover_formats_and_gpus_and_only_the_priced_gpu_has_a_cost():
    others = list(alternatives(MANY_USERS, TARGETS))
    assert {"FP8", "FP8 + FP8 cache"} <= {each.format for each in others}
    assert {"h200", "b200"} <= {each.gpu.id for each in others}
    for each in others:
        assert TARGETS.met(each.replica.estimate.speed)
        assert (each.cost_on(MANY_USERS.machine.gpus[0], 2) is None) == (each.gpu.id != "h100-sxm-80")


def test_the_conclusion_states_its_assumptions_and_what_would_change_it():
    found, paused = size(MANY_USERS, TARGETS), size(MANY_USERS.with_workload(think_s=30), TARGETS)
    headline, sentences = of_sizing(MANY_USERS, TARGETS, found, list(alternatives(MANY_USERS, TARGETS)))
    text = " ".join(sentences)
    assert headline.startswith(f"{found[0].gpus} × H100")
    parts = ("in BF16", "no pause", "In FP8", "loss of quality", f"pause 30 s to read, it takes {paused[0].gpus}, or ")
    assert [part for part in parts if part not in text] == []


def test_targets_out_of_reach_say_how_near_one_can_come():
    assert size(MANY_USERS, Targets(5000)) == []
    assert "even a lone user" in why_none(MANY_USERS)


def test_a_laptop_has_one_gpu():
    asked = scenario("qwen3:8b", ["rtx-3070-ti-laptop"], workload={"concurrency": 8}, ctx_size=4096)
    assert [each.width for each in size(asked, Targets(20))] == [1]


def test_llama_server_gets_a_slot_for_each_user():
    best = size(scenario("qwen3:8b", ["rtx-4090"], workload={"concurrency": 40}, ctx_size=8192), Targets(25, 3000))[0]
    limits = best.replica.estimate.placement.limits
    assert (limits.slots, limits.request_tokens) == (ceil_div(40, best.replicas), 8192)


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        (MANY_USERS.with_machine(gpus=[]), "type of GPU"),
        (MANY_USERS.with_workload(prompt_tokens=2**20), "model's limit"),
    ],
)
def test_a_question_without_an_answer_is_refused(asked, message):
    with pytest.raises(InputError, match=message):
        size(asked, TARGETS)
