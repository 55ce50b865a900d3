"""The quants by name, and what a model weighs in each."""

import math
from dataclasses import replace
from functools import lru_cache

from memsim.errors import InputError, unknown
from memsim.models.checkpoint_storage import store_as_checkpoint
from memsim.models.gguf_storage import store_as_gguf, store_as_read
from memsim.models.model import Model, Role
from memsim.models.publisher_mixes import find_mix
from memsim.models.tensor_types import CHECKPOINT_QUANTS, value_bytes
from memsim.models.weights import StoredLayer, Weights, assemble
from memsim.units import GIB

# Largest first, for a typical model.
# F16 and FP16 are one format, which each kind of engine spells its own way, so both lists take both.
GGUF_QUANTS: tuple[str, ...] = (
    *("F16", "FP16", "BF16", "UD-Q8_K_XL", "Q8_0"),
    *("UD-Q6_K_XL", "UD-Q6_K", "UD-Q6_K_S", "Q6_K_L", "Q6_K"),
    *("Q5_1", "UD-Q5_K_XL", "UD-Q5_K_M", "Q5_K_L", "UD-Q5_K_S", "Q5_K_M", "Q5_K_S", "Q5_0"),
    *("Q4_K_L", "Q4_1", "UD-Q4_K_XL", "UD-Q4_K_M", "Q4_K_M", "UD-Q4_K_S", "UD-Q4_K_L", "IQ4_NL", "Q4_K_S", "Q4_0"),
    *("UD-IQ4_NL_XL", "MXFP4", "Q3_K_XL", "IQ4_XS", "Q3_K_L", "UD-IQ4_NL", "UD-IQ4_XS"),
    *("UD-Q3_K_XL", "Q3_K_M", "UD-Q3_K_M", "IQ3_M", "IQ3_S", "Q3_K_S", "UD-Q3_K_S", "IQ3_XS", "Q2_K_L"),
    *("UD-IQ3_S", "UD-IQ3_XXS", "IQ3_XXS", "UD-Q2_K_XL", "Q2_K", "UD-IQ2_M", "Q2_K_S", "IQ2_M", "IQ2_S"),
    *("UD-IQ2_XXS", "IQ2_XS", "UD-IQ1_M", "IQ2_XXS", "UD-IQ1_S", "UD-TQ1_0", "IQ1_M", "IQ1_S"),
)
VLLM_QUANTS: tuple[str, ...] = CHECKPOINT_QUANTS

CACHE_BYTES: dict[str, float] = {
    name: value_bytes(name.upper()) for name in ("f32", "f16", "bf16", "q8_0", "q5_1", "q5_0", "q4_1", "q4_0", "iq4_nl")
}

_SPELLINGS = {name: name for name in GGUF_QUANTS + VLLM_QUANTS} | {"MXFP4_MOE": "MXFP4", "W4A16": "GPTQ"}
_COMMON = ("F16", "Q8_0", "Q6_K", "Q5_K_M", "Q4_K_M", "Q4_0", "IQ4_XS", "Q3_K_M", "IQ3_XXS", "Q2_K", "IQ2_XXS")
_NEAREST_GGUF = {"FP16": "F16", "FP8": "Q8_0", "INT8": "Q8_0"}
_EIGHT_BITS = ("FP8", "INT8")
_FOUR_BITS = ("AWQ", "GPTQ", "NVFP4")


def find_quant(name: str) -> str:
    if quant := _SPELLINGS.get(name.strip().upper()):
        return quant
    raise unknown("quant", name, GGUF_QUANTS + VLLM_QUANTS)


def quants_for(model: Model, gguf: bool) -> tuple[str, ...]:
    """The quants worth offering: the common ones, and those in which this model is published."""
    if not gguf:
        skipped = {"F16"} if model.native_quant == "MXFP4" else {"F16", "MXFP4"}
        return tuple(quant for quant in VLLM_QUANTS if quant not in skipped)
    offered = {*_COMMON, default_quant(model, gguf), *(each.quant for each in model.downloads)}
    return tuple(quant for quant in GGUF_QUANTS if quant in offered)


def default_quant(model: Model, gguf: bool) -> str:
    if not gguf:
        return model.native_quant
    return model.file_quant or ("MXFP4" if _released_in_mxfp4(model) else "Q4_K_M")


def _released_in_mxfp4(model: Model) -> bool:
    return (Role.EXPERTS, "MXFP4") in model.native_types


def nearest_quant(model: Model, quant: str, gguf: bool) -> str:
    """The format nearest to `quant` that this kind of engine loads: `quant` itself, if it does."""
    if gguf:
        # The default has 4 bits, and is also the GGUF of any checkpoint whose experts are in MXFP4.
        is_usual = quant in _FOUR_BITS or (quant == model.native_quant and _released_in_mxfp4(model))
        return default_quant(model, gguf) if is_usual else _NEAREST_GGUF.get(quant, quant)
    if quant in VLLM_QUANTS and quant != "MXFP4":
        return "FP16" if quant == "F16" else quant
    if _released_in_mxfp4(model):
        return model.native_quant
    formats = _EIGHT_BITS if GGUF_QUANTS.index(quant) <= GGUF_QUANTS.index("Q6_K") else _FOUR_BITS
    published = (model.native_quant, *(each.quant for each in model.downloads))
    return next((each for each in published if each in formats), formats[0])


@lru_cache(maxsize=256)
def weigh(model: Model, quant: str, gguf: bool, weights_gib: float | None = None) -> Weights:
    """Every tensor's type and size. A quant of the other kind of engine is weighed as that engine would."""
    quant = find_quant(quant)
    if weights_gib is not None:
        if not 0 < weights_gib < math.inf:
            raise InputError(f"weights_gib must be a positive size, not {weights_gib}")
        return _scaled(weigh(model, quant, gguf), weights_gib * GIB)

    if quant in GGUF_QUANTS and (gguf or quant not in VLLM_QUANTS):
        stored = store_as_read(model) if quant == model.file_quant else store_as_gguf(model, find_mix(model, quant))
        return assemble(model, quant, stored)
    weights = assemble(model, quant, store_as_checkpoint(model, quant))
    return _scaled(weights, model.native_bytes) if model.native_bytes and quant == model.native_quant else weights


def _scaled(weights: Weights, size: float) -> Weights:
    factor = size / weights.bytes
    distinct = {id(layer): layer for layer in (weights.inputs, *weights.layers, weights.output)}
    scaled = {
        key: StoredLayer(tuple(replace(stored, bytes=math.ceil(stored.bytes * factor)) for stored in layer.tensors))
        for key, layer in distinct.items()
    }
    return replace(
        weights,
        inputs=scaled[id(weights.inputs)],
        layers=tuple(scaled[id(layer)] for layer in weights.layers),
        output=scaled[id(weights.output)],
        tied_bytes=math.ceil(weights.tied_bytes * factor),
    )
