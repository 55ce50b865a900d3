import pytest

from memsim.errors import InputError
from memsim.models.catalogue import find_model, list_models
from memsim.models.model import Role
from memsim.models.quants import (
    CACHE_BYTES,
    GGUF_QUANTS,
    VLLM_QUANTS,
    default_quant,
    find_quant,
    nearest_quant,
    quants_for,
    weigh,
)
from memsim.units import GB, GIB, MIB


def types_of(name, quant, tensor):
    layers = weigh(find_model(name), quant, True).layers
    return [stored.type for layer in layers for stored in layer.tensors if stored.tensor.name == f"{tensor}.weight"]


def test_llama_70b_is_42_5_gb():
    assert round(weigh(find_model("Llama 3.3 70B"), "Q4_K_M", True).bytes / GB, 1) == 42.5


# From `llama-quantize --dry-run`, release b9222.
@pytest.mark.parametrize(
    ("name", "quant", "size"),
    [
        ("Llama-3.2-3B-Instruct", "F16", 6_425_850_112),
        ("Llama-3.2-3B-Instruct", "Q8_0", 3_414_061_312),
        ("Llama-3.2-3B-Instruct", "Q6_K", 2_636_015_872),
        ("Llama-3.2-3B-Instruct", "Q5_K_M", 2_314_316_032),
        ("Llama-3.2-3B-Instruct", "Q4_K_M", 2_011_539_712),
        ("Llama-3.2-3B-Instruct", "Q4_0", 1_909_352_704),
        ("Llama-3.2-3B-Instruct", "IQ4_XS", 1_833_068_800),
        ("Llama-3.2-3B-Instruct", "Q3_K_M", 1_679_321_344),
        ("Llama-3.2-3B-Instruct", "Q2_K", 1_356_097_792),
        ("Llama-3.3-70B-Instruct", "Q2_K", 26_367_246_592),
        ("Mixtral-8x7B-Instruct-v0.1", "Q4_K_M", 28_447_727_616),
        ("gemma-3-27b-it", "Q4_K_M", 16_540_125_824),
        ("gpt-oss-120b", "MXFP4", 63_374_323_968),
        ("DeepSeek-V3", "Q3_K_M", 319_261_053_440),
        ("Qwen3.5-35B-A3B", "Q4_K_M", 21_155_768_832),
    ],
)
def test_gguf_sizes_are_exact(name, quant, size):
    assert weigh(find_model(name), quant, True).bytes == size


def test_medium_quants_favour_the_ends_and_every_third_layer():
    types = types_of("Llama 3.1 8B", "Q4_K_M", "ffn_down")
    favoured = [0, 1, 2, 3, 6, 9, 12, 15, 18, 21, 24, 27, 28, 29, 30, 31]
    assert [index for index, kind in enumerate(types) if kind == "Q6_K"] == favoured


@pytest.mark.parametrize(
    ("name", "quant", "tensor", "types"),
    [
        ("Llama 3.3 70B", "Q4_K_M", "attn_v", {"Q5_K", "Q6_K"}),
        ("Mixtral 8x7B", "Q2_K", "attn_k", {"Q8_0"}),
        ("DeepSeek V3", "Q4_K_M", "attn_k_b", {"Q5_0"}),  # Rows of 128.
        ("Qwen2.5 0.5B", "IQ2_XS", "attn_q", {"IQ4_NL"}),  # Rows of 896.
        ("Qwen3 30B-A3B", "Q2_K", "ffn_gate_inp", {"F32"}),
        ("gpt-oss-20b", "Q8_0", "ffn_up_exps", {"MXFP4"}),
        ("Qwen3.5-35B-A3B", "UD-Q4_K_XL", "attn_qkv", {"Q8_0"}),
    ],
)
def test_tensor_types(name, quant, tensor, types):
    assert set(types_of(name, quant, tensor)) == types


# Sizes of Unsloth's files.
@pytest.mark.parametrize(
    ("name", "quant", "gib"),
    [
        ("granite-4.1-30b", "UD-IQ3_XXS", 10.6),
        ("Qwen3-Coder-30B-A3B-Instruct", "UD-Q4_K_XL", 16.5),
        ("Qwen3.5-122B-A10B", "UD-IQ2_M", 36.5),
        ("Qwen3.6-27B", "UD-Q5_K_XL", 18.7),
        ("Qwen3.6-35B-A3B", "UD-Q4_K_XL", 20.8),
    ],
)
def test_publishers_mixes_are_near_their_files(name, quant, gib):
    assert weigh(find_model(name), quant, True).bytes / GIB == pytest.approx(gib, rel=0.02)


# As vLLM logs them, which includes up to 0.15 GiB of its own buffers.
@pytest.mark.parametrize(
    ("name", "quant", "logged_gib"),
    [
        ("Llama 3.1 8B", "BF16", 14.99),
        ("Llama 3.1 8B", "FP8", 8.49),
        ("Llama 3.1 8B", "GPTQ", 5.38),
        ("Qwen3 32B", "AWQ", 18.14),
        ("Qwen3 32B", "GPTQ", 18.03),
        ("Gemma 3 27B", "BF16", 51.45),
    ],
)
def test_checkpoints_are_just_under_what_vllm_loads(name, quant, logged_gib):
    weights = weigh(find_model(name), quant, False)
    assert 0.99 * logged_gib - 0.02 < (weights.bytes + weights.vision_bytes) / GIB <= logged_gib


def test_a_native_checkpoint_keeps_its_own_exemptions_and_groups():
    def bits(quant, role):
        layer = weigh(find_model("Kimi K2.5"), quant, False).layers[-1]
        return {8 * each.bytes / each.tensor.params for each in layer.tensors if each.tensor.role is role}

    assert bits("GPTQ", Role.ATTENTION) == {16}
    assert bits("GPTQ", Role.EXPERTS) == {4 + 16 / 32}
    assert bits("AWQ", Role.ATTENTION) == {4 + 20 / 128}


def test_large_ends_raise_only_the_embedding_and_the_output():
    plain, large = (weigh(find_model("Llama 3.1 8B"), quant, True) for quant in ("Q4_K_M", "Q4_K_L"))
    assert large.layers == plain.layers
    assert {stored.type for stored in large.inputs.tensors + large.output.tensors} == {"Q8_0", "F32"}


def test_a_tied_embedding_is_listed_twice_and_counted_once():
    weights = weigh(find_model("Gemma 3 27B"), "Q4_K_M", True)
    assert weights.tied_bytes == weights.inputs.bytes
    assert weights.tied_bytes // MIB == 1102
    assert weights.output.tensors[-1].tensor.role is Role.OUTPUT


def test_a_true_size_scales_every_tensor():
    model = find_model("Gemma 4 26B-A4B")
    plain, scaled = weigh(model, "Q4_K_M", True), weigh(model, "Q4_K_M", True, 20.0)
    assert scaled.bytes == pytest.approx(20 * GIB, rel=1e-6)
    assert scaled.layers[0].expert_bytes / plain.layers[0].expert_bytes == pytest.approx(scaled.bytes / plain.bytes)
    with pytest.raises(InputError, match="weights_gib"):
        weigh(model, "Q4_K_M", True, 0.0)


def test_the_side_matters_only_for_quants_on_both():
    model = find_model("gpt-oss-20b")
    assert weigh(model, "MXFP4", True).bytes < weigh(model, "MXFP4", False).bytes
    for quant in ("AWQ", "Q8_0"):
        assert weigh(model, quant, True).bytes == weigh(model, quant, False).bytes
    for gguf in (True, False):
        assert weigh(model, "F16", gguf).bytes == weigh(model, "FP16", gguf).bytes


@pytest.mark.parametrize("gguf", [True, False])
def test_every_model_has_a_weight_and_a_nearest_format_in_every_quant(gguf):
    own, other = (GGUF_QUANTS, VLLM_QUANTS) if gguf else (VLLM_QUANTS, GGUF_QUANTS)
    for model in (find_model(entry.id) for entry in list_models()):
        offered = quants_for(model, gguf)
        assert default_quant(model, gguf) in offered
        assert {nearest_quant(model, quant, gguf) for quant in other} <= set(own)
        for quant in own:
            assert 1.5 < 8 * weigh(model, quant, gguf).bytes / model.params < 16.1, (model.id, quant)


def test_offered_quants_come_largest_first():
    model = find_model("Llama 3.1 8B")
    for gguf in (True, False):
        sizes = [weigh(model, quant, gguf).bytes for quant in quants_for(model, gguf)]
        assert sizes == sorted(sizes, reverse=True)


@pytest.mark.parametrize(
    ("name", "quant", "gguf", "nearest"),
    [
        ("Llama 3.1 8B", "Q4_K_M", False, "AWQ"),
        ("Llama 3.1 8B", "Q8_0", False, "FP8"),
        ("Llama 3.1 8B", "F16", False, "FP16"),
        ("Llama 3.1 8B", "GPTQ", True, "Q4_K_M"),
        ("Llama 3.1 8B", "Q6_K", True, "Q6_K"),
        ("Qwen3 30B-A3B", "Q4_K_M", False, "GPTQ"),  # The 4-bit checkpoint that is known to exist.
        ("gpt-oss-20b", "Q8_0", False, "MXFP4"),
        ("DeepSeek V4 Flash", "FP8", True, "MXFP4"),
    ],
)
def test_nearest_quant(name, quant, gguf, nearest):
    assert nearest_quant(find_model(name), quant, gguf) == nearest


def test_quants_match_in_any_case():
    assert [find_quant(name) for name in ("ud-q4_k_xl", "awq", "mxfp4_moe")] == ["UD-Q4_K_XL", "AWQ", "MXFP4"]
    with pytest.raises(InputError, match="nearest: Q4_K_M"):
        find_quant("Q4KM")


def test_cache_types_include_their_scales():
    assert (CACHE_BYTES["f16"], CACHE_BYTES["q8_0"], CACHE_BYTES["q4_0"]) == (2, 34 / 32, 18 / 32)
