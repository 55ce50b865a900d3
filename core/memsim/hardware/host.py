"""RAM and SSDs."""

import re

from memsim.errors import InputError

SSD_GB_S = {"sata": 0.55, "nvme-gen3": 3.5, "nvme-gen4": 7.0, "nvme-gen5": 14.0}
SSD_NAMES = {"sata": "SATA", "nvme-gen3": "NVMe Gen3", "nvme-gen4": "NVMe Gen4", "nvme-gen5": "NVMe Gen5"}
COMMON_RAM_TYPES = (
    "DDR3-1600",
    *(f"DDR4-{rate}" for rate in (2133, 2400, 2666, 3000, 3200, 3600)),
    *(f"DDR5-{rate}" for rate in (4800, 5200, 5600, 6000, 6400, 7200, 8000)),
)
CHANNEL_BYTES = 8


def channel_gb_s(ram_type: str) -> float:
    """The peak bandwidth of one 64-bit channel."""
    if match := re.fullmatch(r"(?:LP)?DDR\dX?-([1-9]\d{2,4})", ram_type):
        return int(match[1]) * CHANNEL_BYTES / 1000
    raise InputError(f"{ram_type[:100]!r} is not a RAM type; write the generation and the MT/s, as in DDR5-5600")
