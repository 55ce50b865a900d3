"""Columns of plain text."""

from collections.abc import Container, Sequence


def table(rows: Sequence[Sequence[str]], figures: Container[int] = ()) -> str:
    """The columns whose indexes are in `figures` are aligned on the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]

    def padded(index: int, cell: str) -> str:
        return cell.rjust(widths[index]) if index in figures else cell.ljust(widths[index])

    return "\n".join("  ".join(padded(*cell) for cell in enumerate(row)).rstrip() for row in rows)
