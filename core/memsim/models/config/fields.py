"""The values of a `config.json`, each checked as it is read."""

import reprlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from memsim.errors import InputError

# Far beyond any real model, and small enough that a mistake can't stall an estimate.
MOST_LAYERS = 1024
MOST_HEADS = 4096
MOST_EXPERTS = 2**16
MOST_WIDTH = 2**24
MOST_ROWS = 2**31


def bad_field(key: str, wanted: str, value: object) -> InputError:
    return InputError(f"the config's {key} must be {wanted}, not {reprlib.repr(value)}")


def checked_count(key: str, value: object, least: int, most: int) -> int:
    if isinstance(value, bool) or not isinstance(value, int) or not least <= value <= most:
        raise bad_field(key, f"a whole number from {least} to {most:,}", value)
    return value


@dataclass(frozen=True)
class Fields:
    """Where a method takes several keys they are spellings of one field, and the first one present wins."""

    values: Mapping[str, object]

    def has(self, key: str) -> bool:
        return self.values.get(key) is not None

    def _first(self, keys: Sequence[str]) -> tuple[str, object]:
        key = next(filter(self.has, keys), keys[0])
        return key, self.values.get(key)

    def count(self, *keys: str, default: int | None = None, most: int = MOST_WIDTH) -> int:
        """A positive size. With a default the field may be missing or 0."""
        key, value = self._first(keys)
        if default is not None:
            return default if value is None else checked_count(key, value, 0, most) or default
        if value is None:
            raise InputError(f"the config has no {key}")
        return checked_count(key, value, 1, most)

    def flag(self, *keys: str, default: bool = False) -> bool:
        value = self._first(keys)[1]
        return default if value is None else bool(value)

    def text(self, *keys: str) -> str:
        key, value = self._first(keys)
        if not isinstance(value, str | None):
            raise bad_field(key, "text", value)
        return value or ""

    def items(self, *keys: str) -> Sequence[object]:
        key, value = self._first(keys)
        if not isinstance(value, list | tuple | None):
            raise bad_field(key, "a list", value)
        return value or ()

    def section(self, *keys: str) -> "Fields":
        key, value = self._first(keys)
        if not isinstance(value, Mapping | None):
            raise bad_field(key, "an object", value)
        return Fields(value or {})

    def at(self, index: int, *keys: str) -> object:
        """One layer's entry in a list that has one for each layer; None if there is no such list."""
        key, value = self._first(keys)
        if not isinstance(value, list | tuple | str):
            return None
        if index >= len(value):
            raise bad_field(key, "as long as the model has layers", value)
        return value[index]

    def count_at(self, index: int, key: str, most: int = MOST_WIDTH) -> int:
        return checked_count(key, self.at(index, key) or 0, 0, most)

    @cached_property
    def width(self) -> int:
        return self.count("hidden_size", "n_embd", "d_model")

    @cached_property
    def vocabulary(self) -> int:
        return self.count("vocab_size", "padded_vocab_size")

    @cached_property
    def heads(self) -> int:
        return self.count("num_attention_heads", "n_head", "n_heads", most=MOST_HEADS)

    @cached_property
    def layers(self) -> int:
        if listed := self.items("layers_block_type"):
            return checked_count("number of layers", len(listed), 1, MOST_LAYERS)
        return self.count("num_hidden_layers", "n_layer", "n_layers", "num_layers", most=MOST_LAYERS)
