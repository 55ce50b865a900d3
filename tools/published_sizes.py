"""Compares estimated GGUF sizes with published files: python -m tools.published_sizes FACTS"""

import argparse
import statistics
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from memsim.models.catalogue import find_model, list_models
from memsim.models.model import Model
from memsim.models.quants import weigh
from memsim.units import GB, GIB, MIB
from tools.build_models import read_table
from tools.model_names import gguf_quant

_UNITS = {"bytes": 1, "MB": GB // 1000, "GB": GB, "TB": 1000 * GB, "MiB": MIB, "GiB": GIB}


class Published(NamedTuple):
    model: Model
    quant: str
    bytes: float  # Of the text model.


def read_published(facts: Path) -> Iterator[Published]:
    known = {each for entry in list_models() for each in (entry.id, *entry.aliases)}
    for row in read_table(facts / "gguf_published_sizes.csv"):
        if row["model"] in known:
            model = find_model(row["model"])
            quant = gguf_quant(model, row["quant"])
            size = float(row["bytes"] or row["size"]) * _UNITS[row["unit"].split()[0]]
            vision = weigh(model, quant, True).vision_bytes if "vision tower included" in row["note"] else 0
            yield Published(model, quant, size - vision)


def summary(errors: list[float]) -> str:
    sizes = [abs(error) for error in errors]
    worst_tenth = statistics.quantiles(sizes, n=10)[-1]
    return f"{len(sizes):,} files, median {statistics.median(sizes):.1%}, 90th percentile {worst_tenth:.1%}"


def report(facts: Path) -> None:
    files = list(read_published(facts))
    groups: dict[str, Callable[[str], bool]] = {
        "All": lambda _: True,
        "UD- and IQ": lambda quant: quant.startswith(("UD-", "IQ")),
        "UD-": lambda quant: quant.startswith("UD-"),
        "IQ": lambda quant: quant.startswith("IQ"),
    }
    for name, holds in groups.items():
        errors = [weigh(model, quant, True).bytes / size - 1 for model, quant, size in files if holds(quant)]
        print(f"{name}: {summary(errors)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("facts", type=Path)
    report(parser.parse_args().facts)
