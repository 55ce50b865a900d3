"""Scenarios whose model may be a path, the name of an imported model, or a tag installed in Ollama."""

import os
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING, Any

from memsim.engines import place
from memsim.errors import unknown
from memsim.models.catalogue import knows, similar_names
from memsim.models.model import Model
from memsim.models.stored import CONTROL_CHARACTER
from memsim.scenario import Scenario
from memsim.scenario.options import read_engine
from memsim.sources.files import read_object
from memsim.sources.store import write_json

if TYPE_CHECKING:
    from memsim.sources.models.imported import Imported


def read_scenario(path: Path) -> Scenario:
    return Scenario.parse(with_model_read(read_object(path), path.parent))


def write_scenario(path: Path, scenario: Scenario) -> None:
    write_json(path, without_private_paths(scenario).to_json())


def without_private_paths(scenario: Scenario) -> Scenario:
    """For handing to others: a model's files lose their folders, except where the command names them."""
    command = place(scenario).command

    def shortened(model: Model, path: str) -> Model:
        name = PureWindowsPath(path).name  # It takes either kind of slash.
        downloads = tuple(replace(each, name=name) if each.name == path else each for each in model.downloads)
        return replace(model, id=model.name if model.id == path else model.id, downloads=downloads)

    for path in (scenario.model.id, *(each.name for each in scenario.model.downloads)):
        if PureWindowsPath(path).anchor:
            shorter = scenario.model_copy(update={"model": shortened(scenario.model, path)})
            scenario = shorter if place(shorter).command == command else scenario
    return scenario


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
