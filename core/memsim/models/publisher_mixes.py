"""Mixes that publishers make with llama-quantize's overrides."""

import json
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import memsim_data
from memsim.models.mixes import DOWN, EMBEDDING, EXPERTS, OUTPUT, STANDARD_MIXES, VALUE, Mix, Rule, favoured
from memsim.models.model import Model

RECIPES_FILE = Path(memsim_data.__file__).parent / "dynamic_quants.json"

# bartowski's quants that keep the embedding and the output at 8 bits, and the quant that each starts from.
_LARGE_ENDS = {"Q6_K_L": "Q6_K", "Q5_K_L": "Q5_K_M", "Q4_K_L": "Q4_K_M", "Q3_K_XL": "Q3_K_L", "Q2_K_L": "Q2_K"}
# Unsloth's files of these spend far fewer bits outside the experts than its files of later architectures.
_EARLY_ARCHITECTURES = ("llama", "llama4", "qwen2moe", "qwen3moe", "qwen3vlmoe", "deepseek2", "glm4moe")


class Recipe(NamedTuple):
    """The types of one of Unsloth's dynamic (UD-) quants.

    Unsloth chooses them model by model, so these are the types that come nearest to the sizes of its files.
    """

    embedding: str
    output: str
    sensitive: str  # Beside experts, every other matrix; else the values and the recurrent layers' own.
    bulk: str
    down: str
    favoured_down: str

    def mix(self, has_experts: bool) -> Mix:
        down = ("ffn_down_exps.",) if has_experts else DOWN
        rules = (
            Rule(("per_layer_token_embd.",), self.embedding),  # Even where tying would make it an output.
            Rule(OUTPUT, self.output),
            Rule(EMBEDDING, self.embedding),
            Rule(down, self.favoured_down, favoured),
            Rule(down, self.down),
        )
        if has_experts:
            return Mix(self.sensitive, (*rules, Rule(EXPERTS, self.bulk)))
        return Mix(self.bulk, (*rules, Rule((*VALUE, "ssm_"), self.sensitive)))


def recipe_group(model: Model) -> str:
    if not model.has_experts:
        return "dense"
    return "early experts" if model.architecture in _EARLY_ARCHITECTURES else "experts"


def find_mix(model: Model, quant: str) -> Mix:
    if quant.startswith("UD-"):
        return Recipe(*_recipes()[recipe_group(model)][quant].split()).mix(model.has_experts)
    if quant in _LARGE_ENDS:
        base, rules = STANDARD_MIXES[_LARGE_ENDS[quant]]
        return Mix(base, (Rule(EMBEDDING + OUTPUT, "Q8_0"), *rules))
    return STANDARD_MIXES[quant]


@cache
def _recipes() -> Any:
    return json.loads(RECIPES_FILE.read_bytes())["recipes"]
