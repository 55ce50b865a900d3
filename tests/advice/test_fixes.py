import pickle
import re

import pytest

from memsim.advice.context import longest_contexts, with_context
from memsim.advice.fixes import Cost, advise, explain_split, next_search
from memsim.advice.outcome import on_gpu, throughput
from memsim.advice.quality import bits
from memsim.engines import place
from memsim.engines.placement import Verdict
from memsim.estimate import estimate
from memsim.units import KIB, format_bytes, format_tokens
from tests.advice.jobs import SPLIT, TWO_CHATS, scenario
from tests.random_scenarios import random_scenario

BIG = "meta-llama/Llama-3.3-70B-Instruct"


def titled(fixes, words):
    return next(fix for fix in fixes if words.lower() in fix.title.lower())


def check_title(before, fix):
    """What the title names has happened, and what it doesn't name has not."""
    after, title = fix.estimate, fix.title.lower()
    old, new = before.scenario, after.scenario
    assert (new.model, new.workload) == (old.model, old.workload)
    assert (new.quant != old.quant) == (f"use {new.quant.lower()}" in title)
    assert (new.engine.name != old.engine.name) == (f"switch to {new.engine.name}" in title)
    assert (new.machine != old.machine) == (fix.cost is Cost.HARDWARE)
    assert (new.machine.ram_gib != old.machine.ram_gib) == (f"move to {new.machine.ram_gib:g} gib of" in title)
    if new.machine.gpus != old.machine.gpus:
        assert new.machine.gpus[-1].name.lower() in title
    if added := re.search(r"add (\d+) more", title):
        assert len(new.machine.gpus) == len(old.machine.gpus) + int(added[1])

    tokens = after.placement.limits.request_tokens
    if said := re.search(r"(?:context|num_ctx) to ([\d,]*\d[km]?)", title):
        assert said[1] == format_tokens(tokens).lower()
    if tokens < before.placement.limits.request_tokens:
        assert said
        assert fix.cost is not Cost.FREE
    if slots := re.search(r"(?:serve|num_parallel to) (\d+)", title):
        assert after.placement.limits.slots == int(slots[1])
    if cache := re.search(r"(?:cache as|kv_cache_type to) (\w+)", title):
        assert cache[1] in after.placement.settings.values()

    coarser_cache = after.placement.kernels.key_bytes < min(2, before.placement.kernels.key_bytes)
    if coarser_cache or bits(new.quant) < bits(old.quant):
        assert fix.cost in (Cost.QUALITY, Cost.HARDWARE)
        assert "loss of quality" in fix.effect


@pytest.mark.parametrize("seed", range(120))
def test_every_fix_loads_and_does_what_its_title_says(seed):
    before = estimate(random_scenario(seed))
    fixes = advise(before.scenario)
    assert fixes or before.placement.loads
    assert len({fix.title for fix in fixes}) == len(fixes) <= 6
    for fix in fixes:
        after = fix.estimate
        assert after.placement.loads
        assert (after.placement.verdict, after.speed) == (fix.outcome.verdict, fix.outcome.speed)
        check_title(before, fix)
        if after.placement.limits.request_tokens <= before.placement.limits.request_tokens:
            assert throughput(after) >= 0.99 * throughput(before)


def test_ollamas_split_is_explained_in_bytes_and_its_settings_are_named():
    now, fixes = estimate(SPLIT), advise(SPLIT)
    explanation = explain_split(now)
    assert now.placement.processor in explanation
    assert "num_ctx 32K × OLLAMA_NUM_PARALLEL 2 takes 10 GiB" in explanation
    assert f"{format_bytes(now.placement.layout.ram.weights)} of weights" in explanation
    assert fixes[0].title.startswith("Set num_ctx to")
    assert fixes[0].estimate.placement.processor == "100% GPU"
    assert explain_split(fixes[0].estimate) is None
    assert titled(fixes, "OLLAMA_NUM_PARALLEL to 1").how == ""  # The title has said it.


def test_llama_server_is_offered_when_it_is_faster_than_ollama():
    asked = scenario("openai/gpt-oss-120b", ["rtx-4070"], 128, name="ollama", version="0.24", num_ctx=16384)
    fix = titled(advise(asked), "switch to llama-server")
    assert fix.cost is Cost.FREE
    assert fix.outcome.context_tokens == 16384
    assert throughput(fix.estimate) > throughput(estimate(asked))


def test_a_switch_that_gains_less_than_the_error_is_not_offered():
    asked = scenario("meta-llama/Llama-3.1-8B-Instruct", ["rtx-3060"], 32, name="ollama", num_ctx=131072)
    assert {fix.scenario.engine.name for fix in advise(asked)} == {"ollama"}


def test_two_bits_are_offered_only_where_nothing_milder_fits():
    asked = scenario(BIG, ["rtx-4090"], name="ollama", num_ctx=8192)
    crude, *purchases = fixes = advise(asked)
    assert (bits(crude.scenario.quant), crude.outcome.verdict) == (2, Verdict.ALL_ON_GPU)
    assert [fix.title.split()[0] for fix in purchases] == ["Add", "Move"]
    assert next_search(estimate(asked), longest_contexts(asked), bool(fixes)) == "shortlist"
    assert min(bits(fix.scenario.quant) for fix in advise(SPLIT)) > 2


def test_a_tight_pool_gets_a_smaller_cache_and_says_what_that_holds():
    asked = scenario(BIG, ["h100-sxm-80"] * 2, quant="FP8", name="vllm", max_model_len=65536)
    fix = titled(advise(asked), "cache as fp8")
    before, after = (int(each.placement.kv_pool.max_concurrency) for each in (estimate(asked), fix.estimate))
    assert f"room for {before} → {after} full-length requests" in fix.effect


def test_vllm_can_keep_its_context_and_the_worse_loss_is_named():
    asked = scenario("meta-llama/Llama-3.1-8B-Instruct", ["rtx-4090"], name="vllm")
    fix = titled(advise(asked), "use FP8 and store")
    assert fix.outcome.context_tokens == asked.model.context_length
    assert fix.effect.endswith("a slight loss of quality")


def test_a_refused_split_does_not_hide_a_smaller_quant():
    fixes = advise(scenario("Qwen/Qwen3-32B", ["rtx-3090"] * 3, name="vllm"))
    assert fixes[0].cost is Cost.QUALITY


def test_wont_load_offers_the_mildest_change_of_each_kind():
    asked = scenario("qwen3:32b", ["rtx-4090"], ctx_size=40960, n_gpu_layers=99)
    fixes = advise(asked)
    assert {fix.cost for fix in fixes} == set(Cost)
    assert fixes[0].outcome.verdict is Verdict.ALL_ON_GPU
    assert titled(fixes, "shorten").outcome.context_tokens > longest_contexts(asked).loads * 2 / 3


def test_mmap_is_offered_for_weights_that_outgrow_ram():
    fixes = advise(scenario(BIG, [], 32, ctx_size=4096, mmap=False))
    assert titled(fixes, "--mmap to on").outcome.verdict is Verdict.SSD_SPILL
    assert titled(fixes, "GiB of RAM").scenario.machine.ram_gib == 48


def test_idle_gpus_are_used_before_more_are_bought():
    asked = scenario("Qwen/Qwen3-32B", ["rtx-4090"] * 4, name="vllm", tensor_parallel_size=1, max_model_len=8192)
    (fix,) = advise(asked)
    assert (fix.cost, fix.estimate.placement.layout.tensor_parallel) == (Cost.FREE, 4)


def test_a_queue_gets_more_slots_and_a_cut_request_a_longer_context():
    workload = {"concurrency": 4, "prompt_tokens": 6000}
    fixes = advise(scenario("qwen3:8b", ["rtx-4090"], workload=workload, name="ollama", num_ctx=4096))
    assert fixes[0].outcome.context_tokens >= 6512
    assert "no longer cut" in fixes[0].effect
    assert titled(fixes, "OLLAMA_NUM_PARALLEL to 4").effect.startswith("no queue")


def test_a_model_that_fits_needs_no_fix():
    assert advise(scenario("qwen3:8b", ["rtx-4090"], ctx_size=8192)) == []


def test_fixes_can_cross_to_another_process():
    fixes = advise(TWO_CHATS)
    assert fixes[0].cost is Cost.FREE
    assert pickle.loads(pickle.dumps(fixes)) == fixes


@pytest.mark.parametrize(
    "asked",
    [
        SPLIT,
        scenario("qwen3:32b", ["rtx-4090"], parallel=2, n_gpu_layers="all"),
        scenario("meta-llama/Llama-3.1-8B-Instruct", ["rtx-4090"], name="vllm"),
    ],
)
def test_the_longest_context_fits_and_one_step_more_does_not(asked):
    longest = longest_contexts(asked)
    there = place(with_context(asked, longest.on_gpu))
    assert on_gpu(there)
    assert there.limits.request_tokens == longest.on_gpu <= longest.loads
    assert not on_gpu(place(with_context(asked, longest.on_gpu + KIB)))
    assert place(with_context(asked, longest.loads)).loads
