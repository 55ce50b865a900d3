"""The imported models that are kept between runs. Each is whole, so its files may go."""

from contextlib import suppress
from dataclasses import replace
from itertools import chain, count

from memsim.errors import InputError, unknown
from memsim.models.catalogue import knows
from memsim.models.stored import model_from_json, model_to_json
from memsim.sources.models.imported import Imported
from memsim.sources.store import Shelf

_SHELF = Shelf("models")


def keep(imported: Imported) -> Imported:
    """Returns it under the name that it was given: one that neither the catalogue nor another kept model has."""
    base = f"imported/{imported.name}" if knows(imported.name) else imported.name
    name = next(each for each in chain([base], (f"{base}-{number}" for number in count(2))) if _is_free(each, imported))
    name = _SHELF.spelling(name) or name
    _SHELF.write(name, {"model": model_to_json(imported.model), "num_ctx": imported.num_ctx})
    return replace(imported, name=name)


def kept_names() -> list[str]:
    return _SHELF.names()


def kept_models() -> list[Imported]:
    """A damaged one hides no other, and says what is wrong when it is asked for by name."""
    models = []
    for name in kept_names():
        with suppress(InputError):
            models.append(_read(name))
    return models


def find_kept(name: str) -> Imported | None:
    kept = _SHELF.spelling(name)
    return _read(kept) if kept else None


def remove_kept(name: str) -> None:
    if kept := _SHELF.spelling(name):
        _SHELF.remove(kept)
    elif names := kept_names():
        raise unknown("imported model", name, names)
    else:
        raise InputError("no models have been imported")


def _is_free(name: str, imported: Imported) -> bool:
    """A repository or a tag names one model, but files of the same name may be different ones."""
    if "/" in imported.name or ":" in imported.name:
        return True
    with suppress(InputError):  # A damaged one is replaced.
        if kept := find_kept(name):
            old, new = kept.model, imported.model
            return (old.layers, old.file_types, old.native_quant) == (new.layers, new.file_types, new.native_quant)
    return True


def _read(name: str) -> Imported:
    data = _SHELF.read(name) or {}
    model = model_from_json(data.get("model", {}), f"the imported model {name}")
    return Imported(name, model, num_ctx if isinstance(num_ctx := data.get("num_ctx"), int) else None)
