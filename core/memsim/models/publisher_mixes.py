"""Mixes that publishers make with llama-quantize's overrides.

Their recipes vary by model and are not published, so these rules are tuned to the sizes of their files.
"""

from memsim.models.mixes import EMBEDDING, EXPERTS, OUTPUT, STANDARD_MIXES, Mix, Rule


def _with_large_ends(quant: str) -> Mix:
    """bartowski's _L and _XL quants keep the embedding and the output at 8 bits."""
    base, rules = STANDARD_MIXES[quant]
    return Mix(base, (Rule(EMBEDDING + OUTPUT, "Q8_0"), *rules))


PUBLISHER_MIXES = {
    "Q6_K_L": _with_large_ends("Q6_K"),
    "Q5_K_L": _with_large_ends("Q5_K_M"),
    "Q4_K_L": _with_large_ends("Q4_K_M"),
    "Q3_K_XL": _with_large_ends("Q3_K_L"),
    "Q2_K_L": _with_large_ends("Q2_K"),
    **{
        f"UD-{name}": STANDARD_MIXES[like]
        for like, names in {
            "Q8_0": "Q8_K_XL",
            "Q6_K": "Q6_K_XL Q6_K Q6_K_S",
            "Q5_K_M": "Q5_K_XL Q5_K_M Q5_K_S",
            "Q4_K_M": "Q4_K_XL Q4_K_L Q4_K_M Q4_K_S",
            "IQ4_XS": "IQ4_NL_XL IQ4_NL IQ4_XS",
            "Q3_K_M": "Q3_K_XL Q3_K_M Q3_K_S",
            "IQ3_XXS": "IQ3_S IQ3_XXS",
            "Q2_K": "Q2_K_XL IQ2_M",
            "IQ2_XS": "IQ2_XXS",
            "IQ1_M": "IQ1_M IQ1_S TQ1_0",
        }.items()
        for name in names.split()
    },
}
