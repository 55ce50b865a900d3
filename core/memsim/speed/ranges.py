"""The range that holds 80% of real runs, from the errors on sources that were left out of the fit."""

from collections.abc import Mapping

from memsim.engines.placement import Placement, Verdict
from memsim.speed.constants import fit_results

REGIMES = {Verdict.ALL_ON_GPU: "resident", Verdict.CPU_OFFLOAD: "offloaded", Verdict.SSD_SPILL: "ssd"}
ENOUGH_SOURCES = 3
WIDENING_PER_MISSING_SOURCE = 0.15
LOAD_FACTORS = (0.5, 2.0)  # A judgement: no load times were measured.


def regime(placement: Placement) -> str:
    return REGIMES.get(placement.verdict, "serving")


def likely_ranges(
    figures: Mapping[str, float], placement: Placement, scopes: tuple[str, ...], prompts_share: float
) -> dict[str, tuple[float, float]]:
    results = fit_results()
    factors = results["ranges"][regime(placement)]
    sources = min(results["sources"].get(scope, 0) for scope in scopes[:3])
    widening = 1 + WIDENING_PER_MISSING_SOURCE * max(0, ENOUGH_SOURCES - sources)

    def inverse(name: str) -> tuple[float, float]:
        return 1 / factors[name][1], 1 / factors[name][0]

    # Each engine was measured on some figures; the rest follow from those.
    if "tpot_ms" in factors:
        factors = factors | {"decode_tok_s": inverse("tpot_ms"), "prefill_tok_s": inverse("ttft_ms")}
    else:
        pairs = zip(factors["decode_tok_s"], factors["prefill_tok_s"], strict=True)
        total = [decode ** (1 - prompts_share) * prefill**prompts_share for decode, prefill in pairs]
        factors = factors | {"tpot_ms": inverse("decode_tok_s"), "ttft_ms": inverse("prefill_tok_s")}
        factors["total_tok_s"] = total
    factors |= {"ttft_p95_ms": factors["ttft_ms"], "load_s": LOAD_FACTORS}
    return {
        name: (value * factors[name][0] ** widening, value * factors[name][1] ** widening)
        for name, value in figures.items()
    }
