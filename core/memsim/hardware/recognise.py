"""From the name that a driver or an engine prints to the catalogue's device."""

import re
from dataclasses import replace
from typing import NamedTuple

from memsim.hardware.gpus import Gpu, find_gpu, list_gpus
from memsim.units import KIB

VENDOR_WORDS = {
    "NVIDIA": {"nvidia", "geforce", "tesla", "quadro", "rtx", "gtx", "orin", "thor"},
    "AMD": {"amd", "radeon", "instinct"},
    "Intel": {"intel", "arc"},
    "Apple": {"apple"},
}
_FILLERS = {"nvidia", "geforce", "tesla", "amd", "radeon", "instinct", "intel", "r", "tm", "gpu", "graphics", "core"}
_FILLERS |= {"generation", "workstation", "edition", "series", "oam", "vf", "lite", "hash", "rate", "lhr"}
# Words that choose between boards with one chip, and that either side may leave out.
_BOARD = re.compile(r"\d+gb|pcie|sxm|hbm\w*|nvl|blackwell")
_SPELLINGS = (
    (r"(\d) ?gb\b", r"\1gb"),
    (r"sxm\d|hbm3\b", "sxm"),
    (r"\b(mobile(?: / max-q)?|with max-q design)\b", "laptop"),
    (r"\b4090d\b", "4090 d"),
    (r"\((radv|lts|bmg|dg2)[^)]{0,40}\)", ""),  # Mesa adds the chip's code name.
    (r"^.*\b(gb10|806\ds)\b.*", r"\1"),  # The driver names the GPU, and the catalogue the whole chip.
)
_CARD = re.compile(r"(?i)NVIDIA|Tesla|Quadro|\b(RX|Pro|VII|Instinct)\b(?! Vega \d{1,2} Graphics)|Arc.{0,20}\b[AB]\d\d")
_SAME_SIZE = 0.08  # Drivers and error correction hide up to this share of a card's memory.


class Recognised(NamedTuple):
    gpu: Gpu
    listed: bool  # If not, the name and memory are true, and the other figures those of the nearest device.


def recognise(name: str, memory_mib: int | None = None, capability: float | None = None) -> Recognised | None:
    """None for a name of no known vendor, or one that the catalogue lacks and whose memory is unknown."""
    words = _words(name)
    vendor = next((vendor for vendor, signs in VENDOR_WORDS.items() if signs & _all_words(name)), None)
    devices = [gpu for gpu in list_gpus() if vendor in (None, gpu.vendor)]

    def size_error(gpu: Gpu) -> float:
        return 0 if gpu.unified or not memory_mib else abs(gpu.memory_mib - memory_mib) / gpu.memory_mib

    if same_chip := [gpu for gpu in devices if _chip(_words(gpu.name)) == _chip(words)]:
        gpu = min(same_chip, key=lambda gpu: (size_error(gpu) > _SAME_SIZE, -len(_words(gpu.name) & words)))
        if size_error(gpu) <= _SAME_SIZE or not memory_mib:
            return Recognised(gpu, listed=True)
    elif vendor == "Apple" or words & {"orin", "thor"}:  # A Jetson's driver names only the family.
        gpu = max(reversed(devices), key=lambda gpu: _chip_likeness(_words(gpu.name), words))
        return Recognised(replace(gpu, name=_label(name)), listed=False)
    elif vendor and memory_mib:
        cards = [gpu for gpu in devices if not gpu.unified]
        cards = [gpu for gpu in cards if gpu.capability == capability] or cards
        gpu = min(cards, key=lambda gpu: (-len(_chip(_words(gpu.name)) & words), size_error(gpu), gpu.bandwidth_gb_s))
    else:
        return None
    return Recognised(replace(gpu, name=_label(name), memory_mib=min(max(memory_mib, 256), 16 * KIB * KIB)), False)


def could_be(gpu: Gpu, name: str, memory_mib: int | None) -> bool:
    """Whether an engine would print this for that GPU. It does not print the cores of Apple's chips."""
    if not gpu.unified and memory_mib and abs(gpu.memory_mib - memory_mib) > _SAME_SIZE * gpu.memory_mib:
        return False
    names = (gpu.name, find_gpu(gpu.id).name.partition(" (")[0] if gpu.vendor == "Apple" else find_gpu(gpu.id).name)
    return _chip(_words(name)) in [_chip(_words(each)) for each in names]


def is_card(name: str) -> bool:
    """As opposed to the graphics of a processor."""
    return bool(_CARD.search(name))


def _chip_likeness(listed: set[str], words: set[str]) -> tuple[bool, int]:
    """A Max is more like another Max than like the plain chip of its own year."""
    tiers = {"pro", "max", "ultra"}
    return listed & tiers == words & tiers, len(listed & words)


def _label(name: str) -> str:
    return "".join(filter(str.isprintable, name)).strip()[:100]


def _all_words(name: str) -> set[str]:
    return set(re.findall(r"[a-z0-9]+", name.lower()))


def _words(name: str) -> set[str]:
    text = name.lower()[:200]
    for pattern, spelling in _SPELLINGS:
        text = re.sub(pattern, spelling, text)
    return _all_words(text) - _FILLERS


def _chip(words: set[str]) -> set[str]:
    return {word for word in words if not _BOARD.fullmatch(word)}
