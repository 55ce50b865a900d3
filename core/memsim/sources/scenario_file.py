"""Scenarios whose model may be a path."""

import os
from pathlib import Path
from typing import Any

from memsim.models.model import Model
from memsim.scenario import Scenario
from memsim.sources.files import read_object


def read_scenario(path: Path) -> Scenario:
    return Scenario.parse(with_model_read(read_object(path), path.parent))


def with_model_read(data: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Replaces the path of a `config.json` or a model's folder, counted from `folder`, with the model."""
    name = data.get("model")
    if not isinstance(name, str) or not name.isprintable():
        return data
    path = folder / os.path.expanduser(name)  # noqa: PTH111 - Path.expanduser raises for an unknown user.
    if path.suffix.lower() == ".json":
        return data | {"model": read_model(path)}
    if os.path.isfile(path / "config.json"):  # noqa: PTH113 - Path.is_file raises for a name that is too long.
        return data | {"model": read_model(path / "config.json")}
    return data


def read_model(config: Path) -> Model:
    from memsim.models.config import read_config  # A catalogue model starts sooner without it.

    name = config.resolve().parent.name if config.name == "config.json" else config.stem
    return read_config(read_object(config), name)
