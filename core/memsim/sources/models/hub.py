"""A model from a Hugging Face repository."""

import posixpath
from dataclasses import replace
from urllib.parse import quote

from memsim.errors import InputError, unknown
from memsim.sources.models.checkpoint import CONFIG, config_for, is_checkpoint, read_checkpoint
from memsim.sources.models.gguf import list_ggufs, read_gguf, with_download
from memsim.sources.models.gguf.names import parse_name
from memsim.sources.models.hub_folder import HubFolder
from memsim.sources.models.imported import Choice, Imported, SeveralModels, one_line_errors


@one_line_errors()
def read_repository(folder: HubFolder) -> Imported:
    repository, _, path, quant = folder.address
    if path in folder.sizes:
        if parse_name(path).suffix:
            return _read_gguf(folder, path)
        if path.endswith((".json", ".safetensors")):
            return read_checkpoint(folder, config_for(folder, path), repository)
    ggufs = _ggufs(folder)
    if not path and not quant and is_checkpoint(folder):
        return read_checkpoint(folder, CONFIG, repository)
    if not ggufs:
        lack = f"no model at {path!r}" if path else "no GGUF files" if quant else f"no {CONFIG} and no GGUF files"
        raise InputError(f"{repository} has {lack}")
    chosen = [each for each in ggufs if not quant or each.label.upper() == quant.upper()]
    chosen = chosen or [each for each in ggufs if each.label.upper() == f"UD-{quant}".upper()]  # As llama.cpp's -hf.
    if not chosen:
        raise unknown(f"quant of {repository}", quant or "", (each.label for each in ggufs))
    if len(chosen) > 1:
        raise SeveralModels(repository, [_addressed(folder, each) for each in chosen])
    return _read_gguf(folder, chosen[0].source)


def list_quants(folder: HubFolder) -> list[Choice]:
    return [_addressed(folder, each) for each in _ggufs(folder)]


def _ggufs(folder: HubFolder) -> list[Choice]:
    within = posixpath.join(folder.address.path, "")
    return [each for each in list_ggufs(folder) if each.source.startswith(within)]


def _addressed(folder: HubFolder, choice: Choice) -> Choice:
    repository, revision, *_ = folder.address
    by_file = f"{repository}/blob/{quote(revision, safe='')}/{quote(choice.source)}"
    return choice._replace(source=_short_address(folder, choice.source) or by_file)


def _short_address(folder: HubFolder, file: str) -> str | None:
    """`org/name:QUANT`, if that names this model and no other."""
    labels = {parse_name(each.source): each.label for each in list_ggufs(folder)}
    label = labels.get(parse_name(file))
    is_plain = label is not None and label != parse_name(file).stem and list(labels.values()).count(label) == 1
    return f"{folder.address.repository}:{label}" if is_plain and folder.address.revision == "main" else None


def _read_gguf(folder: HubFolder, file: str) -> Imported:
    short, name = _short_address(folder, file), parse_name(file)
    imported = read_gguf(folder, file, short or f"{folder.address.repository}/{name.stem}")
    if short and not name.parts:  # Ollama pulls such a file by itself.
        return replace(imported, model=with_download(imported.model, "ollama", f"hf.co/{short}"))
    return imported
