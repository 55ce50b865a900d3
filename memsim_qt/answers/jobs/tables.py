"""The rows of the shortlist and of a deployment search."""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from memsim.advice.compare import format_rate, format_wait
from memsim.advice.shortlist import shortlist
from memsim.advice.sizing import Deployment, Targets, alternatives, size, why_none
from memsim.units import GIB, format_bytes, format_params, format_tokens
from memsim_qt.answers.jobs.parcels import Cell, Parcel, Row, pack, unpack, words


class Plan(NamedTuple):
    row: Row  # Without its costs, which follow the prices typed in.
    gpu: str
    gpus: int
    gpus_with_margin: int | None
    shape: str
    cost_at_unit_price: float  # Of a million reply tokens.
    as_asked: bool  # On the scenario's own GPU, and in its format.


def models_that_run(parcel: Parcel, min_tok_s: float, quant: str | None) -> Iterator[Row]:
    for found in shortlist(unpack(parcel), min_tok_s, quant):
        assert found.speed
        model = found.scenario.model
        active = f", {format_params(model.active_params)} active" if model.has_experts else ""
        cells = (
            words(model.name),
            Cell(format_params(model.params) + active, model.params),
            words(found.scenario.quant),
            Cell(format_bytes(found.weights_bytes), found.weights_bytes / GIB),
            Cell(found.verdict, found.verdict, found.verdict),
            _rate(found.speed.decode_tok_s),
            _rate(found.filled_tok_s),
            _wait(found.speed.ttft_ms),
            Cell(format_tokens(found.longest_context), found.longest_context),
        )
        yield Row(cells, pack(found.scenario), found.quality_warning or "")


def deployments(parcel: Parcel, targets: Targets) -> Iterator[Plan | str]:
    """Starts with a sentence on why, if the scenario's own GPU and format can't meet the targets."""
    scenario = unpack(parcel)
    asked = size(scenario, targets)
    if not asked:
        yield why_none(scenario)
    for found in chain(asked, alternatives(scenario, targets)):
        yield _plan(found, any(found is each for each in asked))


def _plan(found: Deployment, as_asked: bool) -> Plan:
    scenario, speed, margin = found.replica.scenario, found.replica.speed, found.gpus_with_margin
    assert speed
    gpu = found.gpu.name
    cells = (
        words(gpu),
        words(found.format),
        Cell(f"{found.gpus:,}", found.gpus),
        words(found.shape),
        Cell(f"{margin:,}" if margin else "none", margin),
        _rate(speed.decode_tok_s),
        _wait(speed.ttft_ms),
        _rate(found.total_tok_s),
    )
    return Plan(Row(cells, pack(scenario)), gpu, found.gpus, margin, found.shape, found.cost_per_million(1), as_asked)


def _rate(tok_s: float) -> Cell:
    return Cell(format_rate(tok_s), tok_s)


def _wait(milliseconds: float) -> Cell:
    return Cell(format_wait(milliseconds), milliseconds)
