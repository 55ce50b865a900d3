"""Units, rounding, and figures as people read them."""

import math

KIB = 2**10
MIB = 2**20
GIB = 2**30
GB = 10**9


def ceil_div(dividend: int, divisor: int) -> int:
    return -(-dividend // divisor)


def round_up(value: int, multiple: int) -> int:
    return ceil_div(value, multiple) * multiple


def format_figure(value: float, digits: int = 2) -> str:
    """At most `digits` significant digits: 2,200, 35, 0.42."""
    if value <= 0:
        return "0"
    rounded = float(f"{value:.{digits}g}")
    decimals = max(0, digits - 1 - math.floor(math.log10(rounded)))
    return f"{rounded:,.{decimals}f}"


def format_bytes(size: float) -> str:
    """68.6 KiB, 512 MiB, 39.6 GiB."""
    unit, name = (GIB, "GiB") if size >= GIB else (MIB, "MiB") if size >= MIB or not size else (KIB, "KiB")
    value = size / unit
    return f"{value:,.{0 if value >= 100 else 1}f}".removesuffix(".0") + f" {name}"


def format_tokens(tokens: int) -> str:
    """128K or 1M where that is exact, else every digit."""
    for unit, name in ((MIB, "M"), (KIB, "K")):
        if tokens and tokens % unit == 0:
            return f"{tokens // unit}{name}"
    return f"{tokens:,}"


def format_params(params: int) -> str:
    """494M, 70.6B, 1.03T."""
    rounded = float(f"{params:.3g}")
    unit, name = (10**12, "T") if rounded >= 10**12 else (10**9, "B") if rounded >= 10**9 else (10**6, "M")
    return f"{rounded / unit:g}{name}"


def format_seconds(seconds: float) -> str:
    """29 ms, 5.8 s, 12 min."""
    unit, name = next(each for each in _TIME_UNITS if seconds >= each[0] * each[2])[:2]
    return f"{format_figure(seconds / unit)} {name}"


_TIME_UNITS = ((3600, "h", 2), (60, "min", 2), (1, "s", 0.1), (0.001, "ms", 0))


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
