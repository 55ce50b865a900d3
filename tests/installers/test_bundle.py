import struct

import pytest
from PySide6.QtGui import QImage

import icons
from notices import licences_of, write_notices
from pruning import is_left_to_linux, is_used


@pytest.mark.parametrize(
    ("path", "used"),
    [
        ("PySide6/Qt/lib/libQt6Widgets.so.6", True),
        ("PySide6/Qt/lib/libQt6Quick.so.6", False),
        ("libQt6Quick.so.6", False),
        ("PySide6/Qt/lib/libicudata.so.73", True),
        ("PySide6/QtCore.abi3.so", True),
        ("PySide6/Qt/plugins/platforms/libqwayland.so", True),
        ("PySide6/Qt/plugins/platforms/libqvnc.so", False),
        ("PySide6/Qt6Gui.dll", True),
        ("PySide6/Qt6Network.dll", False),
        ("PySide6/plugins/platforms/qwindows.dll", True),
        ("PySide6/opengl32sw.dll", False),
        ("PySide6/translations/qt_de.qm", False),
        ("PySide6/Qt/lib/QtDBus.framework/Versions/A/QtDBus", True),
        ("PySide6/Qt/lib/QtQml.framework/Resources", False),
        ("QtQml", False),
        ("QtGui", True),
        ("PySide6/Qt/plugins/platforms/libqcocoa.dylib", True),
        ("memsim_data/gpus.json", True),
    ],
)
def test_each_systems_qt_is_pruned_by_one_rule(path, used):
    assert is_used(path) == used


def test_linux_keeps_its_own_libraries_but_for_those_that_desktops_lack():
    names = ("libssl.so.3", "libfontconfig.so.1", "libxcb-cursor.so.0", "libpython3.13.so.1.0")
    assert [is_left_to_linux(name, f"/usr/lib/{name}") for name in names] == [True, True, False, False]
    assert not is_left_to_linux("libQt6Core.so.6", "PySide6/Qt/lib/libQt6Core.so.6")  # A link within the bundle.


def test_the_windows_icon_holds_each_size_that_it_lists():
    data = icons.ico()
    entries = list(struct.iter_unpack("<B7x2I", data[6 : 6 + 16 * data[4]]))
    widths = [QImage.fromData(data[start : start + length]).width() for _, length, start in entries]
    assert widths == [width or 256 for width, *_ in entries]
    assert {16, 32, 256} <= set(widths)


def test_the_macos_icon_holds_the_size_that_each_type_stands_for():
    data, at, widths = icons.icns(), 8, {}
    assert struct.unpack_from(">4sI", data) == (b"icns", len(data))
    while at < len(data):
        kind, length = struct.unpack_from(">4sI", data, at)
        widths[kind] = QImage.fromData(data[at + 8 : at + length]).width()
        at += length
    assert widths.items() >= {b"ic07": 128, b"ic08": 256, b"ic10": 1024}.items()


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("PySide6_Essentials", b"GNU LESSER GENERAL PUBLIC LICENSE"),
        ("nvidia-ml-py", b"NVIDIA Corporation"),
        ("pydantic", b"MIT License"),
    ],
)
def test_a_licence_is_found_wherever_its_wheel_keeps_it(name, words):
    assert words in b"".join(licences_of(name).values())


def test_a_part_without_a_licence_stops_the_build(tmp_path, monkeypatch):
    (info := tmp_path / "bare-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Name: bare\nVersion: 1.0\n", encoding="utf-8")
    (info / "top_level.txt").write_text("bare\n", encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(SystemExit, match="bare is in the bundle, but its wheel has no licence"):
        write_notices(tmp_path / "licences", ["bare/__init__.pyc"])
