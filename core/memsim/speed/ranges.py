"""The range that holds 80% of real runs, from the errors on sources that were left out of the fit."""

from collections.abc import Mapping

from memsim.engines.placement import Placement, Verdict
from memsim.speed.constants import fit_results

REGIMES = {Verdict.ALL_ON_GPU: "resident", Verdict.CPU_OFFLOAD: "offloaded"}
# Judgements. No load time was measured, no SSD run timed a prompt, and one source measured all their replies.
LOAD_FACTORS = (0.5, 2.0)
SSD_FACTORS = {"decode_tok_s": (0.5, 1.5), "prefill_tok_s": (0.4, 1.5)}

Factors = tuple[float, float]


def widening(sources: int) -> float:
    """The power on a range's factors, for hardware and a backend that so many sources have measured."""
    return float((3.25 / (sources + 0.25)) ** 0.3)


def evidence(scopes: tuple[str, ...], sources: Mapping[str, int]) -> int:
    """The sources behind the least measured of a processor's engine, backend and generation."""
    return min(sources.get(scope, 0) for scope in scopes[:3])


def likely_ranges(
    figures: Mapping[str, float], placement: Placement, scopes: tuple[str, ...], prompts_share: float
) -> dict[str, tuple[float, float]]:
    factors = _measured_factors(placement, scopes)

    def inverse(name: str) -> Factors:
        return 1 / factors[name][1], 1 / factors[name][0]

    # Each engine was measured on some figures; the rest follow from those.
    if "tpot_ms" in factors:
        factors |= {"decode_tok_s": inverse("tpot_ms"), "prefill_tok_s": inverse("ttft_ms")}
    else:
        pairs = zip(factors["decode_tok_s"], factors["prefill_tok_s"], strict=True)
        low, high = (decode ** (1 - prompts_share) * prefill**prompts_share for decode, prefill in pairs)
        factors |= {"tpot_ms": inverse("decode_tok_s"), "ttft_ms": inverse("prefill_tok_s"), "total_tok_s": (low, high)}
    factors |= {"ttft_p95_ms": factors["ttft_ms"], "load_s": LOAD_FACTORS}
    return {name: (value * factors[name][0], value * factors[name][1]) for name, value in figures.items()}


def _measured_factors(placement: Placement, scopes: tuple[str, ...]) -> dict[str, Factors]:
    if placement.verdict is Verdict.SSD_SPILL:
        return dict(SSD_FACTORS)
    results = fit_results()
    power = widening(evidence(scopes, results["sources"]))
    typical = results["ranges"][REGIMES.get(placement.verdict, "serving")]
    return {name: (low**power, high**power) for name, (low, high) in typical.items()}
