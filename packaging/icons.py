"""Each system's icon file, drawn from the one SVG."""

import struct

from PySide6.QtCore import QBuffer, Qt
from PySide6.QtGui import QImage, QImageWriter, QPainter
from PySide6.QtSvg import QSvgRenderer

from product import ICON

_ICO_SIZES = (16, 24, 32, 48, 64, 256)
_ICNS_SIZES = {b"ic11": 32, b"ic12": 64, b"ic07": 128, b"ic08": 256, b"ic09": 512, b"ic10": 1024}
_MACOS_MARGIN = 0.1  # Icons in the Dock don't fill their square.


def png(size: int, margin: float = 0) -> bytes:
    image = QImage(size, size, QImage.Format.Format_ARGB32)
    image.fill(Qt.GlobalColor.transparent)
    inset = size * margin
    with QPainter(image) as painter:
        QSvgRenderer(str(ICON)).render(painter, image.rect().toRectF().adjusted(inset, inset, -inset, -inset))
    QImageWriter(buffer := QBuffer(), b"png").write(image)
    return bytes(buffer.data().data())


def ico() -> bytes:
    """Qt's own writer holds only one size."""
    directory, images = struct.pack("<3H", 0, 1, len(_ICO_SIZES)), b""
    start = len(directory) + 16 * len(_ICO_SIZES)
    for size in _ICO_SIZES:
        image = png(size)
        directory += struct.pack("<4B2H2I", size % 256, size % 256, 0, 0, 1, 32, len(image), start + len(images))
        images += image
    return directory + images


def icns() -> bytes:
    return _block(b"icns", b"".join(_block(kind, png(size, _MACOS_MARGIN)) for kind, size in _ICNS_SIZES.items()))


def _block(kind: bytes, content: bytes) -> bytes:
    return struct.pack(">4sI", kind, 8 + len(content)) + content
