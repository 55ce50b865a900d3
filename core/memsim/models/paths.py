"""The paths that an imported model carries."""

from dataclasses import replace
from pathlib import PureWindowsPath

from memsim.models.model import Model


def without_folders(model: Model) -> Model:
    """For a file or a post that others may see: a path names its owner."""

    def shortened(name: str, start: str = "") -> str:
        path = PureWindowsPath(name)  # It takes either kind of slash.
        return start + path.name if path.root else name

    downloads = tuple(replace(each, name=shortened(each.name)) for each in model.downloads)
    return replace(model, id=shortened(model.id, "./"), downloads=downloads)
