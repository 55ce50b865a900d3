#!/usr/bin/env python3
"""Run MemSim from a checkout, setting up whatever is missing first.

python run.py [FILE]   open the window
python run.py test     run the tests; further arguments go to pytest
python run.py lint     run ruff, mypy and import-linter
python run.py build    build this system's installer in dist/
"""

import ctypes
import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")
LINTERS = ("ruff check", "ruff format --check", "mypy", "mypy run.py packaging", "lint-imports")

# What Qt's wheels expect of Linux, with the Debian package of each.
QT_LIBRARIES = {
    "libglib-2.0.so.0": "libglib2.0-0",
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libfontconfig.so.1": "libfontconfig1",
    "libdbus-1.so.3": "libdbus-1-3",
    "libxkbcommon.so.0": "libxkbcommon0",
}
SCREEN_LIBRARIES = {
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-shape.so.0": "libxcb-shape0",
}
WAYLAND_LIBRARIES = {"libwayland-cursor.so.0": "libwayland-cursor0", "libwayland-egl.so.1": "libwayland-egl1"}


def main() -> int:
    if sys.version_info < (3, 11):  # noqa: UP036 - this file is what an older Python meets first.
        sys.exit("MemSim needs Python 3.11 or newer.")
    command, *rest = sys.argv[1:] or [""]
    if command in ("-h", "--help"):
        print(__doc__)
        return 0
    if command == "lint":
        install_project(".[dev]")
        return max(subprocess.call([PROGRAMS / name, *flags], cwd=ROOT) for name, *flags in map(str.split, LINTERS))
    if command == "test":
        install_libraries(QT_LIBRARIES)
        install_project(".[dev]")
        if os.name == "nt":  # Off screen, Qt doesn't ask Windows for its fonts.
            os.environ.setdefault("QT_QPA_FONTDIR", str(Path(os.environ["WINDIR"], "Fonts")))
        return subprocess.call([PROGRAMS / "pytest", *rest], cwd=ROOT)
    if command == "build":
        install_libraries(QT_LIBRARIES | SCREEN_LIBRARIES | WAYLAND_LIBRARIES)
        # An environment without the tools for development, or PyInstaller would bundle some of them.
        environment = Path(os.environ.get("MEMSIM_BUILD", ROOT / "build")).resolve() / "venv"
        install(environment, ".[build]")
        return subprocess.call([environment / PROGRAMS.name / "python", ROOT / "packaging/build.py", *rest])
    install_libraries(QT_LIBRARIES | SCREEN_LIBRARIES)
    install_project(".")
    return subprocess.call([PROGRAMS / "memsim-qt", *sys.argv[1:]])


def install_project(requirement: str) -> None:
    """Once for each state of pyproject.toml, so that later starts are quick and need no network."""
    state = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()[:16]
    with_tools, without = VENV / f"{state}-dev", VENV / state
    if with_tools.exists() or (requirement == "." and without.exists()):
        return
    install(VENV, "--editable", requirement)
    (without if requirement == "." else with_tools).touch()


def install(environment: Path, *requirement: str) -> None:
    print(f"Setting up {environment} ...", flush=True)
    if subprocess.call([sys.executable, "-m", "venv", environment]):
        sys.exit("Python's venv module failed. On Debian or Ubuntu: sudo apt-get install python3-venv")
    python = environment / PROGRAMS.name / "python"
    if subprocess.call([python, "-m", "pip", "install", "--quiet", *requirement], cwd=ROOT):
        sys.exit("pip could not install MemSim's dependencies. The first start needs the network.")


def install_libraries(libraries: dict[str, str]) -> None:
    missing = [name for name in libraries if sys.platform == "linux" and not loads(name)]
    if not missing:
        return
    if shutil.which("apt-get"):
        commands = [["apt-get", "update"], ["apt-get", "install", "-y", *(libraries[name] for name in missing)]]
    elif shutil.which("dnf"):
        commands = [["dnf", "install", "-y", *(f"/usr/lib64/{name}" for name in missing)]]
    else:
        sys.exit(f"Qt needs these libraries; install them with your package manager: {', '.join(missing)}")
    as_root = [] if os.geteuid() == 0 else ["sudo", "--non-interactive"]
    permitted = not as_root or shutil.which("sudo")
    if not permitted or any(subprocess.call([*as_root, *command]) for command in commands):
        typed = " && ".join(" ".join(["sudo", *command]) for command in commands)
        sys.exit(f"Qt needs {', '.join(missing)}. Install with:\n  {typed}")


def loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


if __name__ == "__main__":
    sys.exit(main())
