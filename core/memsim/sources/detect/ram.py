"""The size and speed of the RAM, from its modules."""

import math
import re
from collections.abc import Sequence

from memsim.sources.detect.findings import Module
from memsim.units import GIB

_CHANNEL_BITS = 64
_DESKTOP_CHANNELS, _DESKTOP_SLOTS = 2, 4
_USABLE_SHARE = 0.9  # Firmware and the kernel keep less than a tenth.
_CHANNEL = re.compile(r"(?i)(.*chan(?:nel)?[ _-]?[a-z0-9])|(.*dimm[ _]?[a-l])\d\b")


def installed_gib(modules: Sequence[Module], usable: int, carved_out: int) -> tuple[float, str | None]:
    """The size, and why it is a guess if it is one. `carved_out` was set aside for a unified chip's GPU."""
    seen, installed = usable + carved_out, sum(module.size for module in modules)
    if seen <= installed <= seen / _USABLE_SHARE:
        return installed / GIB, None
    if installed > seen:  # A large share for an integrated GPU, or a limit of the system's.
        return max(1, round(seen / GIB, 1)), None
    step = 8 if seen > 64 * GIB else 2 if seen > 8 * GIB else 1
    size = math.ceil(seen / GIB / step) * step
    return size, None if size * GIB == seen else f"rounded up from the {seen / GIB:.1f} GiB that the system can use"


def ram_type(modules: Sequence[Module]) -> str | None:
    """All modules run at the pace of the slowest."""
    known = [each for each in modules if re.fullmatch(r"(LP)?DDR\dX?", each.kind) and 100 <= each.rate < 65535]
    slowest = min(known, key=lambda module: module.rate, default=None)
    return f"{slowest.kind}-{slowest.rate}" if slowest else None


def channels(modules: Sequence[Module]) -> tuple[int, str | None]:
    """In units of 64 bits, and why it is a guess if it is one."""
    if all(module.kind.startswith("LP") for module in modules):
        bits = sum(module.bits for module in modules)
        return min(max(bits // _CHANNEL_BITS, 1), _DESKTOP_CHANNELS), "firmware often misstates soldered RAM's width"
    named = [_CHANNEL.match(re.sub(r"(?i)bank \d+", "", module.place)) for module in modules]  # A bank is a slot.
    if len(modules) == 1 or all(named):
        return min(max(len({match[0] if match[1] else match[2] for match in named if match}), 1), 48), None
    count = _DESKTOP_CHANNELS if len(modules) <= _DESKTOP_SLOTS else min(len(modules), 48)
    return count, f"the usual number for {len(modules)} modules"
