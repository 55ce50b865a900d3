import random

import pytest

from memsim.errors import InputError
from memsim.models.config import read_config
from memsim.models.model import Attention, Experts, Recurrent, Role
from memsim.models.quants import weigh
from memsim.models.stored import model_from_json, model_to_json

DENSE = {
    "model_type": "llama",
    "hidden_size": 256,
    "intermediate_size": 512,
    "num_hidden_layers": 4,
    "num_attention_heads": 8,
    "num_key_value_heads": 2,
    "vocab_size": 1000,
    "max_position_embeddings": 4096,
}
ROUTED = {"n_routed_experts": 16, "num_experts_per_tok": 2, "moe_intermediate_size": 64, "n_shared_experts": 1}
LATENT = {"kv_lora_rank": 64, "q_lora_rank": 96, "qk_nope_head_dim": 32, "qk_rope_head_dim": 16, "v_head_dim": 32}
INDEXER = {"index_topk": 512, "index_head_dim": 32, "index_n_heads": 4}
KINDS = {
    "dense": {},
    "latent": {"model_type": "deepseek_v3", "first_k_dense_replace": 1, **LATENT, **ROUTED},
    "sparse": {"model_type": "glm_moe_dsa", "indexer_types": ["full", "shared"] * 2, **LATENT, **INDEXER},
    "compressed": {
        "model_type": "deepseek_v4",
        "compress_ratios": [0, 4, 128, 4],
        "head_dim": 128,
        "q_lora_rank": 96,
        "o_groups": 2,
        "o_lora_rank": 32,
        "sliding_window": 128,
        "hc_mult": 4,
        **INDEXER,
    },
    "chunked": {"model_type": "llama4_text", "interleave_moe_layer_step": 2, **ROUTED},
    "shared cache": {
        "model_type": "gemma4_text",
        "layer_types": ["sliding_attention", "full_attention"] * 2,
        "num_kv_shared_layers": 2,
        "num_global_key_value_heads": 1,
        "hidden_size_per_layer_input": 32,
    },
    "delta net": {
        "model_type": "qwen3_5_text",
        "linear_num_key_heads": 2,
        "linear_num_value_heads": 4,
        "linear_conv_kernel_dim": 4,
        "linear_key_head_dim": 32,
        "linear_value_head_dim": 64,
        "mamba_ssm_dtype": "float32",
    },
    "channel-gated delta net": {
        "model_type": "kimi_linear",
        "linear_attn_config": {"kda_layers": [1, 2, 3], "num_heads": 4, "head_dim": 32, "short_conv_kernel_size": 4},
        **LATENT,
    },
    "mamba": {
        "model_type": "nemotron_h",
        "hybrid_override_pattern": "ME*-",
        "mamba_num_heads": 8,
        "mamba_head_dim": 64,
        "ssm_state_size": 16,
        "n_groups": 2,
        "conv_kernel": 4,
        **ROUTED,
    },
    "convolution": {"model_type": "lfm2", "layer_types": ["conv", "full_attention"] * 2, "conv_L_cache": 3},
}


def read(kind="dense", **changes):
    return read_config(DENSE | KINDS[kind] | changes, "test/tiny")


def shapes(layer):
    return {tensor.name.removesuffix(".weight"): tensor.shape for tensor in layer.tensors}


def test_a_dense_model():
    model = read()
    layer = 2 * 256 + 256 * (256 + 64 + 64 + 256) + 3 * 256 * 512
    assert model.params == model.active_params == 4 * layer + 2 * 256 * 1000 + 256
    assert model.layers[0] is model.layers[3]
    assert model.layers[0].attention == Attention(heads=8, kv_heads=2, key_dim=32, value_dim=32)
    assert (model.name, model.architecture, model.caveat) == ("tiny", "llama", None)
    assert model.params - read(tie_word_embeddings=True).params == 256 * 1000


def test_latent_attention_with_experts_after_a_dense_layer():
    model = read("latent")
    assert [layer.experts for layer in model.layers] == [None, *3 * [Experts(16, 2, 64)]]
    assert model.kv_bytes_per_token() == 4 * (64 + 16) * 2
    assert model.params - model.active_params == 3 * 14 * 3 * 256 * 64
    expected = {"attn_k_b": (32, 64, 8), "ffn_down_exps": (64, 256, 16), "ffn_up_shexp": (256, 64)}
    assert expected.items() <= shapes(model.layers[1]).items()


def test_only_layers_with_an_indexer_cache_its_keys():
    assert read("sparse").kv_bytes_per_token() == (4 * 80 + 2 * 32) * 2


def test_compressed_layers_share_a_row_between_tokens():
    assert read("compressed").kv_bytes_per_token() == (2 * (128 + 32) / 4 + 128 / 128) * 2


def test_chunked_attention_and_interleaved_experts():
    layers = read("chunked").layers
    assert [(each.attention.window, each.attention.chunked) for each in layers] == [*3 * [(8192, True)], (None, False)]
    assert [bool(layer.experts) for layer in layers] == [False, True, False, True]


def test_layers_that_borrow_a_cache_have_no_keys_of_their_own():
    model = read("shared cache")
    assert ["attn_k" in shapes(layer) for layer in model.layers] == [True, True, False, False]
    assert model.kv_bytes_per_token() == 2 * 512 * 2
    assert model.params - model.active_params == model.inputs[1].params == 4 * 32 * 1000


@pytest.mark.parametrize(
    ("kind", "state", "caches"),
    [
        ("delta net", Recurrent("delta-net", 4, 4 * 64 * 32, 3 * (256 + 128), 4), [3]),
        ("channel-gated delta net", Recurrent("delta-net", 4, 4 * 32 * 32, 3 * 3 * 128, 4), [3]),
        ("mamba", Recurrent("mamba2", 8, 512 * 16, 3 * (512 + 64)), [2]),
        ("convolution", Recurrent("convolution", 8, 0, 2 * 256), [1, 3]),
    ],
)
def test_recurrent_layers(kind, state, caches):
    layers = read(kind).layers
    assert layers[0].recurrent == state
    assert [index for index, layer in enumerate(layers) if layer.attention] == caches


def test_a_nested_config_takes_its_familys_defaults():
    text = {"model_type": "gemma3_text", "hidden_size": 256, "intermediate_size": 512, "num_hidden_layers": 6}
    tower = {"hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 2}
    model = read_config({"model_type": "gemma3", "text_config": text, "vision_config": tower}, "tiny")
    assert (model.vocabulary, model.tied, model.context_length) == (262208, True, 131072)
    assert [layer.attention.window for layer in model.layers] == [*5 * [4096], None]
    assert model.vision_params == 2 * (4 * 64 * 64 + 2 * 64 * 128) + 64 * (64 + 256)


def compressed_tensors(bits, kind):
    return {
        "quant_method": "compressed-tensors",
        "config_groups": {"all": {"weights": {"num_bits": bits, "type": kind}}},
    }


@pytest.mark.parametrize(
    ("scheme", "quant"),
    [
        (None, "BF16"),
        ({"quant_method": "awq", "bits": 4}, "AWQ"),
        ({"quant_method": "gptq", "bits": 4, "group_size": -1}, "GPTQ"),
        ({"quant_method": "gptq", "bits": 8}, "INT8"),
        ({"quant_method": "fbgemm_fp8"}, "FP8"),
        ({"quant_method": "modelopt", "quant_algo": "NVFP4"}, "NVFP4"),
        (compressed_tensors(8, "float"), "FP8"),
        (compressed_tensors(8, "int"), "INT8"),
        (compressed_tensors(4, "int"), "GPTQ"),
    ],
)
def test_native_quant(scheme, quant):
    assert read(quantization_config=scheme).native_quant == quant


def test_a_role_stays_unquantised_only_if_most_of_it_is_exempt():
    def exempting(*names):
        return read(quantization_config={"quant_method": "fp8", "ignore": list(names)}).native_types

    assert exempting("re:.*self_attn.*") == ((Role.ATTENTION, "BF16"),)
    assert exempting("lm_head", "layers.0.self_attn.q_proj") == ()


def test_an_unknown_architecture_gets_a_best_reading():
    model = read(model_type="novel", **ROUTED)
    assert model.has_experts
    assert "'novel'" in model.caveat


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"hidden_size": None}, "no hidden_size"),
        ({"hidden_size": "wide"}, "hidden_size must be a whole number"),
        ({"num_hidden_layers": 10**9}, "num_hidden_layers"),
        ({"num_attention_heads": 0}, "num_attention_heads"),
        ({"num_key_value_heads": 3}, "must divide"),
        ({"vocab_size": -1}, "vocab_size"),
        ({"layer_types": ["full_attention"]}, "layer_types must be as long"),
        ({"text_config": []}, "text_config must be an object"),
        (ROUTED | {"num_experts_per_tok": 17}, "num_experts_per_tok"),
        ({"hidden_size": 2**24}, "no real model"),
    ],
)
def test_a_bad_config_names_the_cause(changes, cause):
    with pytest.raises(InputError, match=cause):
        read(**changes)


@pytest.mark.parametrize("kind", KINDS)
def test_a_damaged_config_is_refused_or_gives_a_usable_model(kind):
    chance = random.Random(kind)
    keys = sorted(DENSE | KINDS[kind])
    oddities = [None, 0, 1, 3, -1, 10**30, 1.5, True, "", "text", [], [[]] * 4, [0] * 4, {}, {"a": 1}]
    for _ in range(200):
        try:
            model = read(kind, **{key: chance.choice(oddities) for key in chance.sample(keys, chance.randint(1, 2))})
        except InputError:
            continue
        assert model_from_json(model_to_json(model)) == model
        assert weigh(model, "Q4_K_M", True).bytes > 0
        assert weigh(model, "AWQ", False).bytes > 0
