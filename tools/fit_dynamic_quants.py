"""Tunes the recipes of the UD- quants to published file sizes: python -m tools.fit_dynamic_quants FACTS

Each recipe starts from what its name suggests, and a type moves only where that brings the sizes clearly nearer.
"""

import argparse
from functools import cache
from pathlib import Path

from memsim.models.gguf_storage import store_as_gguf
from memsim.models.model import Model
from memsim.models.publisher_mixes import RECIPES_FILE, Recipe, recipe_group
from memsim.models.tensor_types import value_bytes
from memsim.models.weights import assemble
from tools.build_models import write
from tools.published_sizes import Published, read_published, summary

_LADDER = (
    *("IQ1_S", "IQ1_M", "IQ2_XXS", "IQ2_XS", "IQ2_S", "Q2_K", "IQ3_XXS", "IQ3_S"),
    *("IQ4_XS", "Q4_K", "Q5_K", "Q6_K", "Q8_0", "BF16"),
)
_COST_OF_A_MOVE = 0.004  # The relative error that one rung must win back, on a single file.

# The bulk type, the down type, and the type of everything sensitive.
_STARTS = {
    "UD-Q8_K_XL": ("Q8_0", "Q8_0", "BF16"),
    "UD-Q6_K_XL": ("Q6_K", "Q8_0", "Q8_0"),
    **dict.fromkeys(("UD-Q6_K", "UD-Q6_K_S"), ("Q6_K", "Q6_K", "Q8_0")),
    **dict.fromkeys(("UD-Q5_K_XL", "UD-Q5_K_M"), ("Q5_K", "Q6_K", "Q8_0")),
    "UD-Q5_K_S": ("Q5_K", "Q5_K", "Q8_0"),
    **dict.fromkeys(("UD-Q4_K_XL", "UD-Q4_K_M"), ("Q4_K", "Q5_K", "Q6_K")),
    **dict.fromkeys(("UD-Q4_K_L", "UD-Q4_K_S"), ("Q4_K", "Q4_K", "Q6_K")),
    "UD-IQ4_NL_XL": ("IQ4_XS", "Q4_K", "Q6_K"),
    "UD-IQ4_NL": ("IQ3_S", "Q4_K", "Q6_K"),
    "UD-IQ4_XS": ("IQ3_S", "IQ4_XS", "Q6_K"),
    **dict.fromkeys(("UD-Q3_K_XL", "UD-Q3_K_M"), ("IQ3_S", "IQ4_XS", "Q5_K")),
    "UD-Q3_K_S": ("IQ3_XXS", "IQ3_S", "Q5_K"),
    "UD-IQ3_S": ("IQ2_S", "IQ3_S", "Q5_K"),
    "UD-IQ3_XXS": ("IQ2_S", "IQ3_XXS", "Q5_K"),
    "UD-Q2_K_XL": ("Q2_K", "IQ3_XXS", "Q4_K"),
    "UD-IQ2_M": ("IQ2_XS", "IQ3_XXS", "Q4_K"),
    "UD-IQ2_XXS": ("IQ2_XXS", "IQ2_S", "Q4_K"),
    "UD-IQ1_M": ("IQ1_M", "IQ2_XS", "Q4_K"),
    "UD-IQ1_S": ("IQ1_S", "IQ2_XXS", "Q4_K"),
    "UD-TQ1_0": ("IQ1_S", "IQ1_M", "Q4_K"),
}


@cache
def estimated_bytes(model: Model, recipe: Recipe) -> int:
    return assemble(model, "", store_as_gguf(model, recipe.mix(model.has_experts))).bytes


def error(file: Published, recipe: Recipe) -> float:
    return estimated_bytes(file.model, recipe) / file.bytes - 1


def is_plausible(recipe: Recipe) -> bool:
    embedding, output, sensitive, bulk, down, favoured_down = map(value_bytes, recipe)
    # 16 bits in what every token reads could match a size, but would misjudge the speed.
    in_range = "BF16" not in recipe or recipe.bulk == "Q8_0"
    return in_range and bulk <= down <= favoured_down and bulk <= embedding <= output and bulk <= sensitive


def neighbours(recipe: Recipe) -> list[Recipe]:
    """The recipes with one type a rung higher or lower."""
    moved = (
        recipe._replace(**{part: other})
        for part, kind in recipe._asdict().items()
        for other in _LADDER[max(0, _LADDER.index(kind) - 1) : _LADDER.index(kind) + 2]
    )
    return list(filter(is_plausible, moved))


def fit(quant: str, files: list[Published]) -> Recipe:
    bulk, down, sensitive = _STARTS[quant]
    start = Recipe(max(bulk, "Q4_K", key=value_bytes), sensitive, sensitive, bulk, down, down)

    def cost(recipe: Recipe) -> float:
        rungs = sum(abs(_LADDER.index(ours) - _LADDER.index(first)) for ours, first in zip(recipe, start, strict=True))
        return sum(abs(error(file, recipe)) for file in files) + _COST_OF_A_MOVE * rungs

    best = start
    while True:
        # Two moves at once, since raising one type often calls for lowering another.
        nearest = min((second for first in neighbours(best) for second in neighbours(first)), key=cost)
        if cost(nearest) >= cost(best):
            return best
        best = nearest


def build(facts: Path) -> None:
    files = [file for file in read_published(facts) if file.quant in _STARTS]
    recipes: dict[str, dict[str, str]] = {}
    held_out = []
    for group in sorted({recipe_group(file.model) for file in files}):
        for quant in _STARTS:
            own = [file for file in files if file.quant == quant and recipe_group(file.model) == group]
            recipes.setdefault(group, {})[quant] = " ".join(fit(quant, own))
            for file in own:
                others = [other for other in own if other.model.layers != file.model.layers]
                held_out.append(error(file, fit(quant, others)))
    source = "Tuned by tools/fit_dynamic_quants.py to the sizes of Unsloth's GGUF files."
    write(RECIPES_FILE, {"source": source, "columns": " ".join(Recipe._fields), "recipes": recipes})
    print(f"With each model's shape left out of its own fit: {summary(held_out)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("facts", type=Path)
    build(parser.parse_args().facts)
