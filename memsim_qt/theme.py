"""Colours and fonts, light and dark."""

from functools import cache, partial
from string import Template
from typing import Literal, NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QPalette
from PySide6.QtWidgets import QApplication

from memsim_data import FOLDER

Appearance = Literal["system", "light", "dark"]
_SCHEMES = {"system": Qt.ColorScheme.Unknown, "light": Qt.ColorScheme.Light, "dark": Qt.ColorScheme.Dark}


class Theme(NamedTuple):
    window: str
    card: str
    field: str
    border: str
    track: str  # The empty part of a bar.
    text: str
    muted: str
    accent: str
    on_accent: str
    second: str  # A plot's second line.
    caution: str
    danger: str
    spill: str  # Of what is read from the SSD.
    gpu_layers: tuple[str, str]  # Neighbouring GPUs take turns.
    ram_layer: str


LIGHT = Theme(
    window="#f3f4f6",
    card="#ffffff",
    field="#f3f4f6",
    border="#dcdfe5",
    track="#e8eaee",
    text="#1a1d24",
    muted="#596170",
    accent="#2260e0",
    on_accent="#ffffff",
    second="#00795a",
    caution="#9a5200",
    danger="#c0261c",
    spill="#8a2bb0",
    gpu_layers=("#334155", "#5b6b84"),
    ram_layer="#ccd3df",
)
DARK = Theme(
    window="#14161b",
    card="#1e2128",
    field="#14161b",
    border="#333843",
    track="#2b2f39",
    text="#e8eaee",
    muted="#a0a7b4",
    accent="#6ea0ff",
    on_accent="#10131a",
    second="#2fc79b",
    caution="#f0b03c",
    danger="#ff8178",
    spill="#d79bf2",
    gpu_layers=("#c5cedd", "#94a1b8"),
    ram_layer="#434b5b",
)


def current_theme() -> Theme:
    return DARK if QApplication.palette().window().color().lightness() < 128 else LIGHT


@cache
def font(pixels: int = 12, bold: bool = False) -> QFont:
    """Inter where it is installed, else the system's own."""
    chosen = QFontDatabase.systemFont(QFontDatabase.SystemFont.GeneralFont)
    if QFontDatabase.hasFamily("Inter"):
        chosen.setFamily("Inter")
    chosen.setPixelSize(pixels)
    chosen.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    return chosen


def translucent(colour: str, opacity: float) -> QColor:
    result = QColor(colour)
    result.setAlphaF(opacity)
    return result


def follow_system(app: QApplication, appearance: Appearance = "system") -> None:
    app.setStyle("Fusion")
    app.setFont(font())
    set_appearance(app, appearance)
    app.styleHints().colorSchemeChanged.connect(partial(_apply_scheme, app))


def set_appearance(app: QApplication, appearance: Appearance) -> None:
    app.setProperty("appearance", appearance)
    app.styleHints().setColorScheme(_SCHEMES[appearance])  # For the title bar; bare X ignores it.
    _apply_scheme(app, app.styleHints().colorScheme())


def _apply_scheme(app: QApplication, system: Qt.ColorScheme) -> None:
    appearance = app.property("appearance")
    scheme = system if appearance == "system" else _SCHEMES[appearance]
    apply_theme(app, DARK if scheme == Qt.ColorScheme.Dark else LIGHT)


def apply_theme(app: QApplication, theme: Theme) -> None:
    palette = QPalette(QColor(theme.field), QColor(theme.window))
    role = QPalette.ColorRole
    for colour, roles in (
        (theme.text, (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)),
        (theme.card, (role.Base, role.ToolTipBase)),
        (theme.muted, (role.PlaceholderText,)),
        (theme.accent, (role.Highlight, role.Link, role.Accent)),
        (theme.on_accent, (role.HighlightedText,)),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    app.setPalette(palette)
    app.setStyleSheet(Template((FOLDER / "window.qss").read_text(encoding="utf-8")).substitute(theme._asdict()))
