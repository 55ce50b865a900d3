import pytest

from memsim.hardware.gpus import list_gpus
from memsim.hardware.recognise import is_card, recognise


def test_every_device_is_recognised_by_its_own_name():
    for gpu in list_gpus():
        assert recognise(f"{gpu.vendor} {gpu.name}", gpu.memory_mib) == (gpu, True)


@pytest.mark.parametrize(
    ("name", "memory_mib", "expected", "listed"),
    [
        ("NVIDIA H100 80GB HBM3", 81559, "h100-sxm-80", True),
        ("NVIDIA A100 80GB PCIe", 81920, "a100-pcie-80", True),
        ("NVIDIA A100-SXM4-40GB", 40960, "a100-40", True),
        ("NVIDIA GeForce RTX 4060 Ti", 15980, "rtx-4060-ti-16gb", True),
        ("NVIDIA GeForce RTX 4090 Laptop GPU", 16376, "rtx-4090-laptop", True),
        ("NVIDIA GeForce RTX 3060 Lite Hash Rate", None, "rtx-3060", True),
        ("NVIDIA RTX PRO 6000 Blackwell Max-Q Workstation Edition", 97887, "rtx-pro-6000-maxq", True),
        ("AMD Radeon RX 7900 XTX (RADV NAVI31)", 24560, "rx-7900-xtx", True),
        ("AMD Radeon(TM) 8060S Graphics", None, "ryzen-ai-max-395", True),
        ("Intel(R) Arc(TM) Pro B60 Graphics", 24480, "arc-pro-b60", True),
        ("NVIDIA GeForce RTX 4090", 49140, "rtx-4090", False),
        ("Apple M3 (8-core GPU)", None, "m3-10", False),
    ],
)
def test_names_as_drivers_print_them(name, memory_mib, expected, listed):
    match = recognise(name, memory_mib)
    assert (match.gpu.id, match.listed) == (expected, listed)
    assert listed or memory_mib in (None, match.gpu.memory_mib)


@pytest.mark.parametrize("name", ["Orin (nvgpu)", "NVIDIA Thor"])
def test_a_jetson_shares_its_ram_whatever_the_driver_reports(name):
    assert recognise(name, 62840).gpu.unified


def test_what_is_no_card():
    assert (recognise("llvmpipe", 8000), recognise("NVIDIA RTX 9999")) == (None, None)
    integrated = ["AMD Radeon 780M Graphics", "AMD Radeon RX Vega 11 Graphics", "Intel(R) Arc(TM) 140V GPU (16GB)"]
    assert not any(map(is_card, integrated))
