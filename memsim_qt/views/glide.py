"""Widths that glide to their new values."""

from collections.abc import Hashable, Mapping

from PySide6.QtCore import QEasingCurve, QVariantAnimation
from PySide6.QtWidgets import QWidget

GLIDE_MS = 160


class Glide(QVariantAnimation):
    def __init__(self, widget: QWidget) -> None:
        super().__init__(widget)
        self._widget = widget
        self._from: Mapping[Hashable, float] = {}
        self._to: Mapping[Hashable, float] = {}
        self.setStartValue(0.0)
        self.setEndValue(1.0)
        self.setDuration(GLIDE_MS)
        self.setEasingCurve(QEasingCurve.Type.OutCubic)

    @property
    def moving(self) -> bool:
        return self.state() == QVariantAnimation.State.Running

    def aim(self, targets: Mapping[Hashable, float], gently: bool) -> None:
        """Sets out from wherever the last glide has got to. A new key grows from nothing."""
        self._from, self._to = {key: self.at(key) for key in self._to}, targets
        self.stop()
        if gently:
            self.start()

    def at(self, key: Hashable) -> float:
        progress: float = self.currentValue() if self.moving else 1.0
        return self._from.get(key, 0) * (1 - progress) + self._to.get(key, 0) * progress

    def updateCurrentValue(self, value: object) -> None:
        self._widget.update()
