import json
import struct
import sys
import threading

import pynvml
import pytest

from memsim.sources.detect import detect, intel, macos, ram, windows
from memsim.sources.detect.findings import Module
from memsim.units import GIB, MIB

needs_colons = pytest.mark.skipif(sys.platform == "win32", reason="Linux's names for devices hold colons")


def write(folder, **files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(f"{text}\n")
    return folder


def pci_device(root, address, vendor, device, revision="c1", **files):
    """Behind a PCIe 3.0 port with 8 lanes."""
    port = write(root / "sys/devices/pci0000:00/0000:00:01.0", max_link_speed="8.0 GT/s PCIe")
    ids = {"class": "0x030000", "vendor": f"0x{vendor}", "device": f"0x{device}", "revision": f"0x{revision}"}
    folder = write(port / address, max_link_speed="16.0 GT/s PCIe", current_link_width=8, **ids, **files)
    (write(root / "sys/bus/pci/devices") / address).symlink_to(folder)
    return folder


def cards(found):
    return [(gpu.id, gpu.memory_mib, gpu.free_mib) for gpu in found.machine.gpus]


def test_a_system_that_tells_nothing_gives_marked_guesses():
    found = detect("linux")
    assert (found.machine.gpus, found.machine.ram_gib, found.machine.cpu_cores, found.notes) == ((), 64, 12, ())
    assert set(found.guesses) == {"ram_gib", "ram_type", "ram_channels", "ssd"}


def test_nvidia_cards_in_cudas_order_with_what_an_engine_finds_free(nvidia):
    nvidia += [("NVIDIA GeForce RTX 3060", 12288, 12000, 4), ("NVIDIA GeForce RTX 3090", 24576, 14000, 16)]
    found = detect("linux")
    assert cards(found) == [("rtx-3090", 24576, 14000 - 312), ("rtx-3060", 12288, 12000 - 120)]
    assert [gpu.pcie_lanes for gpu in found.machine.gpus] == [16, 4]
    assert not any(path.startswith("gpus") for path in found.guesses)
    assert "of the RTX 3090 is in use" in found.notes[0]


def test_an_unlisted_card_has_its_true_memory_and_a_guessed_speed(nvidia):
    nvidia.append(("NVIDIA RTX A4500", 20470, 20000, 16))
    found = detect("linux")
    assert (found.machine.gpus[0].name, found.machine.gpus[0].memory_mib) == ("NVIDIA RTX A4500", 20470)
    assert "not in the catalogue" in found.guesses["gpus.0.bandwidth_gb_s"]
    assert type(found.machine).parse(found.to_json()["machine"]) == found.machine


def test_a_dgx_spark_has_no_memory_of_its_own(nvidia, host):
    nvidia.append(("NVIDIA GB10", None, None, 1))
    host.total = round(121.7 * GIB)
    machine = detect("linux").machine
    assert (machine.gpus[0].id, machine.unified, machine.ram_gib) == ("dgx-spark", True, 128)


def test_a_broken_or_hung_driver_costs_only_its_own_answer(monkeypatch):
    def mismatch():
        raise pynvml.NVMLError(pynvml.NVML_ERROR_LIB_RM_VERSION_MISMATCH)

    released = threading.Event()
    for start, why in ((mismatch, "version mismatch"), (released.wait, "no answer within 0.5 s")):
        monkeypatch.setattr(pynvml, "nvmlInit", start)
        found = detect("linux", time_limit_s=0.5)
        assert (found.machine.cpu_cores, why in found.notes[0]) == (12, True)
    released.set()


@needs_colons
def test_amd_on_linux_leaves_out_the_processors_graphics(tmp_path):
    lists = {"amdgpu.ids": "73BF,\tC0,\tAMD Radeon RX 6900 XT\n73BF,\tC1,\tAMD Radeon RX 6800 XT"}
    write(tmp_path / "usr/share/libdrm", **lists)
    write(tmp_path / "usr/share/misc", **{"pci.ids": "1002  Advanced Micro Devices, Inc. [AMD/ATI]\n\t15bf  Phoenix1"})
    memory = {"mem_info_vram_total": 16368 * MIB, "mem_info_vram_used": 368 * MIB, "mem_info_vram_vendor": "samsung"}
    pci_device(tmp_path, "0000:03:00.0", "1002", "73bf", **memory)
    pci_device(tmp_path, "0000:c4:00.0", "1002", "15bf", mem_info_vram_total=8 * GIB)
    found = detect("linux")
    assert cards(found) == [("rx-6800-xt", 16368, 15800)]
    assert (found.machine.gpus[0].pcie_gen, found.machine.gpus[0].pcie_lanes) == (3, 8)
    assert found.notes == ("AMD Phoenix1 is left out: an integrated GPU runs at about the CPU's speed.",)


@needs_colons
def test_strix_halo_counts_what_the_firmware_set_aside(tmp_path, host):
    pci_device(tmp_path, "0000:c5:00.0", "1002", "1586", mem_info_vram_total=96 * GIB)
    host.total = 31 * GIB
    machine = detect("linux").machine
    assert (machine.gpus[0].id, machine.ram_gib) == ("ryzen-ai-max-395", 128)


@needs_colons
@pytest.mark.parametrize(
    ("driver", "other_mib", "free_mib"), [("xe", 256, 15800), ("xe", 0, None), ("i915", 16000, 15800)]
)
def test_intel_on_linux(tmp_path, monkeypatch, driver, other_mib, free_mib):
    def region(kind, total, other):  # drm_xe_mem_region and drm_i915_memory_region_info start alike.
        return struct.pack("=HHI10Q", kind, 0, 4096, total, other, *[0] * 8)

    header = struct.pack("=II", 2, 0) if driver == "xe" else struct.pack("=4I", 2, 0, 0, 0)
    reply = header + region(0, 64 * GIB, 0) + region(1, 16256 * MIB, other_mib * MIB)
    monkeypatch.setattr(intel, "query_regions", lambda node, driver: reply)
    write(tmp_path / "usr/share/hwdata", **{"pci.ids": "8086  Intel Corporation\n\t56a0  DG2 [Arc A770]"})
    device = pci_device(tmp_path, "0000:03:00.0", "8086", "56a0")
    write(device / "drm/renderD128")
    (device / "driver").symlink_to(write(tmp_path / "sys/bus/pci/drivers" / driver))
    found = detect("linux")
    assert cards(found) == [("arc-a770", 16256, free_mib)]
    assert ("gpus.0.free_mib" in found.guesses) == (free_mib is None)


@needs_colons
def test_ram_and_disk_on_linux(tmp_path):
    fields = {"SIZE": 32 * GIB, "TYPE": "DDR5", "SPEED_MTS": 6000, "CONFIGURED_SPEED_MTS": 4800, "LOCATOR": "DIMM 1"}
    slots = {
        1: fields | {"BANK_LOCATOR": "P0 CHANNEL A"},
        2: {"PRESENT": 0},
        3: fields | {"BANK_LOCATOR": "P0 CHANNEL B"},
    }
    record = "\n".join(f"E:MEMORY_DEVICE_{slot}_{key}={value}" for slot in slots for key, value in slots[slot].items())
    write(tmp_path / "run/udev/data", **{"+dmi:id": record})
    write(tmp_path / "sys/class/nvme/nvme0/device", current_link_speed="32.0 GT/s PCIe", current_link_width=4)
    found = detect("linux")
    machine = found.machine
    assert (machine.ram_gib, machine.ram_type, machine.ram_channels, machine.ssd) == (64, "DDR5-4800", 2, "nvme-gen5")
    assert found.guesses == {}


@pytest.mark.parametrize(
    ("places", "channels", "guessed"),
    [
        (
            ["BANK 0 ChannelA-DIMM0", "BANK 1 ChannelA-DIMM1", "BANK 2 ChannelB-DIMM0", "BANK 3 ChannelB-DIMM1"],
            2,
            False,
        ),
        (["BANK 0 Controller0-ChannelA-DIMM0", "BANK 0 Controller1-ChannelA-DIMM0"], 2, False),
        (["BANK 0 DIMM_A1", "BANK 1 DIMM_A2"], 1, False),
        ([f"P0_Node0_Channel{number}_Dimm0 DIMM{number}" for number in range(8)], 8, False),
        (["BANK 0 DIMM 0"], 1, False),
        (["BANK 0 DIMM 1", "BANK 1 DIMM 2"], 2, True),
    ],
)
def test_channels_from_the_firmwares_names(places, channels, guessed):
    count, guess = ram.channels([Module(16 * GIB, "DDR4", 3200, 64, place) for place in places])
    assert (count, bool(guess)) == (channels, guessed)


def adapter(name, vendor, size, luids=()):
    return {"Name": name, "PNPDeviceID": f"PCI\\VEN_{vendor}&DEV_0000\\4&1", "Size": size, "Luids": luids}


@pytest.fixture
def cim(monkeypatch):
    module = {
        "Capacity": 32 * GIB,
        "SMBIOSMemoryType": 26,
        "ConfiguredClockSpeed": 3200,
        "Speed": 3600,
        "DataWidth": 64,
    }
    classes = {
        "Win32_VideoController": [],
        "GPUAdapterMemory": [{"Name": "luid_0x00000000_0x0000ADFB_phys_0", "DedicatedUsage": 560 * MIB}],
        "Win32_PhysicalMemory": [module | {"BankLabel": None, "DeviceLocator": f"DIMM_{each}2"} for each in "AB"],
        "MSFT_PhysicalDisk": [{"BusType": 11, "MediaType": 3}, {"BusType": 11, "MediaType": 4}],
    }

    def powershell(*command):
        (rows,) = (rows for name, rows in classes.items() if name in command[-1])
        return json.dumps(rows, indent=4).replace("\n", "\r\n").encode()

    monkeypatch.setattr(windows, "output_of", powershell)
    return classes


@pytest.mark.parametrize("size", [24560 * MIB, list((24560 * MIB).to_bytes(8, "little"))])
def test_windows_tells_vram_past_4_gib(cim, size):
    cim["Win32_VideoController"] += [
        adapter("Intel(R) UHD Graphics 770", "8086", None),
        adapter("AMD Radeon RX 7900 XTX", "1002", size, luids=[0x1234, 0xADFB]),
        {"Name": "Microsoft Remote Display Adapter", "PNPDeviceID": "SWD\\REMOTE", "Size": None, "Luids": []},
    ]
    found = detect("win32")
    machine = found.machine
    assert cards(found) == [("rx-7900-xtx", 24560, 23800)]
    assert (machine.os, machine.ram_gib, machine.ram_type, machine.ssd) == ("windows", 64, "DDR4-3200", "sata")
    assert (found.guesses, len(found.notes)) == ({}, 1)


def test_windows_counts_an_nvidia_card_once(cim, nvidia):
    nvidia.append(("NVIDIA GeForce RTX 3070 Ti Laptop GPU", 8192, 8000, 8))
    cim["Win32_VideoController"] += [
        adapter(nvidia[0][0], "10DE", 8 * GIB),
        adapter("AMD Radeon(TM) Graphics", "1002", GIB),
    ]
    assert [gpu.id for gpu in detect("win32").machine.gpus] == ["rtx-3070-ti-laptop"]


def test_what_windows_does_not_tell_of_a_card_is_marked(cim):
    cim["Win32_VideoController"].append(adapter("Intel(R) Arc(TM) B580 Graphics", "8086", None))
    found = detect("win32")
    assert (cards(found), set(found.guesses)) == ([("arc-b580", 12288, None)], {"gpus.0.memory_mib", "gpus.0.free_mib"})


@pytest.mark.parametrize(
    ("model", "cores", "gpus"),
    [("Apple M4 Max", "32", ["m4-max-32"]), ("Apple M4 Max", "40", ["m4-max-40"]), ("AMD Radeon Pro 5500M", None, [])],
)
def test_a_mac(monkeypatch, host, model, cores, gpus):
    reply = {"SPDisplaysDataType": [{"_name": model, "sppci_model": model, "sppci_cores": cores}]}
    monkeypatch.setattr(macos, "output_of", lambda *command: json.dumps(reply).encode())
    host.total = 36 * GIB
    found = detect("darwin")
    assert ([gpu.id for gpu in found.machine.gpus], found.machine.ram_gib, found.machine.os) == (gpus, 36, "macos")
    assert ("ram_type" in found.guesses, "ram_gib" in found.guesses) == (not gpus, False)
