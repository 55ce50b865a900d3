"""Widths that glide to their new values."""

import time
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
        self._aimed, self._progress = 0.0, 1.0
        self.setStartValue(0.0)
        self.setEndValue(1.0)
        self.setDuration(GLIDE_MS)
        self.setEasingCurve(QEasingCurve.Type.OutCubic)

    @property
    def moving(self) -> bool:
        return self.state() == QVariantAnimation.State.Running

    def aim(self, targets: Mapping[Hashable, float], gently: bool) -> None:
        """A new key grows from nothing. Changes that come quickly, as in a drag, are followed at once."""
        last, self._aimed = self._aimed, time.perf_counter()
        self._from, self._to = self._to, targets
        self.stop()
        if gently and self._aimed - last > GLIDE_MS / 1000:
            self.start()

    def at(self, key: Hashable) -> float:
        return self._from.get(key, 0) * (1 - self._progress) + self._to.get(key, 0) * self._progress

    def updateState(self, new: QVariantAnimation.State, old: QVariantAnimation.State) -> None:
        self._progress = 0.0 if new == QVariantAnimation.State.Running else 1.0

    def updateCurrentValue(self, value: float) -> None:
        if self.moving:
            self._progress = value
            self._widget.update()
