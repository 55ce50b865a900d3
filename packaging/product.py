"""What every installer says about MemSim, and where a build puts things."""

import os
import runpy
import subprocess
import tomllib
from dataclasses import dataclass
from pathlib import Path

PACKAGING = Path(__file__).resolve().parent
ROOT = PACKAGING.parent
ICON = ROOT / "resources/memsim_data/icon.svg"

NAME = "MemSim"
VERSION: str = runpy.run_path(str(ROOT / "core/memsim/__init__.py"))["__version__"]
SUMMARY: str = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["description"]
APP_ID = "local.memsim.MemSim"
EXTENSION = "memsim"
MIME_TYPE = "application/x-memsim"


@dataclass(frozen=True)
class Folders:
    work: Path
    output: Path

    @property
    def bundle(self) -> Path:
        return self.work / "frozen" / NAME


def run(*command: str | Path, cwd: Path | None = None, **environment: str) -> str:
    """Returns what it printed. Its errors go to the terminal."""
    return subprocess.check_output(command, cwd=cwd, env=os.environ | environment, encoding="utf-8", errors="replace")
