"""What each family of models takes for granted, and so leaves out of its configs.

Defaults follow the configuration classes of `transformers`; tensors follow llama.cpp's src/models/.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class Family:
    architecture: str
    expert_architecture: str | None = None  # If llama.cpp has another name for the variant with experts.
    defaults: Mapping[str, object] = field(default_factory=dict)
    norms: tuple[str, ...] = ("attn_norm", "ffn_norm")
    output_norm: str = "output_norm"
    head_norms: bool = False  # Queries and keys are normalised.
    biased: tuple[str, ...] = ()  # Of "qkv", "attn_output", "ffn", "experts", "norm" and "output".
    attention_gate: str | None = None  # "query" (a second half of that matrix), "head" or "value".
    sinks: bool = False
    fused: tuple[str, ...] = ()  # Matrices stored as one: of "qkv", "ffn", "experts" and "ssm_ba".
    gated: bool = True  # A feed-forward has three matrices, not two.
    router_bias: bool = False
    shared_gate: bool = False  # A gate scales the shared expert.
    dense_beside_experts: bool = False
    one_block_a_layer: bool = False  # Each layer is a mixer or a feed-forward, never both.
    caveat: str | None = None


_TIED: Mapping[str, object] = {"tie_word_embeddings": True}
_POST_NORM = ("attn_norm", "post_attention_norm")
_SANDWICH_NORMS = ("attn_norm", "post_attention_norm", "ffn_norm", "post_ffw_norm")
_SPARSE = "Its sparse attention is read from the config alone, so the size of its cache is approximate."

_LLAMA = Family("llama")
_QWEN3 = Family("qwen3", "qwen3moe", defaults={"head_dim": 128}, head_norms=True)
_QWEN35 = Family(
    "qwen35",
    "qwen35moe",
    defaults={"head_dim": 256, "full_attention_interval": 4},
    norms=_POST_NORM,
    head_norms=True,
    attention_gate="query",
    shared_gate=True,
)
_DEEPSEEK = Family("deepseek2", router_bias=True)
_GEMMA = {**_TIED, "head_dim": 256}
_GEMMA3 = {
    **_GEMMA,
    "num_attention_heads": 8,
    "num_key_value_heads": 4,
    "vocab_size": 262208,
    "max_position_embeddings": 131072,
    "sliding_window": 4096,
    "sliding_window_pattern": 6,
}
_GEMMA4 = Family(
    "gemma4",
    defaults={**_GEMMA3, "vocab_size": 262144, "sliding_window": 512, "global_head_dim": 512},
    norms=_SANDWICH_NORMS,
    head_norms=True,
    fused=("experts",),
    dense_beside_experts=True,
)
_PHI2 = Family("phi2", norms=("attn_norm",), biased=("qkv", "attn_output", "ffn", "norm", "output"), gated=False)
_LFM2 = Family("lfm2", "lfm2moe", defaults=_TIED, output_norm="token_embd_norm", head_norms=True, router_bias=True)

# By `model_type`, less any "_text" or "_moe".
FAMILIES: Mapping[str, Family] = {
    "llama": _LLAMA,
    "mistral": _LLAMA,
    "mixtral": _LLAMA,
    "ministral3": Family("mistral3"),
    "mistral4": Family("mistral4"),
    "llama4": Family(
        "llama4",
        defaults={"attention_chunk_size": 8192, "sliding_window_pattern": 4, "n_shared_experts": 1},
    ),
    "qwen2": Family("qwen2", "qwen2moe", biased=("qkv",), shared_gate=True),
    "qwen2_5_vl": Family("qwen2vl", biased=("qkv",)),
    "qwen3": _QWEN3,
    "qwen3_vl": replace(_QWEN3, architecture="qwen3vl", expert_architecture="qwen3vlmoe"),
    "qwen3_next": replace(_QWEN35, expert_architecture="qwen3next", fused=("ssm_ba",)),
    "qwen3_5": _QWEN35,
    "qwen4_exp": replace(_QWEN35, expert_architecture="qwen4exp", norms=(), caveat=_SPARSE),
    "gemma": Family("gemma", defaults=_GEMMA),
    "gemma2": Family(
        "gemma2", defaults={**_GEMMA, "sliding_window": 4096, "sliding_window_pattern": 2}, norms=_SANDWICH_NORMS
    ),
    "gemma3": Family("gemma3", defaults=_GEMMA3, norms=_SANDWICH_NORMS, head_norms=True),
    "gemma4": _GEMMA4,
    "gemma4_unified": _GEMMA4,
    "gpt_oss": Family(
        "gpt-oss",
        defaults={"sliding_window": 128, "sliding_window_pattern": 2},
        norms=_POST_NORM,
        biased=("qkv", "attn_output", "experts"),
        sinks=True,
    ),
    "deepseek_v2": Family("deepseek2"),
    "deepseek_v3": _DEEPSEEK,
    "deepseek_v32": replace(_DEEPSEEK, architecture="deepseek32"),
    "deepseek_v4": replace(_DEEPSEEK, architecture="deepseek4", caveat=_SPARSE),
    "deepseek_v41": replace(_DEEPSEEK, architecture="deepseek41", caveat=_SPARSE),
    "kimi_k2": _DEEPSEEK,
    "kimi_linear": replace(_DEEPSEEK, architecture="kimi-linear"),
    "kimi_k3": replace(
        _DEEPSEEK, architecture="kimi-k3", caveat="No published count of its text parameters confirms its size."
    ),
    "glm4_moe": Family("glm4moe", norms=_POST_NORM, router_bias=True),
    "glm4_moe_lite": _DEEPSEEK,
    "glm_moe_dsa": replace(_DEEPSEEK, architecture="glm-dsa"),
    "glm5_next": replace(_DEEPSEEK, architecture="glm5-next", caveat=_SPARSE),
    "minimax_m2": Family("minimax-m2", router_bias=True),
    "minimax_m3_vl": Family("minimax-m3", router_bias=True, caveat=_SPARSE),
    "mimo_v2_flash": Family("mimo2", router_bias=True),
    "phi": _PHI2,
    "phi-msft": replace(_PHI2, fused=("qkv",)),
    "phi3": Family("phi3", fused=("qkv", "ffn")),
    "granite": Family("granite"),
    "granitemoe": Family("granitemoe"),
    "granitemoehybrid": Family("granitehybrid"),
    "nemotron_h": Family(
        "nemotron_h", "nemotron_h_moe", norms=("attn_norm",), gated=False, router_bias=True, one_block_a_layer=True
    ),
    "lfm2": _LFM2,
    "seed_oss": Family("seed_oss", norms=_POST_NORM),
    "laguna": Family("laguna", head_norms=True, attention_gate="head", router_bias=True),
    "muse_glimmer": Family("muse-glimmer", norms=_SANDWICH_NORMS, head_norms=True, attention_gate="value"),
}


def find_family(*model_types: str) -> Family:
    """The family of the first known type. Any other model is read as a Llama with whatever its config adds."""
    for model_type in model_types:
        plain = model_type.removesuffix("_text")
        if family := FAMILIES.get(plain) or FAMILIES.get(plain.removesuffix("_moe")):
            return family
    name = next(filter(None, model_types), "unknown")[:100]
    return Family(name, caveat=f"MemSim doesn't know the architecture {name!r}, so its layers are a best reading.")
