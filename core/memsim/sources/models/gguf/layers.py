"""A layer from its tensors. They say what kind it is, so a new architecture made of known parts needs no code."""

from collections.abc import Mapping, Sequence

from memsim.errors import InputError
from memsim.models.config.fields import MOST_EXPERTS, MOST_HEADS
from memsim.models.model import Attention, Experts, Layer, Recurrent, Role, Tensor
from memsim.sources.models.gguf.header import FileTensor
from memsim.sources.models.gguf.keys import Keys

Shapes = Mapping[str, tuple[int, ...]]

# One layer in so many has full attention, unless the file says otherwise (llama.cpp's src/models/).
_WINDOW_PERIODS = {
    "gemma2": 2, "gpt-oss": 2, "gemma3n": 5, "gemma3": 6, "plamo3": 8,
    **dict.fromkeys(("afmoe", "cohere2", "exaone4", "exaone-moe", "llama4", "mellum", "muse-glimmer", "olmo2"), 4),
    **dict.fromkeys(("cohere2moe", "laguna", "smallthinker"), 4),
}  # fmt: skip
_FULL_LAYER_FIRST = ("cohere2moe", "laguna", "smallthinker")
_UNSTATED_WINDOWS = {"gemma2": 4096, "llama4": 8192}
_FEED_FORWARD = ("ffn_", "hc_ffn", "inp_gate", "proj", "per_layer_model_proj", "ple_", "engram_")


def read_layer(keys: Keys, tensors: Sequence[FileTensor], layers: int) -> Layer:
    shapes = {each.name.removesuffix(".weight"): each.shape for each in tensors}
    recurrent = _recurrent(keys, shapes)
    is_delta_net = recurrent is not None and recurrent.kind == "delta-net"  # Its tensors are named as attention's.
    attends = not is_delta_net and not shapes.keys().isdisjoint(("attn_output", "attn_output_a", "attn_out"))
    return Layer(
        tuple(Tensor(each.name, each.shape, _role(each)) for each in tensors),
        _attention(keys, shapes, layers) if attends else None,
        recurrent,
        feed_forward_width=(shapes.get("ffn_down") or shapes.get("ffn_down_shexp") or (0,))[0],
        experts=_experts(keys, shapes),
    )


def _role(tensor: FileTensor) -> Role:
    name = tensor.name
    if len(tensor.shape) > 1 and "_exps." in name:
        return Role.EXPERTS
    is_small = any(part in name for part in ("norm", "conv1d", ".conv.", "_fn.", "_inp_shexp", "tid2eid"))
    if len(tensor.shape) == 1 or is_small or not name.endswith(".weight"):
        return Role.SMALL
    if name.startswith("ffn_gate_inp."):
        return Role.ROUTER
    return Role.FEED_FORWARD if name.startswith(_FEED_FORWARD) else Role.ATTENTION


def _experts(keys: Keys, shapes: Shapes) -> Experts | None:
    if "ffn_down.0" in shapes:
        raise InputError(f"{keys.file} stores each expert apart, an old layout that llama.cpp no longer loads")
    if down := shapes.get("ffn_down_exps"):
        count = keys.count("expert_count", most=MOST_EXPERTS)
        return Experts(count, keys.count("expert_used_count", most=count), width=down[0])
    return None


def _attention(keys: Keys, shapes: Shapes, layers: int) -> Attention:
    heads, window = keys.count("attention.head_count", most=MOST_HEADS), _window(keys)
    kv_heads = keys.count("attention.head_count_kv", heads, most=heads)

    def dim(key: str) -> int:
        usual = keys.count(key, keys.count("embedding_length") // heads)
        return keys.count(f"{key}_swa", usual) if window else usual

    key_dim, value_dim = dim("attention.key_length"), dim("attention.value_length")
    # A file that keeps attn_kv_b whole predates the latent cache, and llama.cpp gives it a full one.
    latent = "attn_k_b" in shapes or "attn_output_a" in shapes
    if "attn_k_b" in shapes:
        kv_heads, value_dim = 1, keys.count("attention.kv_lora_rank")
        key_dim = (shapes.get("attn_kv_a_mqa") or (key_dim,))[-1]
    indexed = any(name.startswith("indexer") for name in shapes)
    return Attention(
        heads,
        kv_heads,
        key_dim,
        value_dim,
        window,
        chunked=bool(window) and keys.architecture == "llama4",
        latent=latent,
        borrows_cache=keys.layer >= layers - keys.count("attention.shared_kv_layers", 0, most=layers - 1),
        indexer_dim=keys.count("attention.indexer.key_length", 0) if indexed else 0,
        top_k=keys.count("attention.indexer.top_k", 0) or None,
        compression=keys.count("attention.compress_ratios", 1),
    )


def _window(keys: Keys) -> int | None:
    size, pattern = "attention.sliding_window", "attention.sliding_window_pattern"
    window = _UNSTATED_WINDOWS.get(keys.architecture, 0) if keys.get(size) is None else keys.count(size, 0)
    if keys.get("attention.compress_ratios"):
        slides = True
    elif isinstance(keys.get(pattern), tuple):
        slides = bool(keys.count(pattern, 0))
    else:
        position = keys.layer if keys.architecture in _FULL_LAYER_FIRST else keys.layer + 1
        slides = position % keys.count(pattern, _WINDOW_PERIODS.get(keys.architecture, 1)) > 0
    return window if slides and window else None


def _recurrent(keys: Keys, shapes: Shapes) -> Recurrent | None:
    """The state's sizes follow src/llama-hparams.cpp. A convolution's weights are as wide as its state."""
    convolutions = [shape for name, shape in shapes.items() if name.startswith("ssm_conv1d") and "." not in name]
    conv_values = sum((shape[0] - 1) * shape[-1] for shape in convolutions)
    if "ssm_conv1d_q" in shapes:
        heads, dim = keys.count("attention.head_count", most=MOST_HEADS), keys.count("kda.head_dim")
        return Recurrent("delta-net", heads, heads * dim * dim, conv_values, state_bytes=4)
    if convolutions:
        state_values = keys.count("ssm.inner_size") * keys.count("ssm.state_size")
        kind = "mamba2" if "ssm_in" in shapes else "delta-net"
        return Recurrent(kind, keys.count("ssm.time_step_rank"), state_values, conv_values)
    if shape := shapes.get("shortconv.conv"):
        return Recurrent("convolution", keys.count("attention.head_count", 1), 0, (shape[0] - 1) * shape[-1])
    return None
