"""The rows of a combo box's list. Qt's own ignore the style sheet."""

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRectF
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from memsim_qt.theme import current_theme, font
from memsim_qt.widgets import RIGHT, draw_text

COLUMN_BREAK = "   "  # What follows it in a label, such as a quant's size, is listed at the right.
Index = QModelIndex | QPersistentModelIndex


class TwoColumns(QStyledItemDelegate):
    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        option.text = option.text.partition(COLUMN_BREAK)[0]

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        theme, detail = current_theme(), str(index.data()).partition(COLUMN_BREAK)[2]
        ink = theme.on_accent if option.state & QStyle.StateFlag.State_Selected else theme.muted
        draw_text(painter, QRectF(option.rect).adjusted(0, 0, -8, 0), detail, font(), ink, RIGHT)
