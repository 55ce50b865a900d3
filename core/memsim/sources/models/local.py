"""A model from a path."""

import os
from dataclasses import replace
from pathlib import Path

from memsim.errors import InputError
from memsim.sources.models.checkpoint import CONFIG, config_for, is_checkpoint, read_checkpoint
from memsim.sources.models.folder import LocalFolder
from memsim.sources.models.gguf import list_ggufs, read_gguf
from memsim.sources.models.gguf.names import parse_name, telling_words
from memsim.sources.models.imported import Imported, SeveralModels, display_name, one_line_errors


@one_line_errors()
def read_path(path: Path) -> Imported:
    """A GGUF, a config, a file that lies beside a config, or a folder with either kind of model."""
    # Not resolved: Hugging Face's cache links each name to a blob in another folder.
    path = Path(os.path.abspath(path))  # noqa: PTH100
    if os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises for a name that is too long.
        path /= _only_model(LocalFolder(path))
    if not os.path.isfile(path):  # noqa: PTH113
        reason = "it is not an ordinary file" if os.path.exists(path) else "there is no such file"  # noqa: PTH110
        raise InputError(f"can't read {path}: {reason}")
    folder = LocalFolder(path.parent)
    if path.suffix.lower() not in (".json", ".safetensors"):
        return read_gguf(folder, path.name, _gguf_name(path))

    config = config_for(folder, path.name)
    name = _folder_name(path.parent) if config == CONFIG else Path(config).stem.removesuffix(".config")
    imported = read_checkpoint(folder, config, name)
    if config == CONFIG and imported.model.native_bytes:  # The weights are here, so this is what vLLM is given.
        return replace(imported, model=replace(imported.model, id=display_name(str(path.parent), most=4096)))
    return imported


def _only_model(folder: LocalFolder) -> str:
    ggufs = list_ggufs(folder)
    if is_checkpoint(folder):
        return CONFIG
    if not ggufs:
        raise InputError(f"{folder.root} holds no {CONFIG} and no GGUF model")
    if len(ggufs) > 1:
        raise SeveralModels(str(folder.root), [each._replace(source=folder.path(each.source)) for each in ggufs])
    return ggufs[0].source


def _gguf_name(path: Path) -> str:
    """Converters and publishers give many models the same file name, and leave it to the folder to tell them apart."""
    stem = parse_name(path.name).stem
    return f"{_folder_name(path.parent)}-{stem}" if not telling_words(stem) else stem


def _folder_name(folder: Path) -> str:
    """In Hugging Face's cache a model is at models--ORG--NAME/snapshots/COMMIT."""
    if folder.parent.name == "snapshots":
        return folder.parent.parent.name.removeprefix("models--").replace("--", "/")
    return folder.name
