"""The rows of the shortlist and of a deployment search."""

from collections.abc import Iterator
from typing import NamedTuple

from memsim.advice.compare import format_rate, format_wait
from memsim.advice.conclusions import Conclusion, of_shortlist, of_sizing
from memsim.advice.shortlist import shortlist
from memsim.advice.sizing import Deployment, Targets, alternatives, size
from memsim.units import GIB, format_bytes, format_params, format_tokens
from memsim_qt.answers.jobs.parcels import Cell, Parcel, Row, pack, unpack, words


class Plan(NamedTuple):
    row: Row  # Without its costs, which follow the prices typed in.
    gpu: str
    gpus: int
    cost_at_unit_price: float  # Of a million reply tokens.


def models_that_run(parcel: Parcel, min_tok_s: float, quant: str | None) -> Iterator[Row | Conclusion]:
    rows = []
    for found in shortlist(unpack(parcel), min_tok_s, quant, when_full=True):
        assert found.speed
        rows.append(found)
        model = found.scenario.model
        active = f", {format_params(model.active_params)} active" if model.has_experts else ""
        cells = (
            words(model.name),
            Cell(format_params(model.params) + active, model.params),
            Cell(found.scenario.quant + "*" * bool(found.quality_warning), found.scenario.quant),
            Cell(format_bytes(found.weights_bytes), found.weights_bytes / GIB),
            Cell(found.verdict, found.verdict, found.verdict),
            _rate(found.speed.decode_tok_s),
            _rate(found.filled_tok_s),
            _wait(found.speed.ttft_ms),
            Cell(format_tokens(found.longest_context), found.longest_context),
        )
        yield Row(cells, pack(found.scenario))
    yield of_shortlist(rows)


def deployments(parcel: Parcel, targets: Targets) -> Iterator[Plan | Conclusion]:
    scenario = unpack(parcel)
    asked, others = size(scenario, targets), []
    yield from map(_plan, asked)
    for found in alternatives(scenario, targets):
        others.append(found)
        yield _plan(found)
    yield of_sizing(scenario, targets, asked, others)


def _plan(found: Deployment) -> Plan:
    gpu, margin = found.gpu.name, found.gpus_with_margin
    cells = (
        words(gpu),
        words(found.format),
        Cell(f"{found.gpus:,}", found.gpus),
        words(found.shape),
        Cell(f"{margin:,}" if margin else "none", margin),
        _rate(found.speed.decode_tok_s),
        _wait(found.speed.ttft_ms),
        _rate(found.total_tok_s),
    )
    return Plan(Row(cells, pack(found.replica.scenario)), gpu, found.gpus, found.cost_per_million(1))


def _rate(tok_s: float) -> Cell:
    return Cell(format_rate(tok_s), tok_s)


def _wait(milliseconds: float) -> Cell:
    return Cell(format_wait(milliseconds), milliseconds)
