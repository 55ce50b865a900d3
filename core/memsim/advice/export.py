"""Answers to take away: tables as CSV, and Markdown for a forum post. Users' text stays text in both."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from memsim.advice.compare import describe_gpus, describe_ram, describe_requests, format_rate, format_wait
from memsim.engines import place
from memsim.estimate import Estimate
from memsim.models.paths import without_folders
from memsim.units import format_bytes, format_figure, format_tokens, plural

Cell = str | float | None
_FORMULA_STARTS = ("=", "+", "-", "@")
# What could start emphasis, a link, a tag, an entity, a mention or a cell. An underscore inside a word starts nothing.
_MARKUP = re.compile(r"[\\`*\[\]<>|~&#@$^]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")


def to_csv(rows: Iterable[Sequence[Cell]]) -> str:
    """The first row is the header. Save it as "utf-8-sig", by which Excel knows the encoding."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_csv_cell, row) for row in rows)
    return text.getvalue()


def markdown_table(rows: Sequence[Sequence[str]]) -> str:
    """The first row is the header."""
    header, *body = ([markdown_text(cell) for cell in row] for row in rows)
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *body))


def markdown_text(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def markdown_summary(answer: Estimate) -> str:
    scenario, placement, workload = answer.scenario, answer.placement, answer.scenario.workload
    subject = markdown_text(f"{scenario.model.name} {scenario.quant}")
    machine = f"{describe_gpus(scenario.machine)}, {describe_ram(scenario.machine)}"
    engine = f"{scenario.engine.name} {placement.settings['version']}"
    lines = [
        f"Context: {format_tokens(placement.limits.request_tokens)} a request",
        f"Workload: {plural(workload.concurrency, 'client')}, {describe_requests(workload)}",
        f"Memory: {_memory(answer)}",
    ]
    if speed := answer.speed:
        low, high = map(format_figure, speed.ranges["decode_tok_s"])
        lines.append(
            f"Speed: {format_rate(speed.decode_tok_s)} a request (likely {low} to {high}), "
            f"first token in {format_wait(speed.ttft_ms)}; limited by {speed.limited_by}"
        )
    command = place(scenario.model_copy(update={"model": without_folders(scenario.model)})).command
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", command))])
    paragraphs = [
        f"**{subject}** on {markdown_text(f'{machine}, with {engine}')}",
        f"**{placement.verdict}**: {markdown_text(placement.reason)}",
        "\n".join(f"- {markdown_text(line)}" for line in lines),
        f"{fence}\n{command}\n{fence}",
        "*Estimated by MemSim, not measured.*",
    ]
    return "\n\n".join(paragraphs)


def _memory(answer: Estimate) -> str:
    layout = answer.placement.layout
    used, capacity = sum(gpu.used for gpu in layout.gpus), sum(gpu.capacity for gpu in layout.gpus)
    parts = [f"{format_bytes(used)} of {format_bytes(capacity)} VRAM"] * bool(capacity)
    parts.append(f"{format_bytes(layout.ram.used)} of {format_bytes(layout.ram.capacity)} RAM")
    return ", ".join(parts + [f"{format_bytes(layout.ssd.weights)} on the SSD"] * bool(layout.ssd.weights))


def _csv_cell(cell: Cell) -> Cell:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe comes first."""
    if not isinstance(cell, str):
        return float(f"{cell:.6g}") if isinstance(cell, float) else cell
    text = " ".join(cell.split())
    return f"'{text}" if len(text) > 1 and text.startswith(_FORMULA_STARTS) else text
