"""What both frozen programs do first."""

import multiprocessing
import os
import sys


def prepare() -> None:
    if sys.platform == "linux":
        _hide_bundled_libraries()
    multiprocessing.freeze_support()  # A spawned process does its work here, and exits.


def _hide_bundled_libraries() -> None:
    """A browser or a file manager started from MemSim would load our Qt in place of its own."""
    os.environ.pop("LD_LIBRARY_PATH", None)
    if original := os.environ.pop("LD_LIBRARY_PATH_ORIG", None):
        os.environ["LD_LIBRARY_PATH"] = original
    os.environ["PYINSTALLER_RESET_ENVIRONMENT"] = "1"  # So our own children set the path up again.
