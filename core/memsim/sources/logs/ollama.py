"""Ollama's server log. Up to 0.24 it sends a runner a load request; from 0.30 it starts llama-server."""

import re

from memsim.engines.ollama.releases import RELEASES
from memsim.engines.platform import context_bytes, default_backend
from memsim.sources.commands.flags import listed
from memsim.sources.commands.ollama import VARIABLES, options_from
from memsim.sources.logs import llama_cpp
from memsim.sources.logs.comparing import Allocated, by_device, compare, settle
from memsim.sources.logs.lines import SIZE, from_last, last, last_size, last_whole, pairs, size_bytes
from memsim.sources.logs.machine import LoggedGpu, adopt_gpus, adopt_host, free_by_index, in_order, set_gpus
from memsim.sources.logs.model import LoggedModel, adopt_model
from memsim.sources.reading import Draft

SIGN = re.compile(r"level=[A-Z]{4,5} source=\w{1,40}\.go:\d+ msg=|INFO server config env=")
_START = r'msg="starting (?:runner|llama[ -]server)" cmd=".{0,500}? --model '
_PARTS = {"model weights": "weights", "kv cache": "context", "compute graph": "compute"}
_UNMODELLED = r"\b(OLLAMA_GPU_OVERHEAD|OLLAMA_SCHED_SPREAD|OLLAMA_NEW_ENGINE|LLAMA_ARG_FIT_TARGET):([1-9]\d{0,20}|true)"


def read_log(draft: Draft, text: str) -> None:
    server, run = text[max(text.rfind("server config"), 0) :], from_last(_START, text)
    load = llama_cpp.last_load(run)
    found, opened = _gpus_in(server), llama_cpp.gpus_in(run, load)
    indexes = adopt_gpus(draft, found or opened)
    buffers = llama_cpp.buffers_in(load)
    sizes = buffers.sizes or _planned_sizes(run)
    only_ram = {device for device, _ in sizes} == {"ram"} and 'msg="gpu memory"' not in run
    if not found and not opened and (only_ram or "id=cpu library=cpu" in server):
        set_gpus(draft, ())
        draft.notes.append("Ollama found no GPU. If there is one, check its driver, and --gpus for a container.")
    ram = last_size('msg="system memory" total="', server) or last_size('library=cpu .{0,200}total="', server)
    adopt_host(draft, text, ram, found or opened)

    adopt_model(draft, _model_in(run, load, sum(size for (_, part), size in sizes.items() if part == "weights")))
    free = _free(draft, found, indexes) if found else free_by_index(opened, indexes)
    if buffers.sizes and 0 < len(opened) < len(found):
        indexes = _as_opened(indexes, found, opened)  # It shows llama.cpp only the GPUs that it chose.
    elif not found and not opened:
        indexes = in_order(draft, (label for label, _ in sizes))
    allocated = Allocated(
        sizes=by_device(sizes, indexes),
        free=free,
        layers=llama_cpp.offloaded_layers(load) if sizes else None,
        out_of_memory=_ran_out(run),
        hints=buffers.hints,
    )
    _set_options(draft, allocated, server, run, load)
    if not sizes and not allocated.out_of_memory:
        draft.notes.append("This log shows no model being loaded. Run one, then paste the log again.")
    compare(draft, allocated)


def _gpus_in(server: str) -> list[LoggedGpu]:
    """Their free memory is that before the last load."""
    now = {each.get("id"): each for each in map(pairs, re.findall(r'msg="gpu memory" (.{1,500})', server))}
    gpus: dict[str, LoggedGpu] = {}
    for index, fields in enumerate(map(pairs, re.findall(r'msg="inference compute" (.{1,1000})', server)[:64])):
        library, name = fields.get("library", "cpu"), fields.get("description") or fields.get("name")
        if library != "cpu" and name:
            older = {"cuda": f"CUDA{index}", "rocm": f"ROCm{index}", "metal": "Metal"}  # Before 0.12.
            label = llama_cpp.device_of(older.get(library) or fields.get("name", ""))
            free = now.get(fields.get("id"), {}).get("free") or fields.get("available", "")
            gpus[label] = LoggedGpu(label, name, last_size("^", fields.get("total", "")), last_size("^", free))
    return [gpus[label] for label in sorted(gpus)]


def _as_opened(indexes: dict[str, int], found: list[LoggedGpu], opened: list[LoggedGpu]) -> dict[str, int]:
    """Of equal cards, each is taken to be the one whose free memory is the nearest."""
    left, relabelled = [gpu for gpu in found if gpu.label in indexes], {}
    for gpu in opened[: len(left)]:
        same = min(left, key=lambda each: (each.name != gpu.name, abs((each.free or 0) - (gpu.free or 0))))
        left.remove(same)
        relabelled[gpu.label] = indexes[same.label]
    return relabelled


def _free(draft: Draft, found: list[LoggedGpu], indexes: dict[str, int]) -> dict[int, int]:
    """Ollama asks before a runner has opened the GPU."""
    machine = draft.scenario.machine
    idle = free_by_index(found, indexes)
    return {i: max(size - context_bytes(machine.gpus[i], default_backend(machine)), 0) for i, size in idle.items()}


def _ran_out(run: str) -> bool:
    """Its own engine fails allocations on purpose while it looks for a layout."""
    failed = re.search(f"{llama_cpp.OUT_OF_MEMORY}|requires more system memory", run)
    return bool(failed) and not re.search(r"(?:runner|server) started in", run)


def _planned_sizes(run: str) -> dict[tuple[str, str], int]:
    """Ollama's own engine lists no buffers but these (ml/device.go)."""
    lines = re.findall(rf'msg="({"|".join(_PARTS)})" device=(\w{{1,20}}) size="({SIZE})"', run)
    return {(llama_cpp.device_of(device), _PARTS[part]): size_bytes(size) for part, device, size in lines}


def _model_in(run: str, load: str, loaded_bytes: int) -> LoggedModel:
    tag = re.search(r'msg="template selection" model=(?:registry\.ollama\.ai/library/)?(\S{1,200})', run)
    names = [tag[1]] if tag else []
    if not (own := pairs(last(r'msg="" (architecture=.{1,500})', run))):
        return llama_cpp.model_in(load, names)
    layers = last_whole(r'(?:"model layers"=|offloaded \d+/)', run)
    names.append(own.get("name", ""))
    return LoggedModel(
        names, own.get("file_type", ""), own["architecture"], layers and layers - 1, loaded_bytes=loaded_bytes
    )


def _set_options(draft: Draft, allocated: Allocated, server: str, run: str, load: str) -> None:
    config = server[: server.find("\n")] if server.startswith("server config") else ""
    variables = dict(re.findall(rf"\b({'|'.join(VARIABLES)}):(\w{{1,20}})", config))
    if variables.get("OLLAMA_FLASH_ATTENTION") == "false":  # It is logged so when it is not set, too.
        del variables["OLLAMA_FLASH_ATTENTION"]
    draft.unmodelled += [listed(name, value, "=") for name, value in re.findall(_UNMODELLED, config)]
    version = last(r"Listening on \S{1,100} \(version (?!0\.0\.0)(\d{1,3}\.\d{1,3}\.\d{1,3})", server)
    if not version and (runner := last('msg="starting (runner|llama-server)"', run)):
        version = RELEASES[-1] if runner == "runner" else RELEASES[0]
    draft.scenario = draft.scenario.with_engine(**options_from(variables, {"version": version}))

    command = run[: run.find("\n")]
    slots = last_whole(r" Parallel:", run) or last_whole(" (?:-np|--parallel) ", command)
    tokens = last_whole(" KvSize:", run) or last_whole(" (?:-c|--ctx-size) ", command)
    by_hand = last_whole(" -ngl ", command) if " -ngl " in command else last_whole(r'layers"=\d+ requested=', run)
    asked = last(r" FlashAttention:(Enabled|Disabled|true|false)", run)
    if by_hand is not None:
        draft.scenario = draft.scenario.with_engine(num_gpu=by_hand)
    logged = {
        "num_parallel": slots,
        "num_ctx": tokens and tokens // (slots or 1),
        "flash_attention": asked in ("Enabled", "true") if asked else llama_cpp.flash_attention(load),
        "kv_cache_type": last(r"(?: KvCacheType:| --cache-type-k | --kv-cache-type )(f16|q8_0|q4_0)", run),
        "num_batch": last_whole(" BatchSize:", run) or last_whole(" (?:-ub|--batch-size) ", command),
    }
    settle(draft, allocated, logged)
