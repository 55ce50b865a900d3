"""Files that are read from their start and no further than needed, on this computer or far away."""

import json
import os
from collections.abc import Generator, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

from memsim.errors import InputError
from memsim.sources.files import parse_object
from memsim.units import KIB, MIB, format_bytes

MOST_HEADER_BYTES = 64 * MIB
MOST_JSON_VALUES = 2_000_000
_CHUNK_BYTES = 256 * KIB
_IMPOSTORS = {
    (b"version https://git-lfs",): "a Git LFS pointer, not the file itself; run `git lfs pull`",
    (b"<!doctype", b"<html", b"<?xml"): "a web page, probably an error from a download; download the file again",
}


class Folder(Protocol):
    @property
    def sizes(self) -> Mapping[str, int]:
        """Each file's bytes, by its name."""

    def chunks(self, name: str) -> Generator[bytes, None, None]: ...

    def path(self, name: str) -> str:
        """What an engine on this computer would be given for the file."""


@dataclass(frozen=True)
class LocalFolder:
    root: Path

    @cached_property
    def sizes(self) -> Mapping[str, int]:
        try:
            return {each.name: each.stat().st_size for each in os.scandir(self.root) if each.is_file()}
        except OSError as error:
            raise InputError(f"can't read {self.root}: {error.strerror}") from None

    def chunks(self, name: str) -> Generator[bytes, None, None]:
        try:
            with (self.root / name).open("rb") as file:
                while chunk := file.read(_CHUNK_BYTES):
                    yield chunk
        except OSError as error:
            raise InputError(f"can't read {self.root / name}: {error.strerror}") from None

    def path(self, name: str) -> str:
        return str(self.root / name)


class Head:
    """The start of a file, which grows as it is asked for."""

    def __init__(self, name: str, chunks: Iterator[bytes]) -> None:
        self.name = name
        self.data = bytearray()
        self._chunks = chunks

    def reaches(self, size: int) -> bool:
        if size > MOST_HEADER_BYTES:
            limit = format_bytes(MOST_HEADER_BYTES)
            raise InputError(f"{self.name} is damaged or of another kind: its header would pass the limit of {limit}")
        while len(self.data) < size and (chunk := next(self._chunks, None)):
            self.data += chunk
        return len(self.data) >= size

    def need(self, size: int) -> None:
        if not self.reaches(size):
            raise InputError(f"{self.name} ends inside its header: it is cut short, or its download has only begun")

    def json_object(self, start: int = 0, end: int | None = None) -> dict[str, Any]:
        content = self.data[start:end]
        # Parsed, a value takes many times its bytes, so they are counted first.
        if sum(map(content.count, b",[{")) > MOST_JSON_VALUES:
            raise InputError(f"{self.name} holds more than the limit of {MOST_JSON_VALUES:,} JSON values")
        return parse_object(content.decode(json.detect_encoding(content), errors="replace"), self.name)


@contextmanager
def open_head(folder: Folder, name: str) -> Iterator[Head]:
    """Refuses what failed downloads leave in place of a file."""
    with closing(folder.chunks(name)) as chunks:
        head = Head(name, chunks)
        head.reaches(64)
        if not head.data:
            raise InputError(f"{name} is empty")
        start = head.data[:64].removeprefix(b"\xef\xbb\xbf").lstrip().lower()
        for beginnings, impostor in _IMPOSTORS.items():
            if start.startswith(beginnings):
                raise InputError(f"{name} is {impostor}")
        yield head
