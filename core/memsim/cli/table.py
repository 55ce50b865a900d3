"""Columns of plain text, and the other forms in which a command prints a table."""

import argparse
from collections.abc import Container, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from memsim.advice.tables import Table

_FORMATS = {"json": "print JSON", "csv": "print CSV, for a spreadsheet", "markdown": "print Markdown, for a forum post"}


def table(rows: Sequence[Sequence[str]], figures: Container[int] = ()) -> str:
    """The columns whose indexes are in `figures` are aligned on the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]

    def padded(index: int, cell: str) -> str:
        return cell.rjust(widths[index]) if index in figures else cell.ljust(widths[index])

    return "\n".join("  ".join(padded(*cell) for cell in enumerate(row)).rstrip() for row in rows)


def add_format_flags(parser: argparse.ArgumentParser) -> list[str]:
    """They set `format`, which is otherwise "text". Returns their names."""
    group = parser.add_mutually_exclusive_group()
    for name, summary in _FORMATS.items():
        group.add_argument(f"--{name}", dest="format", action="store_const", const=name, default="text", help=summary)
    return [f"--{name}" for name in _FORMATS]


def render(results: "Table", form: str) -> str:
    if form == "text":
        return table(results.text_rows(), [index for index, column in enumerate(results.columns) if column.show])
    return results.to_markdown() if form == "markdown" else results.to_csv().removesuffix("\n")
