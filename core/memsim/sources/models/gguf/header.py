"""The header of a GGUF file: its keys and its list of tensors (ggml's docs/gguf.md).

The tokenizer's long arrays are stepped over. Decoding them is what makes a general reader take seconds.
"""

import math
import struct
from dataclasses import dataclass
from typing import Any, NamedTuple

from memsim.errors import InputError
from memsim.models.tensor_types import GGML_TYPES
from memsim.sources.models.folder import Folder, Head, open_head
from memsim.units import round_up

MOST_KEYS = 1024
MOST_TENSORS = 16_384
MOST_STRINGS = 2**21  # In all arrays together. The largest tokenizers have under a million.
_LONGEST_KEPT = 1024  # Of an array or a string. Enough for a value for each layer.

_STRING, _ARRAY = 8, 9
_NUMBERS = {0: "B", 1: "b", 2: "H", 3: "h", 4: "I", 5: "i", 6: "f", 7: "?", 10: "Q", 11: "q", 12: "d"}
_LENGTH = struct.Struct("<Q")
# ggml.h. Ollama's first gpt-oss files give MXFP4 the retired number 4.
_TYPES = {
    0: "F32", 1: "F16", 2: "Q4_0", 3: "Q4_1", 4: "MXFP4", 6: "Q5_0", 7: "Q5_1", 8: "Q8_0", 10: "Q2_K", 11: "Q3_K",
    12: "Q4_K", 13: "Q5_K", 14: "Q6_K", 16: "IQ2_XXS", 17: "IQ2_XS", 18: "IQ3_XXS", 19: "IQ1_S", 20: "IQ4_NL",
    21: "IQ3_S", 22: "IQ2_S", 23: "IQ4_XS", 24: "I8", 25: "I16", 26: "I32", 27: "I64", 28: "F64", 29: "IQ1_M",
    30: "BF16", 34: "TQ1_0", 35: "TQ2_0", 39: "MXFP4", 40: "NVFP4", 41: "Q1_0", 42: "Q2_0", 43: "F8_E4M3",
}  # fmt: skip


class FileTensor(NamedTuple):
    name: str
    shape: tuple[int, ...]
    type: str

    @property
    def params(self) -> int:
        return math.prod(self.shape)

    @property
    def bytes(self) -> int:
        values, size = GGML_TYPES[self.type]
        return self.params // values * size


@dataclass(frozen=True)
class Header:
    keys: dict[str, object]  # A long array's value is None.
    tensors: list[FileTensor]
    file_bytes: int  # The least that the whole file takes.


def read_header(folder: Folder, name: str) -> Header:
    with open_head(folder, name) as head:
        return _Parser(head).header()


class _Parser:
    def __init__(self, head: Head) -> None:
        self._head = head
        self._at = 0
        self._strings_left = MOST_STRINGS

    def header(self) -> Header:
        name = self._head.name
        if not b"GGUF".startswith(self._head.data[:4]):
            raise InputError(f"{name} is not a GGUF file")
        _, version, tensor_count, key_count = self._read("4sIQQ")
        if version not in (2, 3):
            kind = f"GGUF version {version}" if version & 0xFFFF else "a big-endian GGUF"
            raise InputError(f"{name} is {kind}, and MemSim reads little-endian versions 2 and 3")
        self._limit(key_count, MOST_KEYS, "keys")
        self._limit(tensor_count, MOST_TENSORS, "tensors")
        keys = {self._string(): self._value(*self._read("I")) for _ in range(key_count)}
        tensors = [self._tensor() for _ in range(tensor_count)]
        return Header(keys, tensors, round_up(self._at, 8) + sum(tensor.bytes for tensor in tensors))

    def _tensor(self) -> FileTensor:
        name = self._string()
        (dimensions,) = self._read("I")
        self._limit(dimensions, 4, "dimensions in a tensor")
        *shape, number, _ = self._read(f"{dimensions}QIQ")
        if number not in _TYPES:
            raise InputError(f"{self._head.name} has a tensor of type {number}, which llama.cpp's releases don't read")
        tensor = FileTensor(name, tuple(shape) or (1,), _TYPES[number])
        self._limit(tensor.params, 2**42, "values in a tensor")
        return tensor

    def _value(self, kind: int) -> object:
        if kind == _STRING:
            return self._string()
        if kind != _ARRAY:
            return self._read(self._number(kind))[0]
        kind, count = self._read("IQ")
        if kind == _STRING:
            self._skip_strings(count)
        elif count <= _LONGEST_KEPT:
            return self._read(f"{count}{self._number(kind)}")
        else:
            self._skip(count * struct.calcsize(self._number(kind)))
        return None

    def _number(self, kind: int) -> str:
        if kind not in _NUMBERS:
            raise InputError(f"{self._head.name} is damaged: it has a value of the unknown type {kind}")
        return _NUMBERS[kind]

    def _string(self) -> str:
        start = self._skip(*self._read("Q"))
        return self._head.data[start : min(self._at, start + _LONGEST_KEPT)].decode(errors="replace")

    def _skip_strings(self, count: int) -> None:
        self._limit(count, self._strings_left, "strings in an array")
        self._strings_left -= count
        data, at, length_at = self._head.data, self._at, _LENGTH.unpack_from
        for _ in range(count):  # Nearly all of a header's time goes here, so the end is found by running into it.
            try:
                at += 8 + length_at(data, at)[0]
            except (struct.error, OverflowError):
                self._head.need(at + 8)
                at += 8 + length_at(data, at)[0]
        self._skip(at - self._at)

    def _read(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack_from(f"<{layout}", self._head.data, self._skip(struct.calcsize(f"<{layout}")))

    def _skip(self, size: int) -> int:
        """Returns where the bytes start."""
        self._head.need(self._at + size)
        self._at += size
        return self._at - size

    def _limit(self, count: int, most: int, what: str) -> None:
        if count > most:
            raise InputError(f"{self._head.name} is damaged: it claims {count:,} {what}, and the limit is {most:,}")
