"""A `llama-server` command (common/arg.cpp)."""

import re
from typing import Any

from memsim.engines.llamacpp.command import DEFAULT_BATCH
from memsim.engines.llamacpp.devices import driven_gpus, usable_gpus
from memsim.engines.llamacpp.releases import find_release
from memsim.engines.platform import default_backend
from memsim.scenario import LlamaServer
from memsim.sources.commands.flags import Given, by_spelling, is_on, keep_gpus, listed, read_flags, whole_number
from memsim.sources.commands.invocation import Invocation
from memsim.sources.commands.overrides import apply_overrides
from memsim.sources.naming import choose_model
from memsim.sources.reading import Draft

_VALUED = by_spelling(
    {
        "ctx_size": "-c --ctx-size",
        "parallel": "-np --parallel --n-parallel",
        "n_gpu_layers": "-ngl --gpu-layers --n-gpu-layers",
        "n_cpu_moe": "-ncmoe --n-cpu-moe",
        "tensor_split": "-ts --tensor-split",
        "split_mode": "-sm --split-mode",
        "cache_type_k": "-ctk --cache-type-k",
        "cache_type_v": "-ctv --cache-type-v",
        "flash_attn": "-fa --flash-attn",
        "ubatch_size": "-ub --ubatch-size --ubatch",
        "fit_target": "-fitt --fit-target",
        "cache_ram": "-cram --cache-ram",
        "ctx_checkpoints": "-ctxcp --ctx-checkpoints --swa-checkpoints",
        # The rest are no options of a scenario, but bear on them.
        "file": "-m --model -mu --model-url -hff --hf-file",
        "repository": "-hf -hfr --hf-repo -dr --docker-repo",
        "projector": "-mm --mmproj -mmu --mmproj-url",
        "batch": "-b --batch-size --batch",
        "load_mode": "-lm --load-mode",
        "fit": "-fit --fit",
        "device": "-dev --device",
        "main_gpu": "-mg --main-gpu",
        "override": "-ot --override-tensor",
    }
)
_SWITCHES = by_spelling(
    {
        "kv_unified": "-kvu --kv-unified",
        "!kv_unified": "-no-kvu --no-kv-unified",
        "kv_offload": "-kvo --kv-offload",
        "!kv_offload": "-nkvo --no-kv-offload",
        "mmap": "--mmap",
        "!mmap": "--no-mmap -dio --direct-io",
        "mmproj": "--mmproj-auto",
        "swa_full": "--swa-full",
        "!mmproj": "--no-mmproj --no-mmproj-auto",
        "cpu_moe": "-cmoe --cpu-moe",
    }
)
_MOST_MIB = 2**24
# What the engine reads a value as, where a scenario spells that another way. None is the engine's own choice.
_MEANINGS: dict[str, dict[str, object]] = {
    "parallel": {"-1": None},
    "n_gpu_layers": {"-1": None, "auto": None, "-2": "all"},
    "flash_attn": {"-1": "auto"} | dict.fromkeys(("", "1", "true", "enabled"), "on"),
    "cache_ram": {"-1": _MOST_MIB},
    "split_mode": {"none": None, "row": None},
}
_MEANINGS["flash_attn"] |= dict.fromkeys(("0", "false", "disabled"), "off")
_IMAGE_BACKENDS = {"cuda": "cuda", "rocm": "rocm", "vulkan": "vulkan", "intel": "sycl"}
_PREFIX = "LLAMA_ARG_"


def read_llama_server(draft: Draft, invocation: Invocation) -> None:
    variables = invocation.variables
    inherited = [
        f"--{name.removeprefix(_PREFIX).lower()}={value}"
        for name, value in variables.items()
        if name.startswith(_PREFIX)
    ]
    given = read_flags([*inherited, *invocation.arguments], _VALUED, _SWITCHES)
    values = given.values
    draft.unmodelled += [*given.others, *(listed("", word) for word in given.positional)]
    backend = next((backend for sign, backend in _IMAGE_BACKENDS.items() if sign in invocation.image), None)
    draft.set_engine(LlamaServer, _options(draft, given) | {"backend": backend})
    if "load_mode" in values and "--load-mode" not in find_release(draft.scenario.engine.version).no_mmap:
        draft.scenario = draft.scenario.with_engine(version=None)
        draft.notes.append("Only newer releases have --load-mode, so the scenario has the newest.")
    choose_model(draft, [values.get("file", ""), values.get("repository", "")], usual_quant="repository" in values)
    if "repository" in values and draft.scenario.model.vision_params and given.switches.get("mmproj", True):
        draft.scenario = draft.scenario.with_engine(mmproj=True)  # It is downloaded with the model.
    apply_overrides(draft, [rule for rules in given.lists.get("override", ()) for rule in rules.split(",")])
    _choose_gpus(draft, values)


def _options(draft: Draft, given: Given) -> dict[str, Any]:
    values = given.values
    options: dict[str, Any] = given.switches | {"mmproj": "projector" in values and given.switches.get("mmproj", True)}
    for name in values.keys() & LlamaServer.model_fields:
        options[name] = _MEANINGS.get(name, {}).get(values[name].lower(), values[name])
    if options.pop("cpu_moe", False):
        options["n_cpu_moe"] = "all"
    if not options.get("parallel"):
        options.pop("kv_unified", None)  # The automatic slots always share a cache (tools/server/server.cpp).
    if values.get("split_mode") == "row":
        draft.unmodelled.append("--split-mode row")
    if mode := values.get("load_mode"):
        options["mmap"] = mode.startswith(("auto", "mmap"))
        draft.unmodelled += [listed("--load-mode", mode)] * (mode not in ("auto", "mmap", "none"))
    if not is_on(values.get("fit", "on")):
        options |= {name: options.get(name) or most for name, most in (("ctx_size", 0), ("n_gpu_layers", "all"))}
    if targets := values.get("fit_target"):
        margins = {whole_number("--fit-target", each) for each in re.split("[,/]", targets)}
        options["fit_target"] = max(margins)
        draft.notes += [f"Every GPU gets the largest --fit-target, {max(margins)} MiB."] * (len(margins) > 1)

    # A micro-batch is cut to the size of the batch.
    batch = whole_number("--batch-size", values.get("batch", str(DEFAULT_BATCH)))
    usual = LlamaServer.model_fields["ubatch_size"].default
    options["ubatch_size"] = min(whole_number("--ubatch-size", values.get("ubatch_size", str(usual))), batch)
    if batch not in (DEFAULT_BATCH, options["ubatch_size"]):
        draft.unmodelled.append(f"--batch-size {batch}")
    return options


def _choose_gpus(draft: Draft, values: dict[str, str]) -> None:
    machine = draft.scenario.machine
    backend = getattr(draft.scenario.engine, "backend", None) or default_backend(machine)
    if devices := values.get("device"):
        driven = dict(enumerate(driven_gpus(machine, backend)))
        chosen = tuple(driven.get(int(number), -1) for number in re.findall(r"[0-9]{1,4}\b", devices))
        if not chosen and devices != "none":
            draft.unmodelled.append(listed("--device", devices))
        elif chosen != usable_gpus(machine, backend):
            keep_gpus(draft, chosen, "--device")
    if values.get("split_mode") == "none":
        keep_gpus(draft, [whole_number("--main-gpu", values.get("main_gpu", "0"))], "--split-mode none")
    elif "main_gpu" in values:
        draft.unmodelled.append(listed("--main-gpu", values["main_gpu"]))
