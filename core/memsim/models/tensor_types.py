"""How many bytes each type of tensor takes."""

from memsim.models.model import Tensor
from memsim.units import ceil_div

# Values in a block, and the block's bytes (llama.cpp's ggml/src/ggml-common.h).
GGML_TYPES = {
    "F32": (1, 4),
    "F16": (1, 2),
    "BF16": (1, 2),
    "Q8_0": (32, 34),
    "Q6_K": (256, 210),
    "Q5_1": (32, 24),
    "Q5_0": (32, 22),
    "Q5_K": (256, 176),
    "Q4_1": (32, 20),
    "Q4_0": (32, 18),
    "Q4_K": (256, 144),
    "IQ4_NL": (32, 18),
    "IQ4_XS": (256, 136),
    "MXFP4": (32, 17),
    "Q3_K": (256, 110),
    "IQ3_S": (256, 110),
    "IQ3_XXS": (256, 98),
    "Q2_K": (256, 84),
    "IQ2_S": (256, 82),
    "IQ2_XS": (256, 74),
    "IQ2_XXS": (256, 66),
    "IQ1_M": (256, 56),
    "IQ1_S": (256, 50),
    # No quant here makes these, but a file may hold them.
    "TQ2_0": (256, 66),
    "TQ1_0": (256, 54),
    "NVFP4": (64, 36),
    "Q2_0": (64, 18),
    "Q1_0": (128, 18),
    "F8_E4M3": (1, 1),
    "I8": (1, 1),
    "I16": (1, 2),
    "I32": (1, 4),
    "I64": (1, 8),
    "F64": (1, 8),
}

CHECKPOINT_QUANTS = ("BF16", "FP16", "F16", "FP8", "INT8", "NVFP4", "MXFP4", "AWQ", "GPTQ")

# Bits of a value; values that share a scale (None: a whole row); bits of that scale.
CHECKPOINT_TYPES: dict[str, tuple[int, int | None, int]] = {
    "BF16": (16, None, 0),
    "F16": (16, None, 0),
    "FP8": (8, None, 32),
    "INT8": (8, None, 32),
    "INT4": (4, 128, 16),
    "NVFP4": (4, 16, 8),
    "MXFP4": (4, 32, 8),
}


def value_bytes(ggml_type: str) -> float:
    values, size = GGML_TYPES[ggml_type]
    return size / values


def ggml_bytes(tensor: Tensor, ggml_type: str) -> int:
    values, size = GGML_TYPES[ggml_type]
    return tensor.params // values * size


def checkpoint_bytes(tensor: Tensor, checkpoint_type: str, int4_group: int | None, zero_points: bool) -> int:
    bits, group, scale_bits = CHECKPOINT_TYPES[checkpoint_type]
    if checkpoint_type == "INT4":
        group = int4_group or group
    row = tensor.shape[0]
    groups = tensor.params // row * ceil_div(row, group or row)
    zero_bits = bits if zero_points and group else 0
    return ceil_div(tensor.params * bits + groups * (scale_bits + zero_bits), 8)
