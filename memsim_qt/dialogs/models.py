"""Lists of the user's own models."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtWidgets import QWidget

from memsim.sources.models.imported import Choice
from memsim.sources.models.kept import kept_models, remove_kept
from memsim.sources.models.ollama import Installed, installed_models, stores
from memsim.units import format_bytes, format_params, format_tokens
from memsim_qt.dialogs.parts import Rows
from memsim_qt.dialogs.picker import Picker
from memsim_qt.document import Document


def choose_gguf(parent: QWidget, folder: Path, choices: Sequence[Choice], use: Callable[[Path], None]) -> None:
    Picker(
        parent,
        "Which model?",
        f"{folder} holds {len(choices)} GGUF models.",
        Rows("Models", ("Model", "Size"), figures=(1,)),
        lambda: [(Path(each.source), (Path(each.source).name, format_bytes(each.bytes))) for each in choices],
        use,
    ).open()


def choose_installed(parent: QWidget, use: Callable[[Installed], None]) -> None:
    def cells(each: Installed) -> tuple[str, ...]:
        return each.tag, format_bytes(each.bytes), format_tokens(each.num_ctx) if each.num_ctx else "default"

    Picker(
        parent,
        "Model from Ollama",
        "The models installed on this computer. Ollama need not be running.",
        Rows("Installed models", ("Model", "Size", "num_ctx"), figures=(1, 2)),
        lambda: [(each, cells(each)) for each in installed_models()],
        use,
        nothing=f"There are no models in {stores()[0]}.\nIf Ollama keeps them elsewhere, set OLLAMA_MODELS.",
    ).open()


def choose_imported(parent: QWidget, document: Document) -> None:
    Picker(
        parent,
        "Imported models",
        "MemSim keeps the shape of each, so it stays in the list of models when its file is gone.",
        Rows("Imported models", ("Model", "Parameters", "Quant"), figures=(1, 2)),
        lambda: [(each, (each.name, format_params(each.model.params), each.quant)) for each in kept_models()],
        document.select_imported,
        nothing="None yet. Drop a GGUF, a config.json or a model's folder on the window.",
        remove=lambda each: remove_kept(each.name),
    ).open()
