"""llama-server's start-up log."""

import re

from memsim.engines.llamacpp.releases import RELEASES
from memsim.scenario.options import BACKENDS
from memsim.sources.logs import llama_cpp
from memsim.sources.logs.comparing import Allocated, by_device, compare, settle
from memsim.sources.logs.lines import from_last, last, last_size, last_whole
from memsim.sources.logs.llama_flags import infer_placement
from memsim.sources.logs.machine import adopt_gpus, adopt_host, free_by_index, in_order, set_gpus
from memsim.sources.logs.model import adopt_model
from memsim.sources.reading import Draft

SIGN = re.compile(r"llama_model_loader: |load_tensors: |load_model: |ggml_cuda_init: |verbosity = \d \(adjust")
_FITTED = r"\): +\d+ layers(?: \( ?\d+ overflowing\))?, +\d+ MiB used"


def read_log(draft: Draft, text: str) -> None:
    run = from_last("loading model '", text)
    load = llama_cpp.last_load(run)
    gpus = llama_cpp.gpus_in(text, load)
    indexes = adopt_gpus(draft, gpus)
    adopt_host(draft, text, last_size(r" - CPU +: .{1,100} \(", text), gpus)
    adopt_model(draft, llama_cpp.model_in(load, [last("loading model '(.{1,500})'", run)]))

    buffers = llama_cpp.buffers_in(load)
    if not gpus:
        if {device for device, _ in buffers.sizes} == {"ram"}:
            set_gpus(draft, ())
            draft.notes.append(
                "llama-server found no GPU. If there is one, check its driver, and that the build is for it."
            )
        indexes = in_order(draft, (label for label, _ in buffers.sizes))
    allocated = Allocated(
        sizes=by_device(buffers.sizes, indexes),
        free=free_by_index(gpus, indexes),
        layers=llama_cpp.offloaded_layers(load) if buffers.sizes else None,
        out_of_memory=bool(re.search(llama_cpp.OUT_OF_MEMORY, load)),
        hints=buffers.hints,
    )
    if version := _version(text, draft.scenario.engine.version):
        draft.scenario = draft.scenario.with_engine(version=version)
    backend = next(iter(indexes), "").rstrip("0123456789").lower()
    settle(draft, allocated, {"backend": backend if backend in BACKENDS else None})
    # A load that failed made no context, but the rehearsal for --fit did.
    _set_context(draft, allocated, text, run, load if "llama_context: " in load else run)
    if not re.search(_FITTED, run):
        infer_placement(draft, allocated, run)
    if not buffers.sizes and not allocated.out_of_memory:
        draft.notes.append("This log lists no buffers. Start llama-server with -lv 4 to see them beside MemSim's.")
    compare(draft, allocated)


def _version(text: str, current: str | None) -> str | None:
    if build := last(r"build(?:_info)?:? b?([1-9]\d{2,5})\b[ -]", text):
        return f"b{build}"
    if re.search(r"\(load_mode = |n_ctx_slot = \d+, kv_unified", text):
        return current and RELEASES[0]
    return RELEASES[-1] if re.search(r"\(mmap = |initializing slots", text) else None


def _set_context(draft: Draft, allocated: Allocated, text: str, run: str, load: str) -> None:
    slots = last_whole("n_slots = ", run) or last_whole(r"n_seq_max += ", load)
    said = last(r"kv_unified += '?(true|false)", load)
    unified = said == "true" if said else "n_parallel is set to auto" in text
    each = last_whole("(?:new slot, n_ctx|n_ctx_slot) = ", run)
    tokens = last_whole(r": n_ctx += ", load) or (each and each * (1 if unified else slots or 1))
    flash = llama_cpp.flash_attention(load)
    mapping = last(r"\((?:mmap|load_mode) = (\w{1,20})", load) if allocated.sizes else ""
    cache_ram = 0 if "prompt cache is disabled" in run else last_whole("prompt cache is enabled, size limit: ", run)
    cache_in_ram = allocated.total("context") and not allocated.total("context", gpus_only=True)
    logged = {
        "parallel": slots,
        "ctx_size": None if "context size reduced" in run else tokens,
        "ubatch_size": last_whole(r"n_ubatch += ", load),
        "cache_type_k": llama_cpp.cache_type("K", load),
        "cache_type_v": llama_cpp.cache_type("V", load),
        "flash_attn": None if flash is None else "on" if flash else "off",
        "mmap": mapping.startswith(("true", "mmap", "auto")) if mapping else None,
        "swa_full": "using full-size SWA cache" in load or None,
        "mmproj": "loaded multimodal model" in run or None,
        "cache_ram": cache_ram,
        "kv_offload": False if cache_in_ram and (allocated.layers or 0) > 1 else None,
        "fit_target": last_whole(r"(?:memory target of|vs\. target of|will leave \d+ >=) +", run),
    }
    if slots and slots > 1 and not unified:
        draft.scenario = draft.scenario.with_engine(parallel=slots, kv_unified=None)
    if logged["ctx_size"]:  # It was asked for, and must not shrink where less is free.
        draft.scenario = draft.scenario.with_engine(ctx_size=tokens)
    settle(draft, allocated, logged | {"kv_unified": unified if slots and slots > 1 else None})
