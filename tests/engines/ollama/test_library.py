from dataclasses import replace

import pytest

from memsim.models.catalogue import find_model, quant_named_by
from memsim.models.ollama_library import weigh_for_ollama
from memsim.models.quants import weigh
from memsim.units import GB, GIB


# From auditomatic/ollama-models-registry and josh/ollama-models-nix.
@pytest.mark.parametrize(
    ("tag", "published_gb", "tolerance"),
    [
        ("gpt-oss:20b", 13.780, 0.002),
        ("gpt-oss:120b", 65.290, 0.002),
        ("qwen3:8b", 5.225, 0.002),
        ("qwen3:14b", 9.276, 0.002),
        ("qwen3:32b", 20.201, 0.002),
        ("qwen3:4b-instruct-2507-q4_K_M", 2.5, 0.02),
        ("gemma4:e2b-it-q4_K_M", 7.2, 0.015),
        ("gemma4:e4b-it-q4_K_M", 9.6, 0.01),
        ("gemma4:e2b-it-q8_0", 8.1, 0.01),
        ("llama2:70b-text-q2_K", 29, 0.001),
    ],
)
def test_a_tag_weighs_what_ollama_publishes(tag, published_gb, tolerance):
    weights = weigh_for_ollama(find_model(tag), quant_named_by(tag), None)
    assert (weights.bytes + weights.vision_bytes) / GB == pytest.approx(published_gb, rel=tolerance)


def test_a_given_size_or_a_model_without_a_tag_is_left_alone():
    model = find_model("gpt-oss-20b")
    assert weigh_for_ollama(model, "MXFP4", 10).bytes == pytest.approx(10 * GIB)
    assert weigh_for_ollama(replace(model, downloads=()), "MXFP4", None).bytes == weigh(model, "MXFP4", True).bytes


@pytest.mark.parametrize("version", ["0.24", "0.30"])
def test_the_larger_file_is_placed_and_mentioned(ollama, version):
    placement = ollama("gpt-oss-20b", version=version)
    assert sum(each.weights for each in placement.layout.devices().values()) / GB == pytest.approx(13.78, abs=0.02)
    assert any("own file has 12.8 GiB" in note for note in placement.notes)
