"""The quants that advice chooses among, and what each costs in quality."""

from memsim.estimate import Estimate
from memsim.models.model import Model
from memsim.models.quants import default_quant, nearest_quant, weigh
from memsim.scenario import Scenario

# Best first.
_FULL_GGUF = ("Q8_0", "Q6_K", "Q5_K_M", "Q4_K_M")
_REDUCED_GGUF = ("IQ4_XS", "Q3_K_M", "IQ3_XXS")
_LAST_RESORT_GGUF = ("Q2_K", "IQ2_XXS")
# By the digit in a GGUF quant's name. These are judgements, not measurements.
_LOSSES = {8: "almost no", 6: "almost no", 5: "a slight", 4: "a small", 3: "a noticeable", 2: "a large", 1: "a severe"}


def usual_quants(model: Model, gguf: bool) -> tuple[str, ...]:
    """Best first, down to four bits. No quant is better than the format in which the model was released."""
    if gguf:
        return ("MXFP4",) if default_quant(model, gguf) == "MXFP4" else _FULL_GGUF
    native = weigh(model, model.native_quant, gguf).bytes
    smaller = (nearest_quant(model, quant, gguf) for quant in ("Q8_0", "Q4_K_M"))
    return (model.native_quant, *(quant for quant in smaller if weigh(model, quant, gguf).bytes < 0.9 * native))


def reduced_quants(model: Model, gguf: bool, last_resort: bool = False) -> tuple[str, ...]:
    """Best first, below the usual ones. Experts that were trained in four bits gain little from them."""
    if not gguf or default_quant(model, gguf) == "MXFP4":
        return ()
    return _REDUCED_GGUF + _LAST_RESORT_GGUF * last_resort


def with_quant(scenario: Scenario, quant: str) -> Scenario:
    """A size that the user gave holds only for their quant."""
    if quant == scenario.quant:
        return scenario
    return scenario.model_copy(update={"quant": quant, "weights_gib": None})


def bits(quant: str) -> int:
    if quant in ("F16", "FP16", "BF16"):
        return 16
    return next((int(letter) for letter in quant if letter.isdigit()), 4)


def quality_loss(weight_bits: int) -> str:
    """Against the model as released: "a small loss of quality"."""
    return f"{_LOSSES.get(weight_bits, 'no')} loss of quality"


def quality_lost(before: Estimate, after: Estimate) -> str | None:
    """The worse of what a smaller quant and a smaller cache lose. An 8-bit cache counts as 5-bit weights."""
    widths = [bits(after.scenario.quant)] * is_smaller_quant(before.scenario, after.scenario)
    widths += [5 if after.placement.kernels.key_bytes >= 1 else 3] * is_smaller_cache(before, after)
    return quality_loss(min(widths)) if widths else None


def is_smaller_quant(before: Scenario, after: Scenario) -> bool:
    """A change of format between equal widths, such as AWQ to Q4_K_M, is no loss."""
    if bits(after.quant) != bits(before.quant):
        return bits(after.quant) < bits(before.quant)
    return after.quant != before.quant and bits(after.quant) < 16 and after.weights.bytes < 0.97 * before.weights.bytes


def is_smaller_cache(before: Estimate, after: Estimate) -> bool:
    old, new = before.placement.kernels, after.placement.kernels
    return new.key_bytes < min(old.key_bytes, 2) or new.value_bytes < min(old.value_bytes, 2)


def is_below_four_bits(before: Scenario, after: Scenario) -> bool:
    return bits(after.quant) < min(4, bits(before.quant))
