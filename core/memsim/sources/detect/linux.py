"""Linux: sysfs, and udev's copy of the firmware's tables, which unlike the tables themselves needs no root."""

import math
import re
from collections import defaultdict
from pathlib import Path

from memsim.hardware.recognise import is_card
from memsim.sources.detect.findings import HARD_DISK_GB_S, Card, Findings, Module, nvme
from memsim.sources.detect.intel import vram_mib
from memsim.units import MIB

ROOT = Path("/")
_AMD, _INTEL, _NVIDIA = "1002", "8086", "10de"
_VENDORS = {_AMD: "AMD", _INTEL: "Intel", _NVIDIA: "NVIDIA"}
_GPU_CLASSES = ("0x03", "0x12")  # Display controllers, and accelerators such as the MI300X.
_PCI_LISTS = ("usr/share/hwdata/pci.ids", "usr/share/misc/pci.ids")
_AMD_LISTS = ("opt/amdgpu/share/libdrm/amdgpu.ids", "usr/share/libdrm/amdgpu.ids")
_STRIX_HALO = {"1586": "AMD Radeon 8060S"}  # Both lists are often older than this chip.


def probe_cards() -> Findings:
    devices = sorted(ROOT.glob("sys/bus/pci/devices/*"))
    return Findings(cards=tuple(_card(device) for device in devices if _is_gpu(device)))


def probe_modules() -> Findings:
    slots: dict[str, dict[str, str]] = defaultdict(dict)
    for slot, key, value in re.findall(r"MEMORY_DEVICE_(\d+)_(\w+)=(.*)", _text(ROOT / "run/udev/data/+dmi:id")):
        slots[slot][key] = value
    modules = (
        Module(
            size=int(slot.get("SIZE", 0)),
            kind=slot.get("TYPE", ""),
            rate=int(slot.get("CONFIGURED_SPEED_MTS") or slot.get("SPEED_MTS") or 0),
            bits=int(slot.get("DATA_WIDTH", 0)),
            place=f"{slot.get('BANK_LOCATOR', '')} {slot.get('LOCATOR', '')}",
        )
        for slot in slots.values()
    )
    return Findings(modules=tuple(module for module in modules if module.size))


def probe_disk() -> Findings:
    """The fastest drive: it is where models belong."""
    links = [_link(drive / "device", "current")[0] for drive in ROOT.glob("sys/class/nvme/nvme*")]
    if generation := max(filter(None, links), default=None):
        return Findings(ssd=nvme(generation), ssd_guess="the fastest of several drives" if len(links) > 1 else None)
    drives = [drive for drive in ROOT.glob("sys/block/sd*") if _text(drive / "device/vendor") == "ATA"]
    if any(_text(drive / "queue/rotational") == "0" for drive in drives):
        return Findings(ssd="sata")
    return Findings(ssd=HARD_DISK_GB_S, ssd_guess="a usual speed for a hard disk") if drives else Findings()


def _is_gpu(device: Path) -> bool:
    kind, vendor = _text(device / "class"), _id(device, "vendor")
    return vendor in _VENDORS and kind.startswith(_GPU_CLASSES if vendor == _AMD else _GPU_CLASSES[0])


def _card(device: Path) -> Card:
    vendor = _id(device, "vendor")
    name = f"{_VENDORS[vendor]} {_name(device).removeprefix(_VENDORS[vendor]).strip()}"
    total = free = None
    if size := _text(device / "mem_info_vram_total"):  # amdgpu
        total = int(size) // MIB
        free = total - int(used) // MIB if (used := _text(device / "mem_info_vram_used")) else None
    elif vendor == _INTEL and (node := next(device.glob("drm/renderD*"), None)):
        total, free = vram_mib(ROOT / "dev/dri" / node.name, driver=(device / "driver").resolve().name)
    # amdgpu names the maker of a card's memory chips, and an APU has none. Intel's own GPU has a fixed address.
    apu = total is not None and _text(device / "mem_info_vram_vendor") in ("", "unknown") and not is_card(name)
    integrated = apu if vendor == _AMD else device.name.endswith(":00:02.0") and vendor == _INTEL
    return Card(name, total, free, *_slot(device), integrated=integrated or _id(device, "device") in _STRIX_HALO)


def _name(device: Path) -> str:
    vendor, chip, revision = (_id(device, part) for part in ("vendor", "device", "revision"))
    if vendor == _AMD:
        # One device id covers several cards; the revision tells them apart.
        listed = re.search(rf"(?im)^{chip},\s+{revision},\s+(.+)", _first_text(_AMD_LISTS))
        if name := _STRIX_HALO.get(chip) or (listed and listed[1]) or _text(device / "product_name"):
            return name
    section = re.search(rf"(?m)^{vendor}  .*\n((?:[\t#].*\n?)*)", _first_text(_PCI_LISTS))
    listed = re.search(rf"(?m)^\t{chip}  (?:.*\[(.+)\]|(.+))", section[1]) if section else None
    return listed[1] or listed[2] if listed else f"device {chip}"


def _slot(device: Path) -> tuple[int | None, int | None]:
    """AMD's and Intel's cards sit behind a switch of their own, so the slot is the link nearest the processor."""
    path = device.resolve()
    chain = [each for each in (*reversed(path.parents), path) if (each / "max_link_speed").exists()]
    if len(chain) < 2:
        return None, None
    (port_gen, _), (card_gen, _) = _link(chain[0], "max"), _link(chain[1], "max")
    return port_gen and card_gen and min(port_gen, card_gen), _link(chain[1], "current")[1]


def _link(device: Path, which: str) -> tuple[int | None, int | None]:
    """The generation and lanes of a link whose speed reads "16.0 GT/s PCIe"."""
    speed, lanes = re.match(r"[1-9]\d*", _text(device / f"{which}_link_speed")), _text(device / f"{which}_link_width")
    return int(math.log2(int(speed[0]))) if speed else None, int(lanes) if lanes.isdecimal() else None


def _id(device: Path, part: str) -> str:
    return _text(device / part).removeprefix("0x")


def _first_text(paths: tuple[str, ...]) -> str:
    return next(filter(None, (_text(ROOT / path) for path in paths)), "")


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8", errors="replace").strip()
    except OSError:
        return ""
