"""The VRAM of Intel's cards on Linux. Their drivers tell it only through a query (xe_drm.h, i915_drm.h)."""

import ctypes
import struct
import sys
from pathlib import Path

from memsim.units import MIB

_XE_QUERY, _XE_MEMORY_REGIONS = 0xC0286440, 1
_I915_QUERY, _I915_MEMORY_REGIONS = 0xC0106479, 4
_REGION = struct.Struct("=H6xQQ64x")  # Class; total; used for xe, unallocated for i915.
_FIRST_REGION = {"xe": 8, "i915": 16}
_VRAM = 1


def vram_mib(node: Path, driver: str) -> tuple[int | None, int | None]:
    """Total and free. Some kernels tell a plain user that nothing is in use, which counts as unknown."""
    try:
        reply = query_regions(node, driver)[_FIRST_REGION[driver] :]
    except (OSError, KeyError):
        return None, None
    for kind, total, other in _REGION.iter_unpack(reply[: len(reply) - len(reply) % _REGION.size]):
        if kind == _VRAM:
            free = total - other if driver == "xe" else other
            return total // MIB, free // MIB if free < total else None
    return None, None


def query_regions(node: Path, driver: str) -> bytes:
    """Asked with no room, a driver answers with the size of its reply."""
    if sys.platform != "linux" or driver not in _FIRST_REGION:
        return b""
    import fcntl

    def ask(size: int, address: int) -> int:
        if driver == "xe":
            query = bytearray(struct.pack("=8xIIQ16x", _XE_MEMORY_REGIONS, size, address))
            fcntl.ioctl(device, _XE_QUERY, query)
            return int(struct.unpack_from("=I", query, 12)[0])
        item = ctypes.create_string_buffer(struct.pack("=Qi4xQ", _I915_MEMORY_REGIONS, size, address))
        fcntl.ioctl(device, _I915_QUERY, struct.pack("=I4xQ", 1, ctypes.addressof(item)))
        return max(int(struct.unpack_from("=i", item, 8)[0]), 0)  # An error is a negative size.

    with node.open("rb", buffering=0) as device:
        reply = ctypes.create_string_buffer(ask(0, 0))
        ask(len(reply), ctypes.addressof(reply))
    return reply.raw
