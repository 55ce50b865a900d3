"""The model that a log describes. A name may be missing or made up, so the logged shape has the last word."""

import re
from typing import NamedTuple

from memsim.models.catalogue import find_model, list_models
from memsim.models.model import Model
from memsim.models.quants import default_quant, weigh
from memsim.sources.naming import choose_model, identify, quant_in
from memsim.sources.reading import Draft
from memsim.units import GIB, format_bytes, format_params

_SAME_PARAMS, _SAME_SIZE = 0.1, 0.015  # Ollama's files may hold a vision tower, and others extra prediction layers.


class LoggedModel(NamedTuple):
    names: list[str]  # The likeliest first.
    file_type: str = ""  # "Q4_K - Medium"
    architecture: str = ""
    layers: int | None = None
    params: float | None = None
    file_bytes: int | None = None
    loaded_bytes: int | None = None  # A rough size, where the file's is not logged.


def adopt_model(draft: Draft, logged: LoggedModel) -> None:
    quant, current = _quant(logged), draft.scenario.model
    names = [name for name in logged.names if name and name != "n/a" and "sha256" not in name]
    if fitting := [name for name in names if (known := identify(name, current)) and _has_shape(known.model, logged)]:
        choose_model(draft, fitting, quant, usual_quant=":" in fitting[0])
    elif twin := _twin(current, logged, quant):
        choose_model(draft, [twin.id], quant)
        draft.notes.append(f"The log names no model that MemSim knows, but describes the shape of {twin.name}.")
    elif not _has_shape(current, logged):
        draft.names_model = False
        size = f" and {format_params(round(logged.params))} parameters" if logged.params else ""
        draft.causes.append(
            f"The log's model has {logged.layers or 'other'} layers{size}, so it is not {current.name}. "
            "Open its GGUF file, then paste the log again."
        )
        return
    elif not draft.names_model:
        choose_model(draft, names, quant)
    if logged.file_bytes and abs(draft.scenario.weights.bytes - logged.file_bytes) > _SAME_SIZE * logged.file_bytes:
        expected = format_bytes(draft.scenario.weights.bytes)
        draft.scenario = draft.scenario.changed(weights_gib=round(logged.file_bytes / GIB, 3))
        draft.notes.append(f"The weights are scaled from {expected} to the file's {format_bytes(logged.file_bytes)}.")


def _quant(logged: LoggedModel) -> str | None:
    """A file's name tells more than its type, which for a UD- mix is that of a plain quant."""
    by_type = re.sub(r"(?<=_K) - ([SML])\w+", r"_\1", logged.file_type).replace("IQ3_S mix", "IQ3_M")
    by_name = (quant_in(name) for name in logged.names if name.lower().endswith(".gguf"))
    return next(filter(None, by_name), None) or quant_in(by_type)


def _has_shape(model: Model, logged: LoggedModel) -> bool:
    # Some files count a multi-token-prediction layer too.
    same_depth = logged.layers is None or logged.layers - len(model.layers) in (0, 1)
    return same_depth and (not logged.params or abs(model.params - logged.params) < _SAME_PARAMS * logged.params)


def _twin(current: Model, logged: LoggedModel, quant: str | None) -> Model | None:
    def size_error(model: Model) -> float:
        if logged.params:
            return abs(model.params / logged.params - 1)
        size = weigh(model, quant or default_quant(model, gguf=True), True).bytes
        return abs(size / logged.loaded_bytes - 1) if logged.loaded_bytes else 0

    if not logged.architecture or not logged.layers:
        return None
    family = logged.architecture.replace("-", "")  # Ollama writes "gptoss".
    models = (current, *(find_model(entry.id) for entry in list_models()))
    alike = [each for each in models if each.architecture.replace("-", "") == family and _has_shape(each, logged)]
    return min(alike, key=size_error, default=None)
