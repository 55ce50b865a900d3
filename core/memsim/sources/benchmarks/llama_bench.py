"""llama-bench's results (tools/llama-bench/llama-bench.cpp). Each row holds its own model and settings."""

import re
from typing import Any

from memsim.errors import InputError
from memsim.hardware.gpus import Gpu
from memsim.hardware.recognise import could_be, is_card
from memsim.models.catalogue import find_model, list_models
from memsim.models.model import Model
from memsim.models.quants import nearest_quant
from memsim.scenario import LlamaServer, Machine, Scenario, Workload
from memsim.sources.benchmarks.measurement import Measurement, number
from memsim.sources.benchmarks.records import Record, csv_records, json_records, markdown_records
from memsim.sources.commands.overrides import apply_overrides
from memsim.sources.naming import identify, quant_in
from memsim.sources.reading import Draft
from memsim.units import GIB, MIB, round_up

_BACKENDS = {"CUDA": "cuda", "ROCM": "rocm", "HIP": "rocm", "METAL": "metal", "MTL": "metal"}
_BACKENDS |= {"VULKAN": "vulkan", "SYCL": "sycl"}
_COLUMNS = {"model": "model_type", "backend": "backends", "ngl": "n_gpu_layers", "threads": "n_threads"}
_COLUMNS |= {"sm": "split_mode", "nkvo": "no_kv_offload", "fa": "flash_attn", "ts": "tensor_split"}
_COLUMNS |= {"ot": "tensor_buft_overrides"}
_UNITS = {"MiB": MIB, "GiB": GIB, "M": 1e6, "B": 1e9}
_OLDER_RELEASE = 9222  # Up to here llama-bench leaves flash attention off, and asks for 99 layers.
_ROUNDING = 0.005
_MOST_EXTRA_PARAMS = 0.3  # A file may hold a tied embedding twice, or layers that predict further tokens.


def read_llama_bench(text: str, draft: Draft) -> list[Measurement]:
    if re.search("(?i)avg_ts", text):
        records = json_records(text) if re.search(r'"avg_ts"\s*:', text) else csv_records(text, "avg_ts")
    elif re.search(r"\|\s*t/s\s*\|", text):
        records = [_from_table(row, text) for row in markdown_records(text, "t/s") if "test" in row]
    else:
        return []
    if measurements := [each for record in records[:1000] if (each := _measurement(record, draft))]:
        draft.names_model = True
        return measurements
    raise InputError("the llama-bench output has no pp or tg result")


def _from_table(row: Record, text: str) -> Record:
    record = {_COLUMNS.get(name, name): cell for name, cell in row.items()}
    for column, name in (("size", "model_size"), ("params", "model_n_params")):
        amount, _, unit = row.get(column, "").partition(" ")
        record[name] = number(amount, column) * _UNITS.get(unit, 1)
    for mark, name in (("pp", "n_prompt"), ("tg", "n_gen"), ("@ d", "n_depth")):
        record[name] = found[1] if (found := re.search(rf"{mark} ?(\d+)", row["test"])) else 0
    build = re.search(r"build: \w+ \((\d{4,6})\)", text[-10_000:])
    older = int(build[1]) <= _OLDER_RELEASE if build else record.get("n_gpu_layers") == "99"
    devices = re.findall(r"(?m)^ *Device \d+: ([^,\n]+)|^ggml_vulkan: \d+ = ([^|\n]+?) \([^()]*\) \|", text[:10_000])
    told = {"avg_ts": row["t/s"].partition(" ")[0], "gpu_info": ", ".join(map("".join, devices))}
    return {"flash_attn": 0 if older else -1} | record | told


def _measurement(record: Record, draft: Draft) -> Measurement | None:
    record = {"n_depth": 0} | record  # Older builds have none.
    prompt, reply, depth = (int(number(record.get(name), name)) for name in ("n_prompt", "n_gen", "n_depth"))
    if bool(prompt) == bool(reply):
        draft.notes.append("Tests that time a prompt and a reply together are left out.")
        return None
    model, size = _model(record, draft.scenario.model), number(record.get("model_size"), "model_size")
    quant = _quant(record)
    backend = next((own for name, own in _BACKENDS.items() if name in str(record.get("backends")).upper()), None)
    workload = Workload.parse({"cached_tokens": depth, "prompt_tokens": prompt or 1, "output_tokens": reply or 1})
    scenario = Scenario.parse(
        {
            "model": model,
            "quant": nearest_quant(model, quant, gguf=True),
            "weights_gib": size / GIB,
            "machine": _machine(record, draft.scenario.machine, backend),
            "engine": LlamaServer.parse(_options(record, round_up(depth + prompt + reply + 2, 256), backend)),
            "workload": workload,
        }
    )
    if (rules := record.get("tensor_buft_overrides", "none")) not in ("none", ""):
        overridden = Draft(scenario, unmodelled=draft.unmodelled)
        apply_overrides(overridden, str(rules).split(";"))
        scenario = overridden.scenario
    test = (f"pp{prompt}" if prompt else f"tg{reply}") + f" at depth {depth}" * bool(depth)
    figure, value = "prefill_tok_s" if prompt else "decode_tok_s", number(record.get("avg_ts"), "avg_ts")
    return Measurement(f"{model.name} {quant}, {test}", scenario, figure, value)


def _model(record: Record, current: Model) -> Model:
    """A table names only the architecture, so the count of parameters picks the shape."""
    described, params = str(record.get("model_type")), number(record.get("model_n_params"), "model_n_params")

    def excess(own: int) -> float:
        return abs(params / own - 1)

    named = identify(str(record.get("model_filename", "")), current)
    if named and excess(named.model.params) < _MOST_EXTRA_PARAMS:
        return named.model
    if excess(current.params) < _ROUNDING and described.startswith(f"{current.architecture} "):
        return current
    for entry in sorted(list_models(), key=lambda each: excess(each.params)):
        if excess(entry.params) < _MOST_EXTRA_PARAMS and described.startswith(f"{find_model(entry.id).architecture} "):
            return find_model(entry.id)
    raise InputError(f"MemSim can't tell which model {described[:100]!r} is; import its GGUF and choose it first")


def _quant(record: Record) -> str:
    described = str(record.get("model_type"))
    named = re.sub(r"_K\W+(S|M|L)\w+", r"_K_\1", described).replace("Q2_K_M", "Q2_K").replace("IQ3_S mix", "IQ3_M")
    if quant := quant_in(str(record.get("model_filename", ""))) or quant_in(named):
        return quant
    raise InputError(f"MemSim can't tell the quant of {described[:100]!r}")


def _machine(record: Record, machine: Machine, backend: str | None) -> Machine:
    if backend and not machine.gpus:
        raise InputError("the benchmark ran on a GPU, and this machine has none; choose the GPU first")
    gpus = machine.gpus if backend or machine.unified else ()
    if names := [name for name in str(record.get("gpu_info") or "").split(", ") if name and backend]:
        gpus = _named_gpus(names, machine)
    used = gpus[:1] if record.get("split_mode") == "none" else gpus
    threads = int(number(record.get("n_threads", machine.cpu_cores), "n_threads"))
    return machine.changed(gpus=used, cpu_cores=min(threads, machine.cpu_cores))


def _named_gpus(names: list[str], machine: Machine) -> tuple[Gpu, ...]:
    """A run may see only some of the machine's cards, and also the graphics of its processor."""
    left, seen, others = list(machine.gpus), [], []
    for name in names:
        if gpu := next((each for each in left if could_be(each, name, None)), None):
            left.remove(gpu)
            seen.append(gpu)
        else:
            others.append(name)
    if lacking := list(filter(is_card, others)) if seen else others:
        raise InputError(f"the benchmark ran on {lacking[0][:100]!r}, which this machine lacks; choose that GPU first")
    return tuple(seen)


def _options(record: Record, context: int, backend: str | None) -> dict[str, Any]:
    def setting(name: str, default: int) -> int:
        value = str(record.get(name, default)).lower()
        return int(number({"true": 1, "false": 0}.get(value, value), name))

    layers = setting("n_gpu_layers", -1) if backend else 0
    shares = [number(share, "tensor_split") for share in str(record.get("tensor_split") or 0).split("/")]
    return {
        "ctx_size": context,
        "parallel": 1,
        "n_gpu_layers": "all" if layers < 0 else layers,
        "n_cpu_moe": setting("n_cpu_moe", 0),
        "tensor_split": shares if any(shares) else None,
        "split_mode": "tensor" if record.get("split_mode") == "tensor" else "layer",
        "cache_type_k": record.get("type_k", "f16"),
        "cache_type_v": record.get("type_v", "f16"),
        "flash_attn": {0: "off", 1: "on"}.get(setting("flash_attn", -1), "auto"),
        "ubatch_size": setting("n_ubatch", 512),
        "kv_offload": not setting("no_kv_offload", 0),
        "cache_ram": 0,
        "backend": backend,
    }
