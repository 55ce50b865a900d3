"""An NSIS installer. `makensis` runs on Linux too, which is how a bundle frozen under Wine is packed."""

import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from product import EXTENSION, NAME, PACKAGING, SUMMARY, VERSION, Folders, run

if TYPE_CHECKING:
    from PyInstaller.utils.win32.versioninfo import VSVersionInfo

MOST_MB = 45
_MAJOR, _MINOR, _PATCH = map(int, re.findall(r"\d+", VERSION)[:3])
_NUMBERS = (_MAJOR, _MINOR, _PATCH, 0)


def version_information(program: str) -> "VSVersionInfo":
    from PyInstaller.utils.win32 import versioninfo as info  # It loads only on Windows.

    texts = {"ProductName": NAME, "FileDescription": NAME, "OriginalFilename": f"{program}.exe"}
    texts |= {"ProductVersion": VERSION, "FileVersion": VERSION, "InternalName": program}
    english_in_unicode = info.StringTable("040904B0", [info.StringStruct(*each) for each in texts.items()])
    translation = info.VarFileInfo([info.VarStruct("Translation", [0x0409, 0x04B0])])
    return info.VSVersionInfo(
        info.FixedFileInfo(_NUMBERS, _NUMBERS), [info.StringFileInfo([english_in_unicode]), translation]
    )


def finish_bundle(folders: Folders) -> Path:
    return folders.bundle


def pack(folders: Folders) -> list[Path]:
    installer = folders.output / f"{NAME}-{VERSION}-windows-x64-setup.exe"
    facts = {
        "VERSION": VERSION,
        "NUMBERS": ".".join(map(str, _NUMBERS)),
        "SUMMARY": SUMMARY,
        "EXTENSION": EXTENSION,
        "BUNDLE": folders.bundle,
        "ICON": folders.work / "pyinstaller/memsim/MemSim.ico",
        "OUTPUT": installer,
        # NSIS for Windows has only 32-bit stubs, and a 64-bit Wine runs only the others.
        "TARGET": "x86-unicode" if sys.platform == "win32" else "amd64-unicode",
    }
    run("makensis", "-V2", "-WX", *(f"-D{name}={value}" for name, value in facts.items()), PACKAGING / "installer.nsi")
    return [installer]
