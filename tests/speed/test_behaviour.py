"""What a user should see happen."""

from itertools import pairwise

import pytest

from memsim.estimate import estimate
from memsim.scenario import Scenario
from memsim.speed.timeline import request_timeline

LLAMA_8B = "meta-llama/Llama-3.1-8B-Instruct"
LLAMA_70B = "meta-llama/Llama-3.3-70B-Instruct"


def answer(model=LLAMA_8B, quant="Q4_K_M", gpus=("rtx-4090",), machine=None, engine=None, **workload):
    machine = {"gpus": gpus, "ram_gib": 128, **(machine or {})}
    engine = {"ctx_size": 16384, "parallel": 1} | (engine or {}) if "name" not in (engine or {}) else engine
    scenario = {"model": model, "quant": quant, "machine": machine, "engine": engine, "workload": workload}
    return estimate(Scenario.parse(scenario))


def serving(gpus=("h100-sxm-80",) * 2, **workload):
    return answer(LLAMA_70B, "FP8", gpus, engine={"name": "vllm", "max_model_len": 16384}, **workload).speed


def test_a_mixture_of_experts_decodes_much_faster_than_a_dense_model_of_its_size():
    mixtral = answer("mistralai/Mixtral-8x22B-v0.1", gpus=["h200"])
    dense = answer("mistralai/Devstral-2-123B-Instruct-2512", gpus=["h200"])
    assert mixtral.scenario.weights.bytes > dense.scenario.weights.bytes
    assert mixtral.speed.decode_tok_s > 2 * dense.speed.decode_tok_s


def test_two_slots_run_each_request_slower_and_finish_sooner():
    one, two = (answer(engine={"parallel": slots}, concurrency=2, requests=2) for slots in (1, 2))
    assert two.speed.decode_tok_s < one.speed.decode_tok_s
    assert two.speed.total_tok_s > one.speed.total_tok_s
    in_turn, side_by_side = (request_timeline(each.scenario, each.placement) for each in (one, two))
    assert in_turn[1].started == in_turn[0].finished
    assert [span.started for span in side_by_side] == [0, 0]
    assert in_turn[0].finished < side_by_side[0].finished <= side_by_side[1].finished < in_turn[1].finished
    assert 2 * 512 / side_by_side[1].finished == pytest.approx(two.speed.total_tok_s, rel=0.05)


def test_the_slowest_memory_in_use_is_named():
    small = {"ram_gib": 16, "ssd": "sata"}
    limits = [answer(), answer(LLAMA_70B), answer(LLAMA_70B, machine=small)]
    assert [each.speed.limited_by for each in limits] == ["GPU memory speed", "RAM speed", "SSD speed"]


def test_a_dense_model_falls_off_a_cliff_and_experts_slow_gradually():
    def slowdown(model):
        roomy = answer(model, "Q8_0", gpus=[], engine={"cache_ram": 0})
        ram = roomy.placement.layout.ram
        tight = {"ram_gib": (ram.used - ram.weights * 0.2) / 2**30}
        spilt = answer(model, "Q8_0", gpus=[], machine=tight, engine={"cache_ram": 0})
        assert spilt.placement.verdict == "SSD SPILL"
        return spilt.speed.tpot_ms - roomy.speed.tpot_ms, 1000 * ram.weights / 7e9

    added_ms, whole_file_ms = slowdown("Qwen/Qwen3-32B")
    assert added_ms > whole_file_ms
    added_ms, whole_file_ms = slowdown("Qwen/Qwen3-30B-A3B")
    assert 0 < added_ms < whole_file_ms / 4


def test_a_slower_drive_loads_slower():
    assert answer(LLAMA_70B, machine={"ssd": "sata"}).speed.load_s > 5 * answer(LLAMA_70B).speed.load_s


def test_prompts_with_host_weights_depend_on_pcie():
    wide, narrow = (answer(LLAMA_70B, gpus=[{"id": "rtx-3090", "pcie_lanes": lanes}]).speed for lanes in (16, 4))
    assert narrow.prefill_tok_s < wide.prefill_tok_s / 1.5
    assert narrow.decode_tok_s == wide.decode_tok_s


def test_throughput_bends_before_the_pool_is_full_and_the_wait_climbs_after():
    full = serving().most_running
    alone, half, at_full, beyond = (serving(concurrency=count) for count in (1, full // 2, full, 2 * full))
    assert half.total_tok_s < at_full.total_tok_s < 1.6 * half.total_tok_s < full * alone.total_tok_s
    assert beyond.total_tok_s == pytest.approx(at_full.total_tok_s, rel=0.05)
    assert beyond.ttft_ms > 10 * at_full.ttft_ms


def test_users_who_pause_are_not_all_in_flight():
    busy, pausing = (serving(concurrency=200, think_s=seconds) for seconds in (0, 120))
    assert pausing.running < 30 < busy.running
    assert pausing.decode_tok_s > 1.5 * busy.decode_tok_s


def test_a_shared_prefix_is_computed_and_stored_once():
    private, shared = (serving(prompt_tokens=8000, shared_tokens=tokens, concurrency=8) for tokens in (0, 7000))
    assert shared.ttft_ms < private.ttft_ms / 3
    assert shared.most_running > 3 * private.most_running


def test_a_request_too_long_for_its_slot_is_cut_and_says_so():
    cut = answer(engine={"ctx_size": 4096}, prompt_tokens=50_000)
    assert any("cut to 4K" in note for note in cut.notes)
    assert cut.speed == answer(engine={"ctx_size": 4096}, prompt_tokens=4096 - 512).speed


def test_ranges_widen_where_the_evidence_is_thin():
    def width(gpu):
        low, high = answer(gpus=[gpu]).speed.ranges["decode_tok_s"]
        return high / low

    assert width("arc-b580") > width("rtx-4090")


@pytest.mark.parametrize(
    ("prompt", "output", "think_s"), [(4096, 128, 30), (4096, 512, 1), (4096, 128, 0), (500, 2, 0)]
)
def test_more_clients_never_shorten_the_wait_or_collapse_the_throughput(prompt, output, think_s):
    lengths = {"prompt_tokens": prompt, "output_tokens": output, "think_s": think_s}
    speeds = [serving(concurrency=count, **lengths) for count in range(1, 400, 7)]
    for fewer, more in pairwise(speeds):
        assert more.total_tok_s > 0.95 * fewer.total_tok_s
        assert 0.98 * fewer.ttft_ms < more.ttft_ms


def test_a_long_run_reaches_the_steady_state():
    endless, long = (serving(prompt_tokens=2048, concurrency=32, requests=count) for count in (None, 100_000))
    assert (long.ttft_ms, long.total_tok_s) == pytest.approx((endless.ttft_ms, endless.total_tok_s), rel=0.02)


def test_chats_that_outgrow_the_cache_are_read_again():
    def chatting(users):
        engine = {"name": "vllm", "max_model_len": "32K"}
        lengths = {"cached_tokens": 30_000, "prompt_tokens": 256, "think_s": 3000}
        return answer(LLAMA_70B, "FP8", ["h100-sxm-80"] * 2, engine=engine, concurrency=users, **lengths)

    few, many = chatting(4), chatting(200)
    assert many.speed.ttft_ms > 10 * few.speed.ttft_ms
    assert [any("again" in note for note in each.notes) for each in (few, many)] == [False, True]


@pytest.mark.parametrize(("clients", "slots"), [(8, 4), (64, 4), (200, 64)])
def test_a_timeline_of_any_crowd_lasts_as_the_figures_say(clients, slots):
    crowd = answer(engine={"parallel": slots, "ctx_size": 512 * slots}, prompt_tokens=256, output_tokens=200,
                   concurrency=clients, requests=2 * clients)  # fmt: skip
    lasts = max(span.finished for span in request_timeline(crowd.scenario, crowd.placement))
    assert 2 * clients * 200 / lasts == pytest.approx(crowd.speed.total_tok_s, rel=0.1)


def test_a_prompt_cache_in_ram_keeps_chats_and_the_timeline_agrees():
    def chatting(version):
        engine = {"name": "ollama", "version": version, "num_ctx": "8K"}
        return answer(engine=engine, cached_tokens=6000, prompt_tokens=100, concurrency=4)

    without, cached = chatting("0.24"), chatting("0.30")
    assert [any("again" in note for note in each.notes) for each in (without, cached)] == [True, False]
    slow, quick = (request_timeline(each.scenario, each.placement)[0].first_token for each in (without, cached))
    assert slow > 10 * quick
