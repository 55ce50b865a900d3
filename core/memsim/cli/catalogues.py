"""`memsim models` and `memsim gpus`."""

import argparse
import json
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from memsim.cli.table import table
from memsim.errors import unknown
from memsim.hardware.gpus import Gpu, list_gpus
from memsim.models.catalogue import entry_for, list_models
from memsim.units import format_params, format_tokens


def add_commands(commands: "argparse._SubParsersAction[Any]") -> None:
    for name, summary, run in (("models", "list the models", run_models), ("gpus", "list the GPUs", run_gpus)):
        parser = commands.add_parser(name, help=summary, allow_abbrev=False)
        parser.add_argument("words", nargs="*", metavar="WORD", help="list only those whose names hold every word")
        parser.add_argument("--json", action="store_true", help="print JSON")
        parser.set_defaults(run=run, flags=["--json"])


def run_models(options: argparse.Namespace) -> None:
    from memsim.sources.models.kept import kept_models  # `memsim gpus` starts sooner without it.

    kept = [entry_for(each.model)._replace(id=each.name, name="(imported)") for each in kept_models()]
    known = [*list_models(), *kept]
    models = [model for model in known if _matches(options.words, (model.id, model.name, *model.aliases))]
    if not models:
        raise unknown("model", " ".join(options.words), (model.id for model in known))
    rows = [
        (each.id, each.name, *map(format_params, (each.params, each.active_params)), format_tokens(each.context_length))
        for each in models
    ]
    text = table([("Id", "Name", "Size", "Active", "Context"), *rows], figures=range(2, 5))
    _print(options, (model._asdict() for model in models), text)


def run_gpus(options: argparse.Namespace) -> None:
    gpus = [gpu for gpu in list_gpus() if _matches(options.words, (gpu.id, gpu.name, gpu.vendor))]
    if not gpus:
        raise unknown("GPU", " ".join(options.words), (gpu.id for gpu in list_gpus()))
    rows = [(gpu.id, gpu.name, _memory(gpu), f"{gpu.bandwidth_gb_s:,.0f}", f"{gpu.fp16_tflops:,.1f}") for gpu in gpus]
    text = table([("Id", "Name", "GiB", "GB/s", "FP16 TFLOPS"), *rows], figures=range(2, 5))
    _print(options, map(asdict, gpus), text)


def _memory(gpu: Gpu) -> str:
    return "unified " + "/".join(map(str, gpu.unified_sizes_gib)) if gpu.unified else f"{gpu.memory_mib / 1024:.0f}"


def _matches(words: Iterable[str], names: Iterable[str]) -> bool:
    text = " ".join(names).lower()
    return all(word.lower() in text for word in words)


def _print(options: argparse.Namespace, entries: Iterable[dict[str, Any]], text: str) -> None:
    print(json.dumps(list(entries), indent=2) if options.json else text)
