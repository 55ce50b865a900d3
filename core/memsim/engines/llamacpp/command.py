"""What to type. A choice that is left to the engine stays out, so that it makes the same one."""

import re

from memsim.engines.llamacpp.context import Context
from memsim.engines.llamacpp.devices import BACKEND_NAMES, MOST_GPUS, driven_gpus
from memsim.engines.shell import command_line, placeholder_name
from memsim.models.model import Model
from memsim.scenario import LlamaServer, Scenario

DEFAULT_BATCH = 2048
# Options that are written only where they differ from the engine's default.
_FLAGS = {
    "ctx_size": "-c",
    "n_gpu_layers": "-ngl",
    "split_mode": "--split-mode",
    "cache_type_k": "-ctk",
    "cache_type_v": "-ctv",
    "flash_attn": "-fa",
    "ubatch_size": "-ub",
    "fit_target": "--fit-target",
    "cache_ram": "--cache-ram",
    "ctx_checkpoints": "--ctx-checkpoints",
}
_DEFAULTS = {name: field.default for name, field in LlamaServer.model_fields.items()}


def launch_command(scenario: Scenario, options: LlamaServer, context: Context) -> str:
    words: list[object] = ["llama-server", *model_words(scenario.model, scenario.quant, options.mmproj)]
    for name, flag in _FLAGS.items():
        if (value := getattr(options, name)) != _DEFAULTS[name]:
            words += [flag, value]
    if options.ubatch_size > DEFAULT_BATCH:
        words += ["-b", options.ubatch_size]  # A micro-batch is cut to the size of the batch.
    if options.parallel or not context.unified:  # Without -np the cache is always unified.
        words += ["-np", context.slots, *["--kv-unified"] * context.unified]
    if options.n_cpu_moe:
        words += ["--cpu-moe"] if options.n_cpu_moe == "all" else ["--n-cpu-moe", options.n_cpu_moe]

    gpus = driven_gpus(scenario.machine, context.backend)
    if len(gpus) > MOST_GPUS:
        words += ["--device", ",".join(f"{BACKEND_NAMES[context.backend]}{index}" for index in range(MOST_GPUS))]
    if options.tensor_split and len(gpus) > 1:
        shares = options.tensor_split[: min(len(gpus), MOST_GPUS)]
        words += ["--tensor-split", ",".join(f"{share:.9g}" for share in shares)]
    words += ["--no-kv-offload"] * (not options.kv_offload) + ["--swa-full"] * options.swa_full
    if not options.mmap:
        words += context.release.no_mmap
    return command_line(words, scenario.machine.system)


def model_words(model: Model, quant: str, mmproj: bool) -> list[str]:
    """A file on the user's disk, else a repository to download from, else the name of the file to get."""
    names = {each.kind: each.name for each in reversed(model.downloads) if each.quant == quant}
    file, has_vision = names.get("gguf", ""), bool(model.vision_params)
    if not re.search(r"[/\\]", file) and (repository := _repository(model, quant)):
        # With -hf the engine fetches and loads a projector too, unless it is told not to.
        return ["-hf", repository, *["--no-mmproj"] * (has_vision and not mmproj)]
    if not file:
        file = f"PATH_TO/{name}-{quant}.gguf" if (name := placeholder_name(model)) else f"PATH_TO/{quant}/MODEL.gguf"
    return ["-m", file, *["--mmproj", names.get("projector", "PATH_TO/mmproj.gguf")] * (has_vision and mmproj)]


def _repository(model: Model, quant: str) -> str | None:
    """`owner/name:QUANT` on Hugging Face. A GGUF that was read from there has it as its id."""
    tags = (each.name for each in model.downloads if each.quant == quant and each.name.startswith("hf.co/"))
    address = next(tags, model.id if model.file_quant == quant else "").removeprefix("hf.co/")
    return address if re.fullmatch(r"[\w.-]+/[\w.-]+:[\w.-]+", address) else None
