"""What the self-test tries. Each check says what it saw, or raises. Its imports are its own, so it fails alone."""

import pkgutil
import struct
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module

from PySide6.QtCore import QEvent
from PySide6.QtGui import QIcon, QImage
from PySide6.QtWidgets import QApplication

from memsim.scenario import Scenario
from memsim.sources.store import data_folder
from memsim_data import FOLDER
from memsim_qt.document import Document
from memsim_qt.window import Window

PATIENCE_S = 120  # A virus scanner can hold up a first start for long.
_LOADS_ANYWHERE = {"model": "meta-llama/Llama-3.1-8B-Instruct", "machine": {"gpus": ["h200"], "ram_gib": 256}}


def _modules() -> str:
    walks = (pkgutil.walk_packages(import_module(top).__path__, f"{top}.") for top in ("memsim", "memsim_qt"))
    modules = [import_module(each.name) for walk in walks for each in walk if not each.name.endswith("__main__")]
    _require(modules, "found none")
    return f"{len(modules)} imported"


def _tabs() -> str:
    with _window() as window:
        return "; ".join(_open_tab(window, index) for index in range(window.tabs.count()))


def _open_tab(window: Window, index: int) -> str:
    window.tabs.setCurrentIndex(index)
    plots = window.page.plots
    _wait_for(lambda: plots.curve is not None and not plots.pending.isActive(), "plot")
    _require(plots.curve and len(plots.points) > 1 and _has_colour(plots.curve.grab().toImage()), "the plot is empty")
    return f"{window.tabs.tabText(index)} drew {len(plots.points)} points"


def _search() -> str:
    with _window() as window:
        card, endings = window.page.help, list[str]()
        card.search.ended.connect(endings.append)
        _wait_for(lambda: endings, "answer")
        _require(card.found and not endings[0], endings[0] or "it found nothing")
    return "advice came back from the second process"


def _gguf() -> str:
    from memsim.sources.models.importing import import_model

    (file := data_folder() / "modèle 模型.gguf").write_bytes(_gguf_header())
    imported = import_model(str(file))
    _require((len(imported.model.layers), imported.model.width) == (2, 256), "it was misread")
    with _window() as window:
        window.document.replace(imported.applied_to(window.document.scenario))
        _require(window.document.estimate.placement.loads, "it doesn't load")
    return "a model of 2 layers was imported and estimated"


def _gguf_header() -> bytes:
    """Of a tiny Llama, in F16."""

    def text(value: str) -> bytes:
        return struct.pack("<Q", len(value)) + value.encode()

    sizes = {"block_count": 2, "embedding_length": 256, "context_length": 4096, "attention.head_count": 4}
    keys = [text("general.architecture") + struct.pack("<I", 8) + text("llama")]
    keys += [text(f"llama.{key}") + struct.pack("<2I", 4, value) for key, value in sizes.items()]
    parts = ("attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down")
    names = ["token_embd", "output", *(f"blk.{layer}.{part}" for layer in range(2) for part in parts)]
    tensors = [text(f"{name}.weight") + struct.pack("<I2QIQ", 2, 256, 256, 1, 0) for name in names]
    return struct.pack("<4sI2Q", b"GGUF", 3, len(tensors), len(keys)) + b"".join(keys + tensors)


def _https() -> str:
    """As far as a request goes without a server: Hugging Face's client, and the start of a handshake in memory."""
    import ssl

    from httpx2 import create_ssl_context
    from huggingface_hub import HfApi, get_session, hf_hub_url

    request = get_session().build_request("GET", hf_hub_url("org/name", "config.json"), headers=HfApi().headers)
    sent = ssl.MemoryBIO()
    with suppress(ssl.SSLWantReadError):
        create_ssl_context().wrap_bio(ssl.MemoryBIO(), sent, server_hostname=request.url.host).do_handshake()
    _require(sent.read().startswith(b"\x16\x03"), "no TLS handshake began")
    return ssl.OPENSSL_VERSION


def _detection() -> str:
    import psutil

    _require(psutil.virtual_memory().total, "no RAM was found")
    return f"psutil {psutil.__version__} and {import_module('pynvml').__name__} loaded"


def _manual_and_icon() -> str:
    from memsim_qt.dialogs.manual import manual_folder, manual_pages

    pages, pictures = manual_pages(), list(manual_folder().rglob("*.png"))
    _require(any(page.name == "window" for page in pages), "the manual is missing")
    _require(not any(QImage(str(each)).isNull() for each in pictures), "a picture can't be read")
    _require(_has_colour(QIcon(str(FOLDER / "icon.svg")).pixmap(64).toImage()), "the icon is blank")
    return f"{len(pages)} pages, {len(pictures)} pictures"


@contextmanager
def _window() -> Iterator[Window]:
    window = Window(Document(Scenario.parse(_LOADS_ANYWHERE)))
    window.show()
    try:
        yield window
    finally:
        window.deleteLater()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def _has_colour(image: QImage) -> bool:
    """Axes and labels are grey."""
    spots = ((x, y) for x in range(0, image.width(), 8) for y in range(image.height()))
    return any(image.pixelColor(x, y).saturation() > 150 for x, y in spots)


def _wait_for(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        _require(time.monotonic() < deadline, f"no {what} within {PATIENCE_S} s")
        QApplication.processEvents()
        time.sleep(0.002)


def _require(holds: object, problem: str) -> None:
    if not holds:
        raise RuntimeError(problem)


CHECKS: dict[str, Callable[[], str]] = {
    "modules": _modules,
    "tabs and plots": _tabs,
    "search": _search,
    "GGUF": _gguf,
    "HTTPS": _https,
    "detection": _detection,
    "manual and icon": _manual_and_icon,
}
