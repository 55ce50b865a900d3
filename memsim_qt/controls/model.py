"""The model and its quant."""

import re
from functools import partial

from memsim.estimate import Estimate
from memsim.models.catalogue import Entry, knows, list_models
from memsim.models.model import Model
from memsim.models.quants import quants_for, weigh
from memsim.units import format_bytes, format_params
from memsim_qt.controls.choice import Choice, Option
from memsim_qt.controls.rows import COLUMN_BREAK
from memsim_qt.controls.search_choice import SearchChoice
from memsim_qt.controls.section import Section, labelled
from memsim_qt.document import Document
from memsim_qt.widgets import Line, tooltip


class ModelSection(Section):
    def __init__(self, document: Document) -> None:
        super().__init__("Model", document)
        self._model = SearchChoice("Model", _models)
        self._model.setObjectName("model")
        self._model.chosen.connect(partial(self.attempt, self._select))
        self._model.typed.connect(partial(self.attempt, self._select))
        self._quant = Choice("Quant", self._quants)
        self._quant.setObjectName("quant")
        self._quant.setToolTip(tooltip("How the weights are stored, and their size"))
        self._quant.chosen.connect(partial(self.attempt, document.select_quant))
        self._facts = Line("About the model")
        self.rows.addWidget(self._model)
        self.rows.addLayout(labelled("Quant", self._quant))
        self.rows.addWidget(self._facts)

    def _select(self, name: str) -> None:
        from memsim.sources.models.kept import find_kept  # The first frame does without it.

        if imported := find_kept(name):
            self.document.select_imported(imported)
        elif knows(name) or name != self.document.scenario.model.id:  # A file's own model is in no list.
            self.document.select_model(name)

    def _quants(self) -> list[Option]:
        model, gguf = self.document.scenario.model, self.document.scenario.gguf
        return [_quant(quant, weigh(model, quant, gguf).bytes) for quant in quants_for(model, gguf)]

    def display(self, now: Estimate) -> None:
        super().display(now)
        model = now.scenario.model
        self._model.display(Option(model.name, model.id))
        self._model.setToolTip(tooltip(f"{model.id}\nType to search by name, Hugging Face id or Ollama tag"))
        self._quant.display(_quant(now.scenario.quant, now.scenario.weights.bytes))
        size = _size(model.params, model.active_params)
        self._facts.display(f"{size} · {_kind(model)} · {format_bytes(now.kv_bytes_per_token)}/token")


def _models() -> list[Option]:
    from memsim.sources.models.kept import kept_models

    imported = [
        Option(each.name, each.name, f"imported · {format_params(each.model.params)}", (each.model.name, "imported"))
        for each in kept_models()
    ]
    return imported + [
        Option(entry.name, entry.id, _size(entry.params, entry.active_params), (entry.id, *entry.aliases))
        for entry in sorted(list_models(), key=_newest_first)
    ]


def _newest_first(entry: Entry) -> tuple[str, float]:
    """Within a family, so that a search for "llama 70" offers 3.3 before 2."""
    family, *version = re.split(r"(\d+(?:\.\d+)?)", entry.name, maxsplit=1)
    return family.strip().lower(), -float(version[0]) if version else 0


def _quant(name: str, size: int) -> Option:
    return Option(f"{name}{COLUMN_BREAK}{format_bytes(size)}", name)


def _size(params: int, active: int) -> str:
    return format_params(params) + (f", {format_params(active)} active" if active < params else " dense")


def _kind(model: Model) -> str:
    attentions = [layer.attention for layer in model.layers if layer.attention]
    if any(layer.recurrent for layer in model.layers):
        return "hybrid" if attentions else "recurrent"
    if any(attention.latent for attention in attentions):
        return "MLA"
    return "windowed" if any(attention.window for attention in attentions) else f"{len(model.layers)} layers"
