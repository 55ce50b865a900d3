"""The kinds of feed-forward: dense, or a router with its experts."""

from memsim.models.config.families import Family
from memsim.models.config.fields import MOST_EXPERTS, Fields
from memsim.models.config.tensors import linear, norm, small
from memsim.models.model import Experts, Layer, Role, Tensor


def is_routed(config: Fields, index: int) -> bool:
    """Whether this layer has experts. Each family has its own way to say which do."""
    if _expert_count(config) < 2 or not config.flag("enable_moe_block", default=True):
        return False
    if (listed := config.at(index, "mlp_layer_types", "moe_layer_freq")) is not None:
        return listed in ("sparse", 1)
    if config.has("moe_layers"):
        return index in config.items("moe_layers")
    leading_dense = config.count("first_k_dense_replace", "num_dense_layers", default=0)
    step = config.count("interleave_moe_layer_step", "decoder_sparse_step", default=1)
    return index >= leading_dense and (index + 1) % step == 0 and index not in config.items("mlp_only_layers")


def dense_block(config: Fields, family: Family, borrows_cache: bool = False) -> Layer:
    keys = ("intermediate_size_mlp", "dense_intermediate_size", "intermediate_size", "n_inner", "ffn_hidden_size")
    hidden = config.count(*keys, default=4 * config.width)
    if borrows_cache and config.flag("use_double_wide_mlp"):
        hidden *= 2
    biased = "ffn" in family.biased or config.flag("mlp_bias")
    if "ffn" in family.fused:
        tensors = linear("ffn_up", config.width, 2 * hidden, role=Role.FEED_FORWARD)
        tensors += linear("ffn_down", hidden, config.width, role=Role.FEED_FORWARD)
    else:
        tensors = _matrices(family, "", config.width, hidden, biased=biased)
    return Layer(tuple(tensors), feed_forward_width=hidden)


def routed_block(config: Fields, family: Family) -> Layer:
    width, count = config.width, _expert_count(config)
    used_keys = ("num_experts_per_tok", "num_experts_per_token", "experts_per_token", "top_k_experts", "moe_topk")
    hidden = config.count("moe_intermediate_size", "expert_intermediate_size", "intermediate_size")
    experts = Experts(count, config.count(*used_keys, most=count), hidden)

    biased = "experts" in family.biased
    tensors = linear("ffn_gate_inp", width, count, role=Role.ROUTER, biased=biased)
    if family.router_bias:
        tensors += small("exp_probs_b.bias", count)
    # Latent experts work on a narrower copy of the token.
    narrow = config.count("moe_latent_size", "routed_expert_hidden_size", default=width)
    if narrow != width:
        tensors += linear("ffn_latent_down", width, narrow, role=Role.FEED_FORWARD)
        tensors += linear("ffn_latent_up", narrow, width, role=Role.FEED_FORWARD)
    if "experts" in family.fused:
        tensors += linear("ffn_gate_up_exps", narrow, 2 * hidden, count, role=Role.EXPERTS)
        tensors += linear("ffn_down_exps", hidden, narrow, count, role=Role.EXPERTS)
    else:
        tensors += _matrices(family, "_exps", narrow, hidden, count, biased=biased)

    shared = _shared_experts(config, family, hidden)
    return Layer((*tensors, *shared.tensors), feed_forward_width=shared.feed_forward_width, experts=experts)


def _shared_experts(config: Fields, family: Family, expert_width: int) -> Layer:
    width = config.width
    if family.dense_beside_experts:
        dense = dense_block(config, family)
        norms = norm("post_ffw_norm_1", width) + norm("pre_ffw_norm_2", width) + norm("post_ffw_norm_2", width)
        return Layer(
            (*dense.tensors, *norms, *small("ffn_gate_inp.scale", width)), None, None, dense.feed_forward_width
        )
    hidden = config.count(
        "shared_expert_intermediate_size",
        "moe_shared_expert_intermediate_size",
        "shared_intermediate_size",
        default=expert_width * config.count("n_shared_experts", "num_shared_experts", default=0, most=MOST_EXPERTS),
    )
    if not hidden:
        return Layer(())
    gate = small("ffn_gate_inp_shexp.weight", width) if family.shared_gate else []
    return Layer(tuple(_matrices(family, "_shexp", width, hidden) + gate), feed_forward_width=hidden)


def _matrices(family: Family, suffix: str, width: int, hidden: int, *count: int, biased: bool = False) -> list[Tensor]:
    role = Role.EXPERTS if count else Role.FEED_FORWARD
    shapes = {"gate": (width, hidden)} if family.gated else {}
    shapes |= {"up": (width, hidden), "down": (hidden, width)}
    return [
        tensor
        for name, shape in shapes.items()
        for tensor in linear(f"ffn_{name}{suffix}", *shape, *count, role=role, biased=biased)
    ]


def _expert_count(config: Fields) -> int:
    return config.count("n_routed_experts", "num_local_experts", "num_experts", default=0, most=MOST_EXPERTS)
