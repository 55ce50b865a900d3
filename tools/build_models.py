"""Builds the model catalogue: python -m tools.build_models FACTS

FACTS is a folder with `models.csv`, the `config.json` files that it lists, and `gguf_published_sizes.csv`.
"""

import argparse
import csv
import json
import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

from memsim.models.catalogue import FOLDER, attention_kind
from memsim.models.config import read_config
from memsim.models.model import Model, Role
from memsim.models.stored import model_to_json
from tools.model_names import Row, checkpoint_quant, display_names, downloads_of, rank

_TOLERANCE = 0.005
# How the fields begin that the index holds for every variant; it holds others only where they differ.
_OWN_FIELDS = ("id", "name", "context_length", "downloads", "caveat", "native_")

# Where a borrowed or trimmed config is not true of the model. These figures are recalled.
_EXPERTS_ONLY = ((Role.ATTENTION, "BF16"), (Role.FEED_FORWARD, "BF16"))
_CORRECTIONS: dict[str, dict[str, Any]] = {
    "meta-llama/Llama-3.1-405B-Instruct-FP8": {"native_types": ((Role.ATTENTION, "BF16"),)},
    "meta-llama/Llama-4-Maverick-17B-128E-Instruct-FP8": {"native_types": _EXPERTS_ONLY},
    "mistralai/Mistral-Small-4-119B-2603": {"native_quant": "FP8"},
    "moonshotai/Kimi-K2-Thinking": {
        "context_length": 262144,
        "native_quant": "GPTQ",
        "native_group_size": 32,
        "native_types": _EXPERTS_ONLY,
    },
    "Qwen/Qwen2.5-32B-Instruct": {"context_length": 32768},
    "Qwen/Qwen2.5-Coder-32B-Instruct": {"context_length": 32768},
    "Qwen/Qwen3-4B-Instruct-2507": {"context_length": 262144},
}


def read_table(path: Path) -> list[Row]:
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def read_model(facts: Path, row: Row) -> Model:
    model = read_config(json.loads((facts / row["file"]).read_bytes()), row["model"])
    named = checkpoint_quant(model.id)
    if named and named != model.native_quant:  # The config is silent, or is that of a sibling in another format.
        model = replace(model, native_quant=named, native_types=(), native_group_size=Model.native_group_size)
    model = replace(model, **_CORRECTIONS.get(model.id, {}))
    if row["text_params"]:
        counted = int(row["text_params"])
        if abs(model.params / counted - 1) > _TOLERANCE:
            raise SystemExit(f"{model.id}: read {model.params:,} parameters, but models.csv has {counted:,}")
        if row["has_vision"] == "yes":
            model = replace(model, vision_params=int(row["computed_params"]) - counted)
    return model


def shape_of(model: Model) -> dict[str, Any]:
    return {key: value for key, value in model_to_json(model).items() if not key.startswith(_OWN_FIELDS)}


def variant_of(model: Model, lead: Model, row: Row) -> dict[str, Any]:
    shared = shape_of(lead)
    own = {key: value for key, value in model_to_json(model).items() if value != shared.get(key)}
    downloads: dict[str, dict[str, str]] = defaultdict(dict)
    for each in model.downloads:
        downloads[each.kind][each.name] = each.quant
    borrowed = "a model of the same shape: " if row["fidelity"] == "sibling" else ""
    recalled = "".join(f"; {key} recalled" for key in _CORRECTIONS.get(model.id, ()))
    return own | {"source": borrowed + row["url"] + recalled, "downloads": downloads}


def write(path: Path, data: object) -> None:
    path.write_text(json.dumps(data, indent=1) + "\n", encoding="utf-8")


def build(facts: Path, folder: Path) -> None:
    rows = {row["model"]: row for row in sorted(read_table(facts / "models.csv"), key=rank)}
    published = read_table(facts / "gguf_published_sizes.csv")
    names = display_names(list(rows))
    shapes: dict[object, list[Model]] = defaultdict(list)
    for row in rows.values():
        model = read_model(facts, row)
        model = replace(model, name=names[model.id], downloads=downloads_of(model, rows, published))
        # A few more words in the vocabulary don't make a new shape.
        shapes[model.architecture, model.layers, bool(model.vision_params), f"{model.params:.2g}"].append(model)

    for stale in folder.glob("*.json"):
        stale.unlink()
    index = []
    for models in sorted(shapes.values(), key=lambda models: (models[0].name.split()[0].lower(), models[0].params)):
        lead = models[0]
        file = re.sub(r"[^a-z0-9.]+", "-", lead.name.lower()) + ".json"
        write(folder / file, shape_of(lead))
        sizes = {"params": lead.params, "active_params": lead.active_params, "attention": attention_kind(lead)}
        index.append({"shape": file, **sizes, "variants": [variant_of(each, lead, rows[each.id]) for each in models]})
    write(folder / "index.json", index)
    print(f"{len(rows)} models in {len(index)} shapes")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("facts", type=Path)
    build(parser.parse_args().facts, FOLDER)
