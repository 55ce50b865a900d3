"""The lines that llama.cpp writes as it loads a model, under llama-server and under Ollama."""

import re
from collections import Counter
from typing import NamedTuple

from memsim.sources.logs.lines import SIZE, WHOLE, from_last, last, last_size, last_whole, size_bytes
from memsim.sources.logs.machine import LoggedGpu
from memsim.sources.logs.model import LoggedModel
from memsim.units import MIB

OUT_OF_MEMORY = r"out of memory|(?:failed|unable) to allocate|ErrorOutOfDeviceMemory"
_PARTS = {"model": "weights", "KV": "context", "RS": "context", "state": "context", "rotation": "context"}
_BUFFER = re.compile(rf"\b(\w+): +([\w-]+) +(?:DSV4 \w+ )?(model|KV|RS|state|rotation|compute) buffer size = +({SIZE})")
_DEVICE = r"[A-Za-z]{2,10}\d{0,3}"


class Buffers(NamedTuple):
    sizes: dict[tuple[str, str], int]  # By the engine's name for a GPU, or "ram", and by part.
    hints: dict[str, str]


def last_load(text: str) -> str:
    """--fit tries many loads before the real one, and a draft model may follow it."""
    return from_last("llama_model_loader: loaded meta data", text.partition("loading draft model")[0])


def device_of(buffer: str) -> str:
    name, _, kind = buffer.partition("_")
    return "ram" if kind == "Host" or name in ("CPU", "AMX", "BLAS") else name.replace("MTL0", "Metal")


def buffers_in(load: str) -> Buffers:
    sizes, compute, mapped = Counter[tuple[str, str]](), {}, set()
    lines = "\n".join(line[-200:] for line in load.split("\n") if " buffer size" in line)
    for function, buffer, kind, size in _BUFFER.findall(lines):
        if kind == "compute":
            compute[function, buffer] = size_bytes(size)  # A graph that is reserved again replaces the first.
        else:
            sizes[device_of(buffer), _PARTS[kind]] += size_bytes(size)
        if buffer.endswith("_Mapped"):
            mapped.add(device_of(buffer))
    for (_, buffer), size in compute.items():
        sizes[device_of(buffer), "compute"] += size
    gpus = [device for device, part in sizes if device != "ram" and part == "weights"]
    sizes[next(iter(gpus), "ram"), "weights"] += last_size("load_hparams: model size: +", load) or 0  # The projector.
    if gpus and "ram" in mapped:
        del sizes["ram", "weights"]  # That is a span of the file, which covers layers on the GPU too.
    rehearsal = re.search(r"no_alloc += 1", load)
    hints = {"weights": "a mapped buffer is logged as a span of the file, gaps included"} if mapped - {"ram"} else {}
    return Buffers({} if rehearsal else dict(+sizes), hints)


def offloaded_layers(load: str) -> int | None:
    return int(count) if (count := last(rf"offloaded ({WHOLE})/\d+ layers to GPU", load)) else None


def gpus_in(text: str, load: str) -> list[LoggedGpu]:
    """Those that the load used, or else all that the engine found."""
    listed = re.findall(rf" - ({_DEVICE}) *: (.{{1,100}}?) \(({WHOLE}) MiB, ({WHOLE}) MiB free\)", text)
    found = {
        label: LoggedGpu(device_of(label), name, int(total) * MIB, int(free) * MIB)
        for label, name, total, free in listed
        if device_of(label) != "ram"
    }
    totals = dict(re.findall(rf"Device \d+: ([^,\n]{{1,100}}),.{{0,100}}VRAM: ({WHOLE}) MiB", text))
    used = {}
    for label, about, free in re.findall(rf"using device ({_DEVICE}) \((.{{1,200}}?)\) - ({WHOLE}) MiB free", load):
        name = about.rsplit(") (", 1)[0]  # Its PCI address follows.
        total = found[label].total if label in found else int(totals.get(name, 0)) * MIB
        used[label] = LoggedGpu(device_of(label), name, total or None, int(free) * MIB)
    return list((used or found).values())


def model_in(load: str, names: list[str]) -> LoggedModel:
    path = last(r"tensors from (.{1,500}?) \(version GGUF", load)
    name = last(r"general\.name +(?:str +)?= (.{1,200})", load)
    params = re.search(r"model params += (\d{1,4}\.\d\d) ([BMT])", load)
    return LoggedModel(
        names=[path, name, *names],
        file_type=last(r"(?:file type|model ftype) += (.{1,50})", load),
        architecture=last(r"(?:general\.architecture str|: arch) += ([\w-]{1,50})", load),
        layers=last_whole(r": n_layer += ", load),
        params=params and float(params[1]) * {"M": 1e6, "B": 1e9, "T": 1e12}[params[2]],
        file_bytes=last_size(r"(?:file|model) size += ", load),
    )


def flash_attention(load: str) -> bool | None:
    outcome = r"Flash Attention (?:was auto, set to |not supported, set to )?(enabled|disabled)"
    said = last(outcome, load) or last(r"flash_attn += (\w{1,10})", load)
    return None if said in ("", "auto") else said in ("enabled", "1")


def cache_type(side: str, load: str) -> str:
    """Of "K" or "V". A recurrent state has types of its own, and an indexer's cache follows the main one."""
    found = re.search(rf"size += .{{0,100}}\b{side} \((\w{{1,10}})\): ", load)
    return found[1] if found else ""
