"""`memsim-qt` and `memsim` in one folder, for every system. `python run.py build` runs this."""

import os
import sys
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules

sys.path.insert(0, SPECPATH)

import icons
import macos
import windows
from notices import write_notices
from product import APP_ID, NAME, PACKAGING, VERSION
from pruning import UNUSED_MODULES, is_left_to_linux, is_used

PROGRAMS = {"command_line": "memsim", "window": "memsim-qt"}
scratch = Path(workpath)

found = Analysis(
    [PACKAGING / "entry" / f"{script}.py" for script in PROGRAMS],
    hiddenimports=[
        *collect_submodules("memsim"),
        *collect_submodules("memsim_qt"),
        *("PySide6.QtOpenGL", "PySide6.QtOpenGLWidgets"),  # pyqtgraph imports them by name.
    ],
    datas=collect_data_files("memsim_data"),
    excludes=UNUSED_MODULES,
    noarchive=True,  # Else each program would hold a copy of every module.
)
files = [each for each in (*found.binaries, *found.datas) if is_used(each[0])]
system_libraries = []
if sys.platform == "linux":
    files = [each for each in files if not is_left_to_linux(*each[:2])]
    system_libraries = [source for name, source, _ in files if name.startswith("libxcb")]

write_notices(licences := scratch / "licences", [each[0] for each in files], system_libraries)
files += Tree(licences, prefix="licences")

icon = scratch / ("MemSim.icns" if sys.platform == "darwin" else "MemSim.ico")
icon.write_bytes(icons.icns() if sys.platform == "darwin" else icons.ico())


def program(script):
    is_window = script == "window"
    unwanted = {"command_line"} if is_window else {"window", "pyi_rth_pyside6"}
    return EXE(
        PYZ(found.pure),
        [each for each in found.scripts if each[0] not in unwanted],
        [("X utf8", None, "OPTION")],
        exclude_binaries=True,
        name=PROGRAMS[script],
        console=not is_window,
        icon=None if sys.platform == "linux" else icon,
        version=windows.version_information(PROGRAMS[script]) if sys.platform == "win32" else None,
        codesign_identity=os.environ.get(macos.IDENTITY) or None,
    )


folder = COLLECT(*map(program, PROGRAMS), files, name=NAME)
if sys.platform == "darwin":
    BUNDLE(
        folder, name=f"{NAME}.app", icon=icon, bundle_identifier=APP_ID, version=VERSION, info_plist=macos.INFO_PLIST
    )
