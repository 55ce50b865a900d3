"""The records in a benchmark's JSON, CSV or Markdown, among whatever else the terminal showed."""

import csv
import json
import re
from typing import Any

from memsim.errors import InputError

Record = dict[str, Any]


def json_records(text: str) -> list[Record]:
    """Of a list, of JSON Lines, or one object."""
    records, end = [], 0
    for start in re.finditer(r'\{\s*"', text):
        if start.start() >= end:
            try:
                record, end = json.JSONDecoder().raw_decode(text, start.start())
            except (ValueError, RecursionError):
                raise InputError("the benchmark's JSON is cut short or damaged") from None
            records.append(record)
    return records


def csv_records(text: str, column: str) -> list[Record]:
    """Below each header that has this column."""
    records: list[Record] = []
    header: list[str] = []
    delimiter = ","
    try:
        for line in text.splitlines():
            if found := column in line.lower():
                delimiter = max(",;\t", key=line.count)
            cells = [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])]
            if found:
                header = [cell.lower() for cell in cells]
            elif header and any(cells) and len(cells) > max(1, header.index(column)):
                records.append(dict(zip(header, cells, strict=False)))
    except (csv.Error, ValueError):
        raise InputError("the benchmark's CSV is damaged") from None
    return records


def markdown_records(text: str, column: str) -> list[Record]:
    """Below each header that has this column."""
    records: list[Record] = []
    header: list[str] = []
    for line in text.splitlines():
        cells = [cell.strip() for cell in line.strip().strip("|").split("|")]
        if column in cells:
            header = cells
        elif len(cells) == len(header) > 1 and cells[0].strip("-:"):
            records.append(dict(zip(header, cells, strict=True)))
    return records
