"""A GGUF model from the headers of its files: its parts, and the projector beside them."""

import posixpath
from dataclasses import replace

from memsim.errors import InputError
from memsim.models.model import Download, Model
from memsim.models.stored import CONTROL_CHARACTER
from memsim.sources.models.folder import Folder
from memsim.sources.models.gguf.header import MOST_TENSORS, Header, read_header
from memsim.sources.models.gguf.model import read_model
from memsim.sources.models.gguf.names import FileName, gguf_files, parse_name, quant_in, telling_words
from memsim.sources.models.imported import Choice, Imported, display_name

_MOST_PARTS = 1024


def list_ggufs(folder: Folder) -> list[Choice]:
    """The models in a folder, smallest first. Each `source` is the name of a file."""
    choices = (
        Choice(parts[min(parts)], quant_in(name.stem) or name.stem, sum(map(folder.sizes.__getitem__, parts.values())))
        for name, parts in gguf_files(folder.sizes).items()
        if not name.is_projector and not name.stem.lower().endswith("imatrix")
    )
    return sorted(choices, key=lambda choice: choice.bytes)


def read_gguf(folder: Folder, file: str, name: str, projector: str | None = None) -> Imported:
    """`file` is any part of the model. Without a `projector`, one is looked for beside it."""
    parsed = parse_name(file)
    headers = _read_parts(folder, _parts(folder, file, parsed))
    keys = next(iter(headers.values())).keys
    tensors = [tensor for header in headers.values() for tensor in header.tensors]
    if (parts := keys.get("split.count")) and isinstance(parts, int) and parts != len(headers):
        raise InputError(f"{file} is one of {parts} parts, whose names must end as in -00001-of-{parts:05}.gguf")
    if keys.get("split.tensors.count", len(tensors)) != len(tensors):
        raise InputError(f"the parts of {file} don't add up to one model; download them again")
    name = display_name(name)
    model = read_model(file, name, keys, tensors)
    model = with_download(model, "gguf", folder.path(parsed.of_part(1)))

    notes = []
    whole = sum(header.file_bytes for header in headers.values())
    if (present := sum(folder.sizes.get(part, whole) for part in headers)) < whole:
        notes.append(f"Only {100 * present // whole}% of it is there. The figures are for the whole file.")
    if projector := projector or _projector_beside(folder, parsed):
        try:
            model = _with_projector(
                model, read_header(folder, projector), folder.path(parse_name(projector).of_part(1))
            )
        except InputError as error:
            notes.append(f"Its vision projector is left out: {display_name(str(error), 500)}.")
    return Imported(name, model, notes=tuple(notes))


def _parts(folder: Folder, file: str, name: FileName) -> list[str]:
    if not name.parts:
        return [file]
    if name.parts > _MOST_PARTS:
        raise InputError(f"{file} claims {name.parts:,} parts, and the limit is {_MOST_PARTS:,}")
    present, numbers = gguf_files(folder.sizes).get(name, {}), range(1, name.parts + 1)
    if missing := next((number for number in numbers if number not in present), None):
        raise InputError(f"{name.of_part(missing)} is missing, and each part lists only its own tensors")
    return [present[number] for number in numbers]


def _read_parts(folder: Folder, parts: list[str]) -> dict[str, Header]:
    headers, tensors = {}, 0
    for part in parts:
        headers[part] = read_header(folder, part)
        if (tensors := tensors + len(headers[part].tensors)) > MOST_TENSORS:
            raise InputError(f"the parts of {parts[0]} hold more than the limit of {MOST_TENSORS:,} tensors")
    return headers


def _projector_beside(folder: Folder, model: FileName) -> str | None:
    """A folder may hold many models, so the projector's name must say nothing that this model's doesn't."""
    if not model.suffix:
        return None
    fitting = [
        parts[min(parts)]
        for name, parts in gguf_files(folder.sizes).items()
        if name.is_projector and telling_words(name.stem) <= telling_words(model.stem)
    ]
    return min(fitting, key=lambda file: quant_in(file) not in ("F16", "BF16"), default=None)


def _with_projector(model: Model, projector: Header, path: str) -> Model:
    # Some projectors stack several of the model's widths.
    projected = projector.keys.get("clip.vision.projection_dim")
    if isinstance(projected, int) and projected % model.width and not _projects_to(projector, model.width):
        raise InputError(f"{posixpath.basename(path)} is for a model of another width")
    params, size = sum(each.params for each in projector.tensors), sum(each.bytes for each in projector.tensors)
    if not 0 < params < 10**12:
        raise InputError(f"{posixpath.basename(path)} claims {params:,} parameters")
    return with_download(replace(model, vision_params=params, vision_bytes=size), "projector", path)


def _projects_to(projector: Header, width: int) -> bool:
    """Older files give the vision tower's own output as `projection_dim`."""
    return any(width in each.shape for each in projector.tensors if each.name.startswith("mm."))


def with_download(model: Model, kind: str, name: str) -> Model:
    """Records where the model's own file is to be had, unless that can't be written on one line of a command."""
    if CONTROL_CHARACTER.search(name):
        return model
    return replace(model, downloads=(*model.downloads, Download(model.file_quant or "", kind, name)))
