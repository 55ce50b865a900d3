import json

import pytest

from memsim.errors import InputError
from memsim.scenario import Scenario
from memsim.sources.benchmarks import calibrate

OLLAMA = """\
$ ollama run --verbose llama3.1:8b
>>> Why is the sky blue?
Mostly because of scattering.

total duration:       4.6s
load duration:        21.5ms
prompt eval count:    {prompt} token(s)
prompt eval duration: 250ms
prompt eval rate:     3200.00 tokens/s
eval count:           {reply} token(s)
eval duration:        4.2s
eval rate:            95.00 tokens/s
"""
VLLM = """\
============ Serving Benchmark Result ============
Successful requests:                     320
Failed requests:                         0
Maximum request concurrency:             32
Benchmark duration (s):                  36.41
Total input tokens:                      327680
Total generated tokens:                  81920
Output token throughput (tok/s):         2250.00
Peak output token throughput (tok/s):    3100.00
---------------Time to First Token----------------
Mean TTFT (ms):                          330.00
-----Time per Output Token (excl. 1st token)------
Mean TPOT (ms):                          12.90
==================================================
"""
SAVED = {
    "model_id": "meta-llama/Llama-3.1-8B-Instruct",
    "request_rate": "inf",
    "max_concurrency": 32,
    "completed": 320,
    "total_input_tokens": 327680,
    "total_output_tokens": 81920,
    "output_throughput": 2250.0,
    "mean_ttft_ms": 330.0,
    "mean_tpot_ms": 12.9,
}


def base(gpu, engine, model="meta-llama/Llama-3.1-8B-Instruct"):
    return Scenario.parse({"model": model, "machine": {"gpus": [gpu]}, "engine": engine})


def test_ollama_names_its_model_and_the_scenario_keeps_its_own():
    scenario = base("rtx-3090", "vllm", "Qwen/Qwen3-8B")
    calibrated = calibrate(OLLAMA.format(prompt=800, reply=400), scenario)
    assert [each.part for each in calibrated.reading.comparison] == [
        "Llama 3.1 8B Q4_K_M, prompt",
        "Llama 3.1 8B Q4_K_M, reply 1",
    ]
    assert calibrated.corrected == pytest.approx((3200, 95), rel=0.02)
    assert calibrated.reading.scenario.with_machine(calibration=None) == scenario


def test_a_short_or_cached_prompt_says_nothing_of_prompts():
    chat = OLLAMA.format(prompt=16, reply=400) + OLLAMA.format(prompt=900, reply=400)
    reading = calibrate(chat, base("rtx-3090", "ollama")).reading
    assert [each.logged for each in reading.comparison] == [95, 95]
    assert reading.scenario.machine.calibration[0].prompts == pytest.approx(1, abs=0.01)
    with pytest.raises(InputError, match="too short"):
        calibrate(OLLAMA.format(prompt=16, reply=3), base("rtx-3090", "ollama"))


def test_vllm_printed_and_saved_results_agree():
    printed, saved = (calibrate(text, base("h100-sxm-80", "vllm")) for text in (VLLM, json.dumps(SAVED)))
    assert printed.reading.scenario == saved.reading.scenario
    assert (printed.reading.names_model, saved.reading.names_model) == (False, True)
    assert printed.corrected == pytest.approx((12.9, 330, 2250), rel=0.1)


def test_at_a_fixed_rate_the_throughput_is_not_the_servers():
    paced = SAVED | {"request_rate": 4.0, "output_throughput": 1024.0, "mean_ttft_ms": 60.0, "mean_tpot_ms": 9.0}
    calibrated = calibrate(json.dumps(paced), base("h100-sxm-80", "vllm"))
    assert [each.unit for each in calibrated.reading.comparison] == ["ms", "ms"]
    assert calibrated.corrected == pytest.approx((9, 60), rel=0.05)


def test_vllm_needs_its_settings_and_a_whole_result():
    with pytest.raises(InputError, match="choose vLLM"):
        calibrate(VLLM, base("h100-sxm-80", "ollama"))
    with pytest.raises(InputError, match="mean_tpot_ms is missing"):
        calibrate(VLLM[: VLLM.index("Mean TPOT")], base("h100-sxm-80", "vllm"))
