"""The results of searches as tables, whose cells are text for people and plain values for spreadsheets and sorting."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from memsim.advice.compare import compare, format_wait
from memsim.advice.export import Cell, markdown_table, to_csv
from memsim.estimate import Estimate
from memsim.scenario import Scenario
from memsim.units import GIB, format_figure, format_params, format_tokens

if TYPE_CHECKING:
    from memsim.advice.fixes import Fix
    from memsim.advice.shortlist import Row
    from memsim.advice.sizing import Deployment


class Column(NamedTuple):
    title: str
    show: Callable[[Any], str] | None = None  # For a figure.
    unit: str = ""  # Of the plain value, where `show` chooses its own.


@dataclass(frozen=True)
class Table:
    columns: tuple[Column, ...]
    values: list[Sequence[Cell]]

    def text_rows(self) -> list[Sequence[str]]:
        """The header, then the rows."""
        body = (
            ["" if cell is None else (column.show or str)(cell) for column, cell in zip(self.columns, row, strict=True)]
            for row in self.values
        )
        return [[column.title for column in self.columns], *body]

    def to_csv(self) -> str:
        return to_csv([[f"{column.title} {column.unit}".strip() for column in self.columns], *self.values])

    def to_markdown(self) -> str:
        return markdown_table(self.text_rows())


def fix_table(fixes: Iterable["Fix"]) -> Table:
    columns = tuple(map(Column, ("Change", "Cost", "Effect", "Settings")))
    return Table(columns, [(fix.title, str(fix.cost), fix.effect, fix.how) for fix in fixes])


def shortlist_table(rows: Iterable["Row"]) -> Table:
    columns = (
        *(Column("Model"), Column("Parameters", format_params), Column("Quant"), Column("GiB", "{:.1f}".format)),
        *(Column("Verdict"), Column("tok/s", format_figure), Column("tok/s when full", format_figure)),
        *(Column("Longest context", format_tokens), Column("Note")),
    )
    values: list[Sequence[Cell]] = [
        (
            *(row.scenario.model.name, row.scenario.model.params, row.scenario.quant, row.weights_bytes / GIB),
            *(str(row.verdict), row.decode_tok_s, row.filled_tok_s, row.longest_context, row.quality_warning),
        )
        for row in rows
    ]
    return Table(columns, values)


def deployment_table(deployments: Iterable["Deployment"], scenario: Scenario, price: float | None = None) -> Table:
    """The price is that of the scenario's GPU, so other GPUs get no cost."""
    count = "{:,}".format
    columns = (
        *(Column("GPUs", count), Column("With margin", count), Column("GPU"), Column("Format"), Column("Replicas")),
        *(Column("Users each", count), Column("tok/s", format_figure), Column("First token", format_wait, "(ms)")),
        Column("GPU-hours/M tokens", format_figure),
        *[Column("Cost/M tokens", lambda cost: format_figure(cost, 3))] * (price is not None),
    )

    def cells(deployment: "Deployment") -> Sequence[Cell]:
        replica, speed = deployment.replica.scenario, deployment.speed
        return (
            *(deployment.gpus, deployment.gpus_with_margin, deployment.gpu.name, deployment.format, deployment.shape),
            *(replica.workload.concurrency, speed.decode_tok_s, speed.ttft_ms, deployment.cost_per_million(1)),
            deployment.cost_on(scenario.machine.gpus[0], price),
        )[: len(columns)]

    return Table(columns, list(map(cells, deployments)))


def comparison_table(answers: Sequence[Estimate], names: Sequence[str]) -> Table:
    columns = (Column(""), *map(Column, names), *[Column("Differs")] * (len(answers) > 1))
    rows = ((row.label, *row.cells, "yes" if row.differs else None) for row in compare(answers))
    return Table(columns, [row[: len(columns)] for row in rows])
