"""Windows: the registry and CIM, through PowerShell. WMI's AdapterRAM stops at 4 GiB, so it is not used."""

import json
import os
import re
from pathlib import Path
from typing import Any

from memsim.hardware.recognise import is_card
from memsim.sources.detect.findings import HARD_DISK_GB_S, Card, Findings, Module, nvme, output_of
from memsim.units import MIB

# CIM lists the adapters that are present; the registry also remembers those long removed.
_CARDS = r"""
$seen = Get-ChildItem 'HKLM:\SOFTWARE\Microsoft\DirectX' | Get-ItemProperty
Get-CimInstance Win32_VideoController | ForEach-Object {
  $set = 'HKLM:\SYSTEM\CurrentControlSet'
  $driver = (Get-ItemProperty -LiteralPath ($set + '\Enum\' + $_.PNPDeviceID)).Driver
  $key = Get-ItemProperty -LiteralPath ($set + '\Control\Class\' + $driver)
  @{Name = $_.Name; PNPDeviceID = $_.PNPDeviceID; Size = $key.'HardwareInformation.qwMemorySize'
    Luids = @($seen | Where-Object Description -eq $_.Name | ForEach-Object AdapterLuid)}
}"""
# What Task Manager shows. It names an adapter by the id that DirectX gave it at this boot.
_USAGE = """
Get-CimInstance Win32_PerfRawData_GPUPerformanceCounters_GPUAdapterMemory -OperationTimeoutSec 3 |
  Select-Object Name, DedicatedUsage"""
_MODULES = """
Get-CimInstance Win32_PhysicalMemory |
  Select-Object Capacity, SMBIOSMemoryType, ConfiguredClockSpeed, Speed, DataWidth, BankLabel, DeviceLocator"""
_DISKS = """
Get-CimInstance MSFT_PhysicalDisk -Namespace root/Microsoft/Windows/Storage |
  ForEach-Object { @{BusType = $_.CimInstanceProperties['BusType'].Value
                     MediaType = $_.CimInstanceProperties['MediaType'].Value} }"""
_MEMORY_TYPES = {24: "DDR3", 26: "DDR4", 29: "LPDDR3", 30: "LPDDR4", 34: "DDR5", 35: "LPDDR5"}  # SMBIOS, table 17.
_SATA_BUS, _NVME_BUS, _HARD_DISK, _SOLID_STATE = 11, 17, 3, 4
_GPU_VENDOR = re.compile(r"PCI\\VEN_(10DE|1002|8086)", re.IGNORECASE)


def probe_cards() -> Findings:
    adapters = [each for each in _rows(_CARDS) if _GPU_VENDOR.match(each["PNPDeviceID"] or "")]
    cards = (
        Card(each["Name"], _mib(each["Size"]), integrated=not is_card(each["Name"]), ids=tuple(each["Luids"]))
        for each in adapters
    )
    return Findings(cards=tuple(cards))


def probe_usage() -> Findings:
    """Apart from the cards, because performance counters can be slow or broken."""
    rows = ((re.match(r"luid_0x(\w{8})_0x(\w{8})", row["Name"]), row["DedicatedUsage"]) for row in _rows(_USAGE))
    return Findings(used_mib={int(luid[1] + luid[2], 16): used // MIB for luid, used in rows if luid})


def probe_modules() -> Findings:
    modules = (
        Module(
            size=int(row["Capacity"] or 0),
            kind=_MEMORY_TYPES.get(row["SMBIOSMemoryType"], ""),
            rate=row["ConfiguredClockSpeed"] or row["Speed"] or 0,
            bits=row["DataWidth"] or 0,
            place=f"{row['BankLabel'] or ''} {row['DeviceLocator'] or ''}",
        )
        for row in _rows(_MODULES)
    )
    return Findings(modules=tuple(module for module in modules if module.size))


def probe_disk() -> Findings:
    disks = [(row["BusType"], row["MediaType"]) for row in _rows(_DISKS)]
    if any(bus == _NVME_BUS for bus, _ in disks):
        return Findings(ssd=nvme(4), ssd_guess="an NVMe drive whose generation Windows does not tell")
    if any(media == _SOLID_STATE for _, media in disks):
        return Findings(ssd="sata", ssd_guess=None if (_SATA_BUS, _SOLID_STATE) in disks else "an SSD of unknown kind")
    if any(media == _HARD_DISK for _, media in disks):
        return Findings(ssd=HARD_DISK_GB_S, ssd_guess="a usual speed for a hard disk")
    return Findings()


def _mib(size: int | list[int] | None) -> int | None:
    """Some drivers store the number as binary data."""
    return (int.from_bytes(size, "little") if isinstance(size, list) else size or 0) // MIB or None


def _rows(query: str) -> Any:
    script = f"$ErrorActionPreference = 'SilentlyContinue'; ConvertTo-Json -Depth 3 @({query})"
    shell = Path(os.environ.get("SYSTEMROOT", "C:/Windows"), "System32/WindowsPowerShell/v1.0/powershell.exe")
    # The console's code page is unknown, and all that matters is in ASCII.
    reply = output_of(str(shell), "-NoProfile", "-NonInteractive", "-Command", script).decode("ascii", "ignore")
    return json.loads(reply.strip() or "[]")
