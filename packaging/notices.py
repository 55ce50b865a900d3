"""The licences of what a bundle holds, found from its files. A part without one fails the build."""

import re
import shutil
import sys
import sysconfig
from collections.abc import Iterable
from importlib import metadata
from itertools import takewhile
from pathlib import Path, PurePath

from product import PACKAGING, run

_LICENCE = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)
_QT = ("pyside6_essentials", "shiboken6")  # Their wheels come without a licence text.


def write_notices(folder: Path, destinations: Iterable[str], system_libraries: Iterable[str] = ()) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(PACKAGING / "licences", folder)
    tops = {PurePath(each).parts[0].partition(".")[0] for each in destinations}
    owners = metadata.packages_distributions()
    # PyInstaller's loader is in both programs.
    for name in [*({name for top in tops for name in owners.get(top, ())} - {"memsim"}), "pyinstaller"]:
        _write(folder / f"{name}-{metadata.version(name)}", licences_of(name))
    _write(folder / f"python-{sysconfig.get_python_version()}", {"LICENSE.txt": _python_licence().read_bytes()})
    for library in system_libraries:
        package = run("dpkg-query", "--search", f"*/{Path(library).name}").partition(":")[0]
        _write(folder / package, {"copyright": Path("/usr/share/doc", package, "copyright").read_bytes()})


def licences_of(name: str) -> dict[str, bytes]:
    if name.lower().replace("-", "_") in _QT:
        return {"LGPL-3.0.txt": (PACKAGING / "licences/LGPL-3.0.txt").read_bytes()}
    files = {str(each): Path(each.locate()) for each in metadata.files(name) or ()}
    if name == "nvidia-ml-py":  # Its licence is the comment that its one module starts with.
        lines = files["pynvml.py"].read_bytes().splitlines(keepends=True)
        comment = takewhile(lambda line: line.startswith(b"#"), lines)
        return {"LICENSE.txt": b"".join(comment)}
    inside = {path.partition(".dist-info/")[2]: file for path, file in files.items()}
    found = {
        path.removeprefix("licenses/"): file.read_bytes() for path, file in inside.items() if _LICENCE.search(path)
    }
    if not found:
        sys.exit(f"{name} is in the bundle, but its wheel has no licence file. Add it to {__file__}.")
    return found


def _python_licence() -> Path:
    return Path(sys.base_prefix if sys.platform == "win32" else sysconfig.get_path("stdlib"), "LICENSE.txt")


def _write(folder: Path, texts: dict[str, bytes]) -> None:
    folder.mkdir(exist_ok=True)
    for path, text in texts.items():
        (folder / path.replace("/", "-")).write_bytes(text)  # Flat, for Windows' limit on paths.
