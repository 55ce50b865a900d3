"""Write the GPU catalogue from a table of devices: `python -m tools.build_gpus gpus.csv`."""

import argparse
import csv
import json
import re
from pathlib import Path
from typing import Any

import memsim_data

# Multi-die boards and socketed modules list no PCIe link; this is the host link that they ship with.
DEFAULT_PCIE = {"pcie_gen": 5, "pcie_lanes": 16}


def entry(row: dict[str, str]) -> dict[str, Any]:
    sizes_gib = [int(size) for size in row["memory_gb"].split(";")]
    unified = row["unified"] == "yes"
    gpu = {
        "id": row["slug"],
        "name": row["name"].removeprefix("GeForce "),
        "vendor": row["vendor"],
        "architecture": row["architecture"],
        "capability": float(row["compute_capability"]) if row["vendor"] == "NVIDIA" else 0.0,
        "memory_mib": int(row["reported_mib"] or 1024 * max(sizes_gib)),
        "bandwidth_gb_s": float(row["bandwidth_gb_s"]),
        "fp16_tflops": float(row["fp16_dense_tflops"]),
        "fp16_fp32acc_tflops": float(row["fp16_fp32acc_tflops"] or row["fp16_dense_tflops"]),
        "fp8_tflops": float(row["fp8_dense_tflops"] or 0),
        "tensor_cores": row["tflops_kind"] == "tensor",
        **{key: int(row[key] or default) for key, default in DEFAULT_PCIE.items()},
        "link_gb_s": float(row["interconnect_gb_s"] or 0),
        "unified_sizes_gib": sizes_gib if unified else [],
    }
    return {
        "gpu": gpu,
        "aliases": [alias for alias in row["aliases"].split(";") if alias],
        "sources": list(dict.fromkeys(re.findall(r"https?://[^\s|;,)]+", row["from"]))),
        "unconfirmed": [column for column in re.split(r"[;, ]+", row["recalled"]) if column],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    with parser.parse_args().table.open(encoding="utf-8", newline="") as file:
        lines = [json.dumps(entry(row)) for row in csv.DictReader(file)]
    (memsim_data.FOLDER / "gpus.json").write_text("[\n" + ",\n".join(lines) + "\n]\n", encoding="utf-8")


if __name__ == "__main__":
    main()
