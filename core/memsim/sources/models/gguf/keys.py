"""The sizes that a GGUF gives under its architecture's name, each checked as it is read."""

import reprlib
from collections.abc import Mapping
from dataclasses import dataclass, replace

from memsim.errors import InputError
from memsim.models.config.fields import MOST_WIDTH


@dataclass(frozen=True)
class Keys:
    file: str
    architecture: str
    values: Mapping[str, object]
    layer: int = 0  # Many keys hold either one value, or a value for each layer.

    def of_layer(self, index: int) -> "Keys":
        return replace(self, layer=index)

    def get(self, key: str) -> object:
        return self.values.get(f"{self.architecture}.{key}")

    def count(self, key: str, default: int | None = None, most: int = MOST_WIDTH) -> int:
        """A positive size. With a default the key may be missing or 0."""
        value = self.get(key)
        if isinstance(value, tuple) and self.layer < len(value):
            value = value[self.layer]
        if not value and default is not None:
            return default
        if value is None:
            raise InputError(f"{self.file} has no {self.architecture}.{key}")
        if not isinstance(value, int) or not 0 < value <= most:
            raise InputError(f"{self.file} is damaged: its {self.architecture}.{key} can't be {reprlib.repr(value)}")
        return int(value)
