"""Makes the pictures in docs/images from the real window: `python -m tools.screenshots`."""

import argparse
from pathlib import Path
from typing import Any

from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QWidget

from memsim.scenario import Scenario
from memsim_qt.answers.search import Search
from memsim_qt.document import Document
from memsim_qt.frame.examples import examples
from memsim_qt.theme import DARK, LIGHT, Theme, apply_theme, follow_system
from memsim_qt.window import Window

IMAGES = Path(__file__).parent.parent / "docs" / "images"
SIZE = (1366, 780)
OLLAMA = {
    "model": "meta-llama/Llama-3.3-70B-Instruct",
    "quant": "Q4_K_M",
    "machine": {"gpus": ["rtx-4090"], "ram_gib": 64},
    "engine": {"name": "ollama", "num_ctx": "8K"},
}
OLLAMA_PS = """NAME           ID              SIZE     PROCESSOR          CONTEXT    UNTIL
llama3.3:70b    a6eb4748fd29    45 GB    60%/40% CPU/GPU    8192       4 minutes from now
"""


def example(title: str) -> dict[str, Any]:
    return next(each.settings for each in examples() if each.title.startswith(title))


PICTURES: dict[str, tuple[Any, Theme]] = {
    "llama-server": (example("Two 64K chats"), LIGHT),
    "ollama": (example("Ollama splits"), LIGHT),
    "vllm": (example("HEALTHY"), DARK),
    "wont-load": (example("WONT LOAD"), DARK),
}


def settle(window: Window) -> None:
    """Waits for the first frame, and for the plot and the advice that follow it."""
    QTest.qWaitForWindowExposed(window)
    QTest.qWait(500)
    while window.page.plots.pending.isActive() or any(search.running for search in window.findChildren(Search)):
        QTest.qWait(20)
    QTest.qWait(300)


def save(widget: QWidget, path: Path) -> None:
    if not widget.grab().save(str(path)):
        raise SystemExit(f"cannot write {path}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=IMAGES)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    app = QApplication([])
    follow_system(app)
    for name, (scenario, theme) in PICTURES.items():
        apply_theme(app, theme)
        window = Window(Document(Scenario.parse(scenario)))
        window.resize(*SIZE)
        window.show()
        settle(window)
        save(window, folder / f"{name}.png")
        window.close()
    apply_theme(app, LIGHT)
    window = Window(Document(Scenario.parse(OLLAMA)))
    window.intake.take_text(OLLAMA_PS)
    report = window.findChild(QDialog)
    assert report
    QTest.qWaitForWindowExposed(report)
    save(report, folder / "pasted.png")


if __name__ == "__main__":
    main()
