"""`memsim-qt --self-test`: uses each part that a pruned bundle could lack. It needs no network and saves nothing."""

import os
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from PySide6.QtWidgets import QApplication

from memsim import __version__
from memsim_qt.selftest_checks import CHECKS
from memsim_qt.theme import follow_system


def run(report: Path | None) -> int:
    """The report can go to a file since Windows gives a program without a console nowhere to print."""
    app = QApplication.instance() or QApplication(sys.argv[:1])
    assert isinstance(app, QApplication)
    follow_system(app)
    with _scratch_data_folder():
        outcomes = {name: _attempt(check) for name, check in CHECKS.items()}
    failures = sum(not passed for passed, _ in outcomes.values())
    lines = [
        f"MemSim {__version__} on {sys.platform}, {app.platformName()}",
        *(f"{'ok' if passed else 'FAILED':7}{name}: {detail}" for name, (passed, detail) in outcomes.items()),
        f"Self-test failed: {failures} of {len(outcomes)} checks" if failures else "Self-test passed",
    ]
    print(*lines, sep="\n")
    if report:
        try:
            report.write_text("\n".join(lines) + "\n", encoding="utf-8")
        except OSError as error:
            print(f"memsim-qt: can't write {report}: {error.strerror}", file=sys.stderr)
            return 2
    return 1 if failures else 0


def _attempt(check: Callable[[], str]) -> tuple[bool, str]:
    """Qt hands an error in a slot or in painting to `sys.excepthook`, and carries on."""
    errors: list[BaseException] = []
    usual, sys.excepthook = sys.excepthook, lambda _, error, __: errors.append(error)
    try:
        detail = check()
    except Exception as error:
        errors.append(error)
    finally:
        sys.excepthook = usual
    return (False, "".join(traceback.format_exception(errors[0]))) if errors else (True, detail)


@contextmanager
def _scratch_data_folder() -> Iterator[None]:
    usual = os.environ.get("MEMSIM_HOME")
    with TemporaryDirectory(prefix="MemSim self-test é ") as scratch:
        os.environ["MEMSIM_HOME"] = scratch
        try:
            yield
        finally:
            del os.environ["MEMSIM_HOME"]
            os.environ.update({} if usual is None else {"MEMSIM_HOME": usual})
