"""The models that MemSim knows by name.

`index.json` has a row for each shape and names its variants; the shape's own file is read only when asked for.
"""

import json
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import memsim_data
from memsim.errors import unknown
from memsim.models.model import Model
from memsim.models.stored import model_from_json

FOLDER = Path(memsim_data.__file__).parent / "models"


class Entry(NamedTuple):
    """One shape, under the name of its best-known model."""

    id: str
    name: str
    aliases: tuple[str, ...]  # The ids of the other models of this shape.
    params: int
    active_params: int
    context_length: int
    attention: str  # "full", "sliding-window", "latent" or "hybrid" (some layers are recurrent).


class _Named(NamedTuple):
    id: str
    quant: str | None


@cache
def list_models() -> tuple[Entry, ...]:
    return tuple(
        Entry(
            lead["id"],
            lead["name"],
            tuple(other["id"] for other in others),
            row["params"],
            row["active_params"],
            lead["context_length"],
            row["attention"],
        )
        for row in _rows()
        for lead, *others in [row["variants"]]
    )


def entry_for(model: Model) -> Entry:
    """The row that a model from elsewhere would have."""
    sizes = model.params, model.active_params, model.context_length
    return Entry(model.id, model.name, (), *sizes, attention_kind(model))


def attention_kind(model: Model) -> str:
    attention = [layer.attention for layer in model.layers if layer.attention]
    if any(layer.recurrent for layer in model.layers):
        return "hybrid"
    if any(each.latent for each in attention):
        return "latent"
    return "sliding-window" if any(each.window for each in attention) else "full"


def find_model(name: str) -> Model:
    """By Hugging Face id (with or without its organisation), display name or Ollama tag, in any letter case."""
    if named := _names().get(name.strip().lower()):
        return _load(named.id)
    raise unknown("model", name, similar_names(name))


def similar_names(name: str) -> list[str]:
    """The names of the same kind as this one: Ollama's tags, or ids."""
    variants = [variant for _, variant in _variants().values()]
    tags = [tag for variant in variants for tag in variant["downloads"].get("ollama", ())]
    return tags if ":" in name else [variant["id"] for variant in variants]


def knows(name: str) -> bool:
    return name.strip().lower() in _names()


def quant_named_by(name: str) -> str | None:
    """The quant that an Ollama tag or the id of a pre-quantised checkpoint implies."""
    named = _names().get(name.strip().lower())
    return named.quant if named else None


@cache
def _rows() -> Any:
    return json.loads((FOLDER / "index.json").read_bytes())


@cache
def _variants() -> dict[str, tuple[str, dict[str, Any]]]:
    """For each id, the file of its shape and the fields that are its own."""
    return {variant["id"]: (row["shape"], variant) for row in _rows() for variant in row["variants"]}


@cache
def _names() -> dict[str, _Named]:
    names: dict[str, _Named] = {}
    for model_id, (_, variant) in _variants().items():
        downloads = variant["downloads"]
        own = _Named(model_id, downloads.get("checkpoint", {}).get(model_id))
        names |= {name.lower(): own for name in (model_id, model_id.partition("/")[2], variant["name"])}
        names |= {tag.lower(): _Named(model_id, quant) for tag, quant in downloads.get("ollama", {}).items()}
    return dict(_short_tags()) | names


def _short_tags() -> Iterator[tuple[str, _Named]]:
    """`gemma4:e4b` for `gemma4:e4b-it-q4_K_M`. Of several, the newest has the longest context, and comes last."""
    found = [
        (variant["context_length"], short[1], _Named(model_id, quant))
        for model_id, (_, variant) in _variants().items()
        for tag, quant in variant["downloads"].get("ollama", {}).items()
        if quant == "Q4_K_M" and "-text-" not in tag and (short := re.match(r"(.+:[^-]+)-", tag.lower()))
    ]
    return ((short, named) for _, short, named in sorted(found))


@cache
def _load(model_id: str) -> Model:
    shape, variant = _variants()[model_id]
    data = json.loads((FOLDER / shape).read_bytes()) | variant
    del data["source"]
    data["downloads"] = [
        {"quant": quant, "kind": kind, "name": name}
        for kind, names in variant["downloads"].items()
        for name, quant in names.items()
    ]
    return model_from_json(data)
