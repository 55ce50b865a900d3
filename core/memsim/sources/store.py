"""What MemSim keeps between runs, as JSON files in the user's data folder."""

import json
import os
import re
import time
import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from memsim.errors import InputError

FORMAT = 1


def data_folder() -> Path:
    if home := os.environ.get("MEMSIM_HOME"):
        return Path(home)
    from platformdirs import user_data_path  # Most commands keep nothing, and start sooner without it.

    return user_data_path("MemSim", appauthor=False)


def write_json(path: Path, data: object) -> None:
    """Whatever interrupts it, the file holds either its old content or the new."""
    target = Path(os.path.realpath(path))  # A link stays a link.
    draft = target.parent / f".{os.urandom(8).hex()}.tmp"
    try:
        with draft.open("x", encoding="utf-8") as file:
            file.write(json.dumps(data, indent=2) + "\n")
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise InputError(f"can't write {path}: {error.strerror}") from None
    finally:
        with suppress(OSError):
            draft.unlink()


@dataclass(frozen=True)
class Shelf:
    """Named JSON objects of one kind, a file each. Any text can be a name."""

    kind: str

    def names(self) -> list[str]:
        entries = map(_open, (data_folder() / self.kind).glob("*.json"))
        return sorted((entry["name"] for entry in entries if entry and entry["format"] <= FORMAT), key=str.casefold)

    def spelling(self, name: str) -> str | None:
        """The kept name that is this one in any letter case."""
        return next((kept for kept in self.names() if kept.casefold() == name.strip().casefold()), None)

    def read(self, name: str) -> dict[str, Any] | None:
        """What `write` was given; None if nothing is kept under this name, or its file was damaged."""
        entry = _open(self._path(name))
        if entry and entry["format"] > FORMAT:
            raise InputError(f"{name[:100]!r} was saved by a newer release of MemSim, so this one leaves it alone")
        return entry["content"] if entry else None

    def write(self, name: str, data: Mapping[str, Any]) -> None:
        self.read(name)  # Sets a damaged file aside, and refuses a newer one.
        path = self._path(name)
        with suppress(OSError):  # The write fails too, and says why.
            path.parent.mkdir(parents=True, exist_ok=True)
        write_json(path, {"format": FORMAT, "name": name, "content": dict(data)})

    def remove(self, name: str) -> bool:
        """Whether there was anything to remove."""
        if self.read(name) is None:
            return False
        try:
            self._path(name).unlink()
        except OSError as error:
            raise InputError(f"can't remove {self._path(name)}: {error.strerror}") from None
        return True

    def set_aside(self, name: str) -> None:
        """For content that is sound JSON, but that its reader finds damaged."""
        _set_aside(self._path(name))

    def _path(self, name: str) -> Path:
        # The checksum tells apart names that differ in case or punctuation, and keeps clear of Windows' CON and NUL.
        readable = re.sub(r"[^a-z0-9]+", "-", name.lower())[:40]
        return data_folder() / self.kind / f"{readable}-{zlib.crc32(json.dumps(name).encode()):08x}.json"


def _open(path: Path) -> dict[str, Any] | None:
    try:
        entry = json.loads(path.read_bytes())
    except OSError:
        return None
    except (ValueError, RecursionError):
        entry = None
    match entry:
        case {"format": int(), "name": str(), "content": dict()}:
            return dict(entry)
        case {"format": int(version)} if version > FORMAT:
            return dict(entry)
    _set_aside(path)
    return None


def _set_aside(path: Path) -> None:
    with suppress(OSError):  # In a folder that can't be changed, nothing can overwrite it either.
        path.rename(path.with_suffix(f".damaged-{time.time_ns()}"))
