"""Imports whatever the user typed, dropped or pasted."""

import os
import re
from collections.abc import Callable
from concurrent.futures import Future, wait
from pathlib import Path
from threading import Event, Thread
from typing import TYPE_CHECKING, TypeVar

from memsim.errors import InputError
from memsim.sources.models.folder import LocalFolder
from memsim.sources.models.gguf import list_ggufs
from memsim.sources.models.hub_address import Address, parse_address
from memsim.sources.models.imported import Cancelled, Choice, Imported
from memsim.sources.models.local import read_path
from memsim.sources.models.ollama import find_installed

if TYPE_CHECKING:
    from memsim.sources.models.hub_folder import HubFolder

Progress = Callable[[str], None]
_Answer = TypeVar("_Answer")
_POLL_S = 0.05
_PATH = re.compile(r"[./~]|.*\\|[^/]*(/[^/]*)?\.(gguf|json|safetensors)$", re.IGNORECASE)


def import_model(source: str, progress: Progress | None = None, cancel: Event | None = None) -> Imported:
    """Reads a path, a tag installed in Ollama, or a Hugging Face id or URL; only the last uses the network.

    `progress` may be called from other threads. Raises `Cancelled`, `SeveralModels` or another `InputError`.
    """
    if path := _as_path(source):
        return read_path(path)
    if installed := find_installed(source.strip()):
        return installed.read()
    if address := parse_address(source.strip()):
        from memsim.sources.models.hub import read_repository

        return _ask_hub(read_repository, address, progress, cancel)
    raise InputError(f"{source[:200]!r} is not a file, a model installed in Ollama, or a Hugging Face id (org/name)")


def list_quants(source: str, progress: Progress | None = None, cancel: Event | None = None) -> list[Choice]:
    """The GGUF models in a folder or a repository, smallest first."""
    if path := _as_path(source):
        folder = LocalFolder(path)
        return [each._replace(source=folder.path(each.source)) for each in list_ggufs(folder)]
    if address := parse_address(source.strip()):
        from memsim.sources.models import hub

        return _ask_hub(hub.list_quants, address, progress, cancel)
    raise InputError(f"{source[:200]!r} is not a folder or a Hugging Face id (org/name)")


def _as_path(source: str) -> Path | None:
    """A misspelt path stays a path, and is never sent anywhere."""
    # Windows copies a path with quotes around it.
    path = os.path.expanduser(source.strip().strip('"'))  # noqa: PTH111 - Path.expanduser raises for an unknown user.
    return Path(path) if os.path.exists(path) or _PATH.match(path) else None  # noqa: PTH110


def _ask_hub(
    question: Callable[["HubFolder"], _Answer], address: Address, progress: Progress | None, cancel: Event | None
) -> _Answer:
    """In a thread of its own, so that cancelling needn't wait for a server that has gone quiet."""
    from memsim.sources.models.hub_folder import HubFolder  # Its library is slow to import.

    folder = HubFolder(address, progress or (lambda _: None), cancel or Event())
    answer: Future[_Answer] = Future()

    def ask() -> None:
        try:
            answer.set_result(question(folder))
        except Exception as error:
            answer.set_exception(error)

    Thread(target=ask, daemon=True).start()
    try:
        while not wait([answer], _POLL_S).done:
            if folder.cancel.is_set():
                raise Cancelled
    except KeyboardInterrupt:
        folder.cancel.set()
        raise
    return answer.result()
