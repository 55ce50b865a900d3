"""Scenarios whose model may be a path, the name of an imported model, or a tag installed in Ollama."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from memsim.errors import unknown
from memsim.models.catalogue import knows, similar_names
from memsim.models.paths import without_folders
from memsim.models.stored import CONTROL_CHARACTER
from memsim.scenario import Scenario
from memsim.scenario.options import read_engine
from memsim.sources.files import read_object
from memsim.sources.store import write_json

if TYPE_CHECKING:
    from memsim.sources.models.imported import Imported


def read_scenario(path: Path) -> Scenario:
    return with_own_paths(Scenario.parse(with_model_read(read_object(path), path.parent)))


def write_scenario(path: Path, scenario: Scenario) -> None:
    """People hand these files to others, so the model's files lose their folders."""
    write_json(path, scenario.model_copy(update={"model": without_folders(scenario.model)}).to_json())


def with_own_paths(scenario: Scenario) -> Scenario:
    """A saved model gets its folders back on the computer where it is imported."""
    if isinstance(scenario.to_json()["model"], str):
        return scenario
    from memsim.sources.models.kept import kept_models  # A catalogue model starts sooner without it.

    own = (each.model for each in kept_models() if without_folders(each.model) == scenario.model)
    return scenario.model_copy(update={"model": next(own, scenario.model)})


def with_model_read(data: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Replaces a path, counted from `folder`, or an imported model's name with the model. Never uses the network."""
    name = data.get("model")
    if not isinstance(name, str) or not name.strip() or CONTROL_CHARACTER.search(name):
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
    from memsim.sources.models.ollama import find_installed

    if os.path.isfile(path) or os.path.isfile(path / "config.json"):  # noqa: PTH113 - Fresher than a kept copy.
        return read_path(path)
    if kept := find_kept(name):
        return kept
    if installed := find_installed(name):
        return installed.read()
    if os.path.exists(path) or path.suffix.lower() in (".gguf", ".json", ".safetensors"):  # noqa: PTH110
        return read_path(path)
    raise unknown("model", name, [*similar_names(name), *kept_names()])
