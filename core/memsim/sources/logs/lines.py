"""Finding things in a log. No pattern is tied to a line's start, so timestamps and prefixes don't matter."""

import re

from memsim.units import GIB, KIB, MIB

WHOLE = r"\d{1,9}\b"
NUMBER = r"\d{1,9}(?:\.\d{1,9})?"
SIZE = rf"{NUMBER} ?[KMGT]?i?B"
_UNITS = {"K": KIB, "M": MIB, "G": GIB, "T": KIB * GIB}


def last(pattern: str, text: str) -> str:
    """What the pattern's one group holds where it last matches, or nothing."""
    return str(found[-1]).strip() if (found := re.findall(pattern, text)) else ""


def last_whole(before: str, text: str) -> int | None:
    return int(digits) if (digits := last(rf"{before}({WHOLE})", text)) else None


def last_size(before: str, text: str, after: str = "") -> int | None:
    return size_bytes(size) if (size := last(rf"{before}({SIZE}){after}", text)) else None


def size_bytes(size: str) -> int:
    """Logs count in powers of two, even where they write "GB"."""
    return round(float(size.rstrip(" KMGTiB")) * _UNITS.get(size.rstrip("iB")[-1], 1))


def from_last(pattern: str, text: str) -> str:
    """A log may hold many starts, and then days of requests. This is the last start, or else the log's beginning."""
    start = max((match.start() for match in re.finditer(pattern, text)), default=0)
    return text[start : start + 2 * MIB]


def pairs(fields: str) -> dict[str, str]:
    """Of a line that Go's slog wrote: name=value name="two words"."""
    return {name: quoted or bare for name, quoted, bare in re.findall(r'\b(\w{1,30})=(?:"([^"]*)"|(\S*))', fields)}
