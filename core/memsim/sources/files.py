"""Users' text files."""

import json
import sys
from pathlib import Path
from typing import Any

from memsim.errors import InputError
from memsim.units import MIB, format_bytes

STANDARD_INPUT = Path("-")
MOST_BYTES = 64 * MIB


def read_text(path: Path, errors: str = "replace") -> str:
    """In UTF-8, or in UTF-16 as PowerShell writes it. llama.cpp cuts lines of its log in the middle of a letter."""
    try:
        with sys.stdin.buffer if path == STANDARD_INPUT else path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
        if len(content) > MOST_BYTES:
            raise InputError(f"{describe(path)} is larger than the limit of {format_bytes(MOST_BYTES)}")
        return content.decode(json.detect_encoding(content), errors)
    except OSError as error:
        raise InputError(f"can't read {describe(path)}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{describe(path)} is not UTF-8 text") from None


def parse_object(text: str, origin: str) -> dict[str, Any]:
    if not text.strip():
        raise InputError(f"{origin} is empty")
    try:
        data = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{origin} is not valid JSON: {error}") from None
    if not isinstance(data, dict):
        raise InputError(f"{origin} should hold one JSON object, in braces")
    return data


def read_object(path: Path) -> dict[str, Any]:
    return parse_object(read_text(path, errors="strict"), describe(path))


def describe(path: Path) -> str:
    return "standard input" if path == STANDARD_INPUT else str(path)
