"""The targets and prices that people type into the tools."""

import re

from memsim.errors import InputError

MOST = 1e6
NO_LIMIT = ("any", "none", "not set")


def read_speed(value: float | str) -> float:
    """Tokens a second; 0 for any."""
    return _read(value, "a speed, such as 15 tok/s", {"": 1, "tok/s": 1, "t/s": 1, "tps": 1})


def read_seconds(value: float | str) -> float:
    return _read(value, "a time, such as 1 s or 500 ms", {"": 1, "s": 1, "sec": 1, "ms": 0.001, "min": 60})


def read_price(value: float | str) -> float:
    """In whatever currency the user thinks in."""
    return _read(value, "a price, such as 2.50", {"": 1, "an hour": 1, "/h": 1, "/hr": 1})


def show_speed(tok_s: float) -> str:
    return f"{tok_s:g} tok/s" if tok_s else "any"


def show_seconds(seconds: float) -> str:
    return f"{seconds:g} s" if seconds else "any"


def show_price(price: float) -> str:
    return f"{price:,.{2 if price >= 0.1 else 4}f}" if price else "not set"


def _read(value: float | str, expected: str, units: dict[str, float]) -> float:
    if not isinstance(value, str):
        return value
    text = re.sub(r"[$€£¥]", "", value[:100]).strip().lower()
    if text in NO_LIMIT:
        return 0
    # A comma before three digits groups thousands. Any other is a decimal comma.
    text = re.sub(r"(?<=\d)(?<!^0),(?=\d{3}(?!\d))", "", text).replace(",", ".")
    match = re.fullmatch(r"(\d+\.?\d*|\.\d+)\s*(.*)", text)
    if not match or match[2] not in units or float(match[1]) > MOST:
        raise InputError(f"{value[:40]!r} is not {expected}")
    return float(match[1]) * units[match[2]]
