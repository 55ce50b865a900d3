"""The type that each GGUF quant gives each tensor, after `llama_tensor_get_type` in llama.cpp's src/llama-quant.cpp.

Quants below 3.4 bits are taken to be made with an importance matrix, which most of them need; the rest without.
"""

from collections.abc import Callable
from typing import NamedTuple

Names = tuple[str, ...]  # How the names of some tensors begin.

OUTPUT: Names = ("output.",)
EMBEDDING: Names = ("token_embd.", "per_layer_token_embd.")
QUERY: Names = ("attn_q.",)
KEY: Names = ("attn_k.",)
VALUE: Names = ("attn_v.", "attn_qkv.", "attn_kv_b.")
MIXED: Names = ("attn_output.",)
UP: Names = ("ffn_up", "ffn_gate")
DOWN: Names = ("ffn_down",)
EXPERTS: Names = ("ffn_up_exps.", "ffn_gate_exps.", "ffn_gate_up_exps.", "ffn_down_exps.")


class Place(NamedTuple):
    """What a rule may ask about a layer and its model."""

    layer: int
    layers: int
    values_before: int  # Tensors named in VALUE: in earlier layers, and in the whole model.
    values: int
    downs_before: int
    queries_a_key: int
    experts: int
    is_70b: bool


Condition = Callable[[Place], bool]


class Rule(NamedTuple):
    names: Names
    type: str
    where: Condition = lambda _: True


class Mix(NamedTuple):
    base: str
    rules: tuple[Rule, ...] = ()  # The first that applies wins.


def _more_bits(index: int, count: int) -> bool:
    """The first and last eighths, and every third between."""
    return index < count // 8 or index >= 7 * count // 8 or (index - count // 8) % 3 == 2


def favoured(place: Place) -> bool:
    return _more_bits(place.layer, place.layers)


def _favoured_value(place: Place) -> bool:
    return _more_bits(place.values_before, place.values)


def _first_eighth(place: Place) -> bool:
    return place.layer < place.layers // 8


def _middle(place: Place) -> bool:
    return place.layers // 8 <= place.layer < 7 * place.layers // 8


def _grouped(place: Place) -> bool:
    return place.queries_a_key >= 4


def _eight_experts(place: Place) -> bool:
    return place.experts == 8


def _mix(base: str, *rules: Rule, output: str = "Q6_K", eight_expert_mixed: str = "Q5_K") -> Mix:
    """Adds what quants of 2.6 to 6.6 bits share: more bits where a tensor is small beside the rest of its model."""
    value_rules = [rule for rule in (*rules, Rule(VALUE, base)) if rule.names is VALUE]
    return Mix(
        base,
        (
            Rule(OUTPUT, output),
            Rule(KEY + VALUE, "Q8_0", _eight_experts),
            Rule(MIXED, eight_expert_mixed, _eight_experts),
            *(each for rule in value_rules for each in _raised_for_70b(rule)),
            *(rule for rule in rules if rule.names is not VALUE),
        ),
    )


def _raised_for_70b(rule: Rule) -> tuple[Rule, ...]:
    if rule.type in ("Q3_K", "Q4_K"):
        return Rule(VALUE, "Q5_K", lambda place: place.is_70b and rule.where(place)), rule
    return (rule,)


def _uniform(base: str, *rules: Rule) -> Mix:
    return _mix(base, *rules, eight_expert_mixed=base)


def _tiny(base: str, raised: str, mixed: str) -> Mix:
    """The IQ1 and IQ2 quants."""
    return Mix(
        base,
        (
            Rule(OUTPUT, "Q5_K"),
            Rule(VALUE, "Q4_K", lambda place: _grouped(place) or place.experts >= 4),
            Rule(EMBEDDING + VALUE, raised),
            Rule(KEY, "Q4_K", _eight_experts),
            Rule(DOWN, raised, lambda place: place.downs_before < place.layers // 8),
            Rule(MIXED, "Q5_K", _eight_experts),
            Rule(MIXED, mixed),
        ),
    )


_GROUPED_Q4_K = Rule(VALUE, "Q4_K", _grouped)
_MEDIUM = (Rule(VALUE, "Q6_K", _favoured_value), Rule(DOWN, "Q6_K", favoured))
_IQ4 = (Rule(VALUE, "Q5_K", _grouped), Rule(DOWN, "Q5_K", _first_eighth))

STANDARD_MIXES = {
    "F16": Mix("F16"),
    "FP16": Mix("F16"),
    "BF16": Mix("BF16"),
    "Q8_0": Mix("Q8_0"),
    "MXFP4": Mix("Q8_0", (Rule((*EXPERTS, "attn_k_b.", "attn_v_b."), "MXFP4"),)),
    **{base: _uniform(base) for base in ("Q6_K", "Q5_1", "Q5_0", "Q4_1", "Q4_0")},
    "Q5_K_M": _uniform("Q5_K", *_MEDIUM),
    "Q5_K_S": _uniform("Q5_K"),
    "Q4_K_M": _mix("Q4_K", *_MEDIUM),
    "Q4_K_S": _mix("Q4_K", Rule(VALUE, "Q5_K", lambda at: at.values_before < 4), Rule(DOWN, "Q5_K", _first_eighth)),
    "IQ4_NL": _mix("IQ4_NL", *_IQ4),
    "IQ4_XS": _mix("IQ4_XS", *_IQ4),
    "Q3_K_L": _mix("Q3_K", Rule(VALUE, "Q5_K"), Rule(DOWN + MIXED, "Q5_K"), eight_expert_mixed="Q3_K"),
    "Q3_K_M": _mix(
        "Q3_K",
        Rule(VALUE, "Q5_K", lambda at: at.values_before < 2),
        Rule(VALUE, "Q4_K"),
        Rule(DOWN, "Q5_K", lambda at: at.layer < at.layers // 16),
        Rule(DOWN + MIXED, "Q4_K"),
    ),
    "Q3_K_S": _mix("Q3_K"),
    "IQ3_M": _mix(
        "IQ3_S",
        Rule(VALUE, "Q4_K"),
        Rule(DOWN, "Q4_K", lambda at: _first_eighth(at) or (_eight_experts(at) and favoured(at))),
        Rule(MIXED, "Q4_K"),
    ),
    "IQ3_S": _mix("IQ3_S", _GROUPED_Q4_K),
    "IQ3_XS": _mix("IQ3_S", _GROUPED_Q4_K, Rule(QUERY + KEY, "IQ3_XXS"), Rule(UP, "IQ3_XXS", _middle)),
    "IQ3_XXS": _mix(
        "IQ3_XXS", _GROUPED_Q4_K, Rule(QUERY + KEY, "IQ2_S"), Rule(EMBEDDING + MIXED, "IQ3_S"), output="Q5_K"
    ),
    "Q2_K": _mix("Q2_K", _GROUPED_Q4_K, Rule(VALUE, "Q3_K"), Rule(DOWN + MIXED, "Q3_K")),
    "Q2_K_S": _uniform("Q2_K", _GROUPED_Q4_K, Rule(DOWN, "Q4_K", _first_eighth)),
    "IQ2_M": _tiny("IQ2_S", "IQ3_S", "IQ3_S"),
    "IQ2_S": _tiny("IQ2_XS", "IQ3_S", "IQ3_S"),
    "IQ2_XS": _tiny("IQ2_XS", "Q2_K", "IQ2_XS"),
    "IQ2_XXS": _tiny("IQ2_XXS", "Q2_K", "IQ2_XXS"),
    "IQ1_M": _tiny("IQ1_M", "Q2_K", "IQ2_XXS"),
    "IQ1_S": _tiny("IQ1_S", "Q2_K", "IQ2_XXS"),
}
