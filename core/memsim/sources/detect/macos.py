"""macOS, through system_profiler."""

import json

from memsim.sources.detect.findings import Card, Findings, nvme, output_of


def probe_cards() -> Findings:
    """Only Apple's own chips: the engines' builds for Intel Macs run on the CPU."""
    displays = json.loads(output_of("/usr/sbin/system_profiler", "-json", "SPDisplaysDataType"))["SPDisplaysDataType"]
    chips = [each for each in displays if each.get("sppci_model", "").startswith("Apple")]
    return Findings(cards=tuple(Card(_name(chip), integrated=True) for chip in chips))


def probe_disk() -> Findings:
    return Findings(ssd=nvme(3), ssd_guess="a Mac's own SSD, whose speed depends on its size")


def _name(chip: dict[str, str]) -> str:
    cores = chip.get("sppci_cores")
    return chip["sppci_model"] + (f" ({cores}-core GPU)" if cores else "")
