"""What a bundle leaves out. `memsim-qt --self-test` shows that nothing needed went with it."""

import re
from pathlib import PurePath

UNUSED_MODULES = [
    *(f"PySide6.Qt{name}" for name in ("Network", "Test", "UiTools", "PrintSupport", "SvgWidgets", "DBus")),
    *("hf_xet", "huggingface_hub.cli", "huggingface_hub.inference", "fsspec"),  # MemSim reads only headers.
    *("pyqtgraph.examples", "pyqtgraph.opengl", "pyqtgraph.jupyter", "pyqtgraph.flowchart"),
    *("numpy.f2py", "numpy.testing", "numpy.distutils", "pydantic.v1", "pydantic.mypy", "yaml._yaml"),
    *("setuptools", "pkg_resources", "_distutils_hack", "pip", "unittest", "doctest", "pdb", "pydoc_data", "xmlrpc"),
    *("tkinter", "curses", "_curses", "readline", "sqlite3", "_bz2", "_lzma", "_uuid"),
]

_QT_LIBRARIES = {"Core", "Gui", "Widgets", "Svg", "OpenGL", "OpenGLWidgets", "DBus", "XcbQpa", "WaylandClient"}
_QT_PLUGINS = {
    *("qxcb", "qwayland", "qwindows", "qcocoa", "qoffscreen", "qsvg", "qsvgicon", "qmodernwindowsstyle", "qmacstyle"),
    *("qxdgdesktopportal", "composeplatforminputcontextplugin", "ibusplatforminputcontextplugin"),
    *("xdg-shell", "adwaita", "bradient", "qt-plugin-wayland-egl"),
}
# The last are parts of Windows itself, and a software OpenGL that nothing here draws with.
_UNUSED_FILES = re.compile(r"PySide6/(Qt/)?translations/|pyqtgraph/colors/maps/|api-ms-win-|ucrtbase|.*opengl32sw")
# Python itself, and small helpers of Qt's X11 plugin that many desktops lack.
_CARRIED_ON_LINUX = re.compile(r"libpython|libxcb-(cursor|icccm|image|keysyms|render-util|util)\.")


def is_used(destination: str) -> bool:
    path = PurePath(destination).as_posix()
    if plugin := re.fullmatch(r"PySide6/(?:Qt/)?plugins/.*/(?:lib)?([^/.]+)\.\w+", path):
        return plugin[1] in _QT_PLUGINS
    # Qt6Core.dll, libQt6Core.so.6, QtCore.framework, and the link QtCore that leads into it.
    if library := re.search(r"Qt6(\w+)\.(?:dll|so)|Qt(\w+)\.framework|^Qt(\w+)$", path):
        return "".join(library.groups("")) in _QT_LIBRARIES
    return not _UNUSED_FILES.match(path)


def is_left_to_linux(destination: str, source: str) -> bool:
    """The system's own fonts, drivers and certificates work only with the system's own libraries."""
    is_library = re.fullmatch(r"lib[^/]*\.so[.\d]*", destination) and source.startswith("/")
    return bool(is_library) and "site-packages" not in source and not _CARRIED_ON_LINUX.match(destination)
