"""Scenarios whose model may be a path, or the name of an imported model."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from memsim.errors import unknown
from memsim.models.catalogue import knows, similar_names
from memsim.scenario import Scenario
from memsim.scenario.options import read_engine
from memsim.sources.files import read_object

if TYPE_CHECKING:
    from memsim.sources.models.imported import Imported


def read_scenario(path: Path) -> Scenario:
    return Scenario.parse(with_model_read(read_object(path), path.parent))


def with_model_read(data: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Replaces a path, counted from `folder`, or an imported model's name with the model. Never uses the network."""
    name = data.get("model")
    if not isinstance(name, str) or not name.strip() or not name.isprintable():
        return data
    # Path's own methods raise for an unknown user, or a name that is too long.
    path = folder / os.path.expanduser(name)  # noqa: PTH111
    if knows(name) and not os.path.isfile(path / "config.json"):  # noqa: PTH113
        return data
    imported = _read(name, path)
    own_context = {"engine": imported.engine_for(read_engine(data.get("engine", {})))} if imported.num_ctx else {}
    return data | {"model": imported.model} | own_context


def _read(name: str, path: Path) -> "Imported":
    # A catalogue model starts sooner without these.
    from memsim.sources.models.kept import find_kept, kept_names
    from memsim.sources.models.local import read_path

    if kept := find_kept(name):
        return kept
    if os.path.exists(path) or path.suffix.lower() in (".gguf", ".json", ".safetensors"):  # noqa: PTH110
        return read_path(path)
    raise unknown("model", name, [*similar_names(name), *kept_names()])
