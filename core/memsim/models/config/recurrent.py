"""Layers that keep a fixed state instead of a cache. State sizes follow llama.cpp's src/llama-hparams.cpp."""

from memsim.models.config.families import Family
from memsim.models.config.fields import Fields
from memsim.models.config.tensors import linear, norm, small
from memsim.models.model import Layer, Recurrent


def delta_net_block(config: Fields, family: Family) -> Layer:
    if config.has("linear_attn_config"):
        return _channel_gated_delta_net(config)
    width, kernel = config.width, config.count("linear_conv_kernel_dim")
    heads, key_heads = config.count("linear_num_value_heads"), config.count("linear_num_key_heads")
    value_dim, key_dim = config.count("linear_value_head_dim"), config.count("linear_key_head_dim")
    inner = heads * value_dim
    convolved = inner + 2 * key_heads * key_dim

    tensors = linear("attn_qkv", width, convolved) + linear("attn_gate", width, inner)
    if "ssm_ba" in family.fused:
        tensors += linear("ssm_ba", width, 2 * heads)
    else:
        tensors += linear("ssm_beta", width, heads) + linear("ssm_alpha", width, heads)
    tensors += small("ssm_conv1d.weight", kernel, convolved) + small("ssm_dt.bias", heads) + small("ssm_a", heads)
    tensors += norm("ssm_norm", value_dim) + linear("ssm_out", inner, width)
    state = Recurrent("delta-net", heads, inner * key_dim, (kernel - 1) * convolved, _state_bytes(config))
    return Layer(tuple(tensors), recurrent=state)


def _channel_gated_delta_net(config: Fields) -> Layer:
    """Kimi's delta attention (KDA), whose state decays channel by channel."""
    own, width = config.section("linear_attn_config"), config.width
    heads, dim, kernel = own.count("num_heads"), own.count("head_dim"), own.count("short_conv_kernel_size")
    inner = heads * dim

    tensors = linear("ssm_f_a", width, dim) + linear("ssm_f_b", dim, inner) + linear("ssm_beta", width, heads)
    for name in "qkv":
        tensors += linear(f"attn_{name}", width, inner) + small(f"ssm_conv1d_{name}.weight", kernel, 1, inner)
    if own.flag("use_full_rank_gate"):
        tensors += linear("ssm_g", width, inner)
    else:
        tensors += linear("ssm_g_a", width, dim) + linear("ssm_g_b", dim, inner)
    tensors += small("ssm_dt.bias", inner) + small("ssm_a", heads) + norm("ssm_norm", dim)
    tensors += linear("attn_output", inner, width)
    state = Recurrent("delta-net", heads, inner * dim, (kernel - 1) * 3 * inner, state_bytes=4)
    return Layer(tuple(tensors), recurrent=state)


def mamba_block(config: Fields) -> Layer:
    heads, kernel = config.count("mamba_num_heads", "mamba_n_heads"), config.count("conv_kernel", "mamba_d_conv")
    state_dim, groups = config.count("ssm_state_size", "mamba_d_state"), config.count("n_groups", "mamba_n_groups")
    inner = heads * config.count("mamba_head_dim", "mamba_d_head")
    convolved = inner + 2 * groups * state_dim

    tensors = linear("ssm_in", config.width, inner + convolved + heads)
    tensors += small("ssm_conv1d.weight", kernel, convolved) + small("ssm_conv1d.bias", convolved)
    tensors += small("ssm_dt.bias", heads) + small("ssm_a", 1, heads) + small("ssm_d", 1, heads)
    tensors += norm("ssm_norm", max(1, inner // groups), groups) + linear("ssm_out", inner, config.width)
    state = Recurrent("mamba2", heads, inner * state_dim, (kernel - 1) * convolved, _state_bytes(config))
    return Layer(tuple(tensors), recurrent=state)


def convolution_block(config: Fields) -> Layer:
    width, kernel = config.width, config.count("conv_L_cache")
    tensors = linear("shortconv.in_proj", width, 3 * width) + small("shortconv.conv.weight", kernel, width)
    tensors += linear("shortconv.out_proj", width, width)
    return Layer(tuple(tensors), recurrent=Recurrent("convolution", config.heads, 0, (kernel - 1) * width))


def _state_bytes(config: Fields) -> int:
    return 4 if config.text("mamba_ssm_dtype", "mamba_ssm_cache_dtype") == "float32" else 2
