"""`memsim import`. What reads models is imported only when the command runs, so that the others start sooner."""

import argparse
import json
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from memsim.cli.table import table
from memsim.engines.shell import quote
from memsim.errors import InputError
from memsim.models.quants import weigh
from memsim.units import format_bytes, format_params, format_tokens

_INTERRUPTED = 130


def add_commands(commands: "argparse._SubParsersAction[Any]") -> None:
    parser = commands.add_parser("import", help="read a model of your own, and keep it", allow_abbrev=False)
    what = parser.add_mutually_exclusive_group(required=True)
    sources = "a GGUF, a config.json or a folder; a tag installed in Ollama; a Hugging Face id, id:QUANT or URL"
    what.add_argument("source", nargs="?", metavar="SOURCE", help=sources)
    what.add_argument("--ollama", action="store_true", help="list the models installed in Ollama")
    what.add_argument("--quants", metavar="SOURCE", help="list the GGUF models in a repository or a folder")
    what.add_argument("--remove", metavar="NAME", help="forget an imported model; its files stay")
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.set_defaults(run=run, flags=["--ollama", "--quants", "--remove", "--json"])


def run(options: argparse.Namespace) -> None:
    with _progress_line():
        if options.ollama:
            data, text = _list_ollama()
        elif options.quants is not None:
            data, text = _list_quants(options.quants)
        elif options.remove is not None:
            data, text = _remove(options.remove)
        else:
            data, text = _import(options.source)
    print(json.dumps(data, indent=2) if options.json else text)


def _import(source: str) -> tuple[object, str]:
    from memsim.sources.models.importing import import_model
    from memsim.sources.models.kept import keep

    imported = keep(import_model(source, _show_progress))
    model, name = imported.model, imported.name
    weights = weigh(model, imported.quant, gguf=model.file_quant is not None)
    notes = [*filter(None, [model.caveat]), *imported.notes]
    facts = [model.architecture, format_params(model.params), f"{imported.quant} ({format_bytes(weights.bytes)})"]
    facts += [f"a vision tower of {format_bytes(weights.vision_bytes)}"] * bool(weights.vision_bytes)
    facts += [f"num_ctx {imported.num_ctx}"] * bool(imported.num_ctx)
    use = f"memsim estimate --model {quote(name, 'windows' if sys.platform == 'win32' else 'linux')}"
    data = {"name": name, "architecture": model.architecture, "params": model.params, "quant": imported.quant}
    data |= {"bytes": weights.bytes, "vision_bytes": weights.vision_bytes, "num_ctx": imported.num_ctx}
    return data | {"notes": notes}, "\n".join([f"Imported {name}: {', '.join(facts)}", *notes, f"Try: {use}"])


def _list_ollama() -> tuple[object, str]:
    from memsim.sources.models.ollama import installed_models, stores

    models = installed_models()
    rows = [
        (each.tag, format_bytes(each.bytes), format_tokens(each.num_ctx) if each.num_ctx else "") for each in models
    ]
    nothing = f"No models in {', '.join(map(str, stores()))}. If Ollama keeps them elsewhere, set OLLAMA_MODELS."
    data = [{"tag": each.tag, "bytes": each.bytes, "num_ctx": each.num_ctx} for each in models]
    return data, table([("Tag", "Size", "num_ctx"), *rows], figures=(1, 2)) if rows else nothing


def _list_quants(source: str) -> tuple[object, str]:
    from memsim.sources.models.imported import display_name
    from memsim.sources.models.importing import list_quants

    if not (choices := list_quants(source, _show_progress)):
        raise InputError(f"{source} has no GGUF files")
    rows = [(display_name(each.label), format_bytes(each.bytes), display_name(each.source, 4096)) for each in choices]
    return [each._asdict() for each in choices], table([("Quant", "Size", "Source"), *rows], figures=(1,))


def _remove(name: str) -> tuple[object, str]:
    from memsim.sources.models.kept import remove_kept

    remove_kept(name)
    return {"removed": name}, f"Removed {name}"


def _show_progress(step: str) -> None:
    if sys.stderr.isatty():
        width = shutil.get_terminal_size().columns - 1
        print(f"\r{step[:width]:{width}}\r", end="", file=sys.stderr, flush=True)


@contextmanager
def _progress_line() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    finally:
        _show_progress("")
