"""What differs between releases of llama.cpp."""

import re
from dataclasses import dataclass


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


@dataclass(frozen=True, slots=True)
class Release:
    name: str
    build: int  # Numbered builds from here on follow these rules.
    logits_per_slot: bool  # Room for one token's logits a slot, not for a whole micro-batch's.
    half_masks: bool  # Flash attention's masks arrive as f16, instead of being cast on each device.
    mixed_inputs: bool  # The graph has a second way in, for batches that mix tokens and embeddings.
    lists_cells: bool  # Flash attention over a unified cache is told which cells belong to each slot.
    sinks_stop_auto_flash: bool  # -fa auto turns itself off if a block with attention sinks is in RAM.
    quantised_v_forces_flash: bool  # -fa auto then means on, and is never given up.
    converts_cache: bool  # CUDA's flash attention reads any cache, through f16 copies in the compute buffer.
    stores_rotations: bool  # Each block's cache holds the matrices that rotate it before it is quantised.
    caches_indexer: bool  # Sparse attention has its indexer's cache; without it, it attends to every token.
    fits_per_slot: bool  # The longest and shortest context of --fit are for each private cache, not for all.
    fits_projector: bool  # --fit leaves room for the vision projector.
    latent_types_match: bool  # A latent cache refuses different types for K and V.
    splits_quantised_cache: bool  # Whether --split-mode tensor takes a quantised cache.
    no_mmap: tuple[str, ...]
    architectures: frozenset[str]  # src/llama-arch.cpp, less those that don't generate text.
    never_split: frozenset[str]  # Architectures that --split-mode tensor refuses.


_ARCHITECTURES = _names("""
    afmoe apertus arcee arctic baichuan bailingmoe bailingmoe2 bitnet bloom chatglm cohere2 command-r dbrx deci deepseek
    deepseek2 dots1 ernie4_5 ernie4_5-moe exaone exaone-moe exaone4 falcon falcon-h1 gemma gemma2 gemma3 gemma3n gemma4
    glm-dsa glm4 glm4moe gpt-oss gpt2 gptneox granite granitehybrid granitemoe grok hunyuan-dense hunyuan-moe internlm2
    jamba kimi-linear lfm2 lfm2moe llama llama4 mamba mamba2 mimo2 minicpm minicpm3 minimax-m2 mistral3 mistral4 mpt
    nemotron nemotron_h nemotron_h_moe olmo olmo2 olmoe phi2 phi3 phimoe plamo2 qwen qwen2 qwen2moe qwen2vl qwen3 qwen35
    qwen35moe qwen3moe qwen3next qwen3vl qwen3vlmoe seed_oss smallthinker smollm3 stablelm starcoder starcoder2 step35
""")
_ARCHITECTURES_OF_1_0 = _names("""
    bailingmoe3 cohere2moe deepseek32 deepseek4 deepseek41 dots3note glm5-next granite_swa hy_v3 hy_v4 kimi-k3 kimi-k31
    laguna lfm3 mellum minimax-01 minimax-m3 mistral-large4 muse-glimmer muse-spark nanbeige qwen4exp
""")
_NEVER_SPLIT = _names("""
    bailingmoe3 bitnet deepseek2 deepseek32 dots3note falcon-h1 gemma3n glm-dsa granitehybrid grok hy_v4 jamba kimi-k3
    kimi-k31 kimi-linear laguna mamba mamba2 mellum minicpm3 minimax-01 minimax-m2 minimax-m3 mistral-large4 mistral4
    mpt nemotron_h nemotron_h_moe olmo2 olmoe plamo2
""")

_NEWEST_FIRST = (
    Release(
        name="1.0",
        build=10_000,  # The changes came one by one after b9222; this is a round number among them.
        logits_per_slot=True,
        half_masks=True,
        mixed_inputs=True,
        lists_cells=True,
        sinks_stop_auto_flash=False,
        quantised_v_forces_flash=True,
        converts_cache=True,
        stores_rotations=True,
        caches_indexer=True,
        fits_per_slot=True,
        fits_projector=True,
        latent_types_match=True,
        splits_quantised_cache=True,
        no_mmap=("--load-mode", "none"),
        architectures=_ARCHITECTURES | _ARCHITECTURES_OF_1_0,
        never_split=_NEVER_SPLIT,
    ),
    Release(
        name="b9222",
        build=9222,
        logits_per_slot=False,
        half_masks=False,
        mixed_inputs=False,
        lists_cells=False,
        sinks_stop_auto_flash=True,
        quantised_v_forces_flash=False,
        converts_cache=False,
        stores_rotations=False,
        caches_indexer=False,
        fits_per_slot=False,
        fits_projector=False,
        latent_types_match=False,
        splits_quantised_cache=False,
        no_mmap=("--no-mmap",),
        architectures=_ARCHITECTURES,
        never_split=_NEVER_SPLIT | {"lfm2", "lfm2moe"},
    ),
)
RELEASES = tuple(release.name for release in _NEWEST_FIRST)


def find_release(version: str | None) -> Release:
    """The release whose rules a version follows. Dotted versions came after the numbered builds."""
    if (build := _build_number(version)) is None:
        return _NEWEST_FIRST[0]
    return next((release for release in _NEWEST_FIRST if build >= release.build), _NEWEST_FIRST[-1])


def predates(version: str | None, architecture: str) -> bool:
    """Whether this version is sure to lack an architecture that a newer one has."""
    build = _build_number(version)
    return build is not None and build <= _NEWEST_FIRST[-1].build and architecture in _ARCHITECTURES_OF_1_0


def _build_number(version: str | None) -> int | None:
    match = re.match(r"b(\d+)|(\d{3,})", version or "")
    return int(match[1] or match[2]) if match else None
