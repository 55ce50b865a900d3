"""What to type. The server reads variables when it starts; a model's own options go in a Modelfile."""

import re
from collections.abc import Mapping
from pathlib import PureWindowsPath

from memsim.engines.shell import command_line, placeholder_name, quote
from memsim.models.ollama_library import tag_of
from memsim.scenario import Ollama, Scenario

_COPY = "memsim"  # The name of the model with its options set. It shares the weights of the original.
_MODELFILE = "memsim.Modelfile"
_ALL_LAYERS = 999  # Not the count: a file may hold further blocks, for multi-token prediction.
_START_S = 5  # The server lists its GPUs before it answers.


def server_variables(options: Ollama, needs_vulkan_switch: bool) -> dict[str, object]:
    """envconfig/config.go. Only those that differ from the default."""
    variables = {
        "OLLAMA_NUM_PARALLEL": options.num_parallel if options.num_parallel > 1 else None,
        "OLLAMA_FLASH_ATTENTION": None if options.flash_attention is None else int(options.flash_attention),
        "OLLAMA_KV_CACHE_TYPE": None if options.kv_cache_type == "f16" else options.kv_cache_type,
        "OLLAMA_VULKAN": 1 if needs_vulkan_switch else None,
    }
    return {name: value for name, value in variables.items() if value is not None}


def launch_command(scenario: Scenario, options: Ollama, variables: Mapping[str, object]) -> str:
    system, tag = scenario.machine.system, _tag(scenario)
    files = [] if tag else _imported_files(scenario)
    tag = tag or f"hf.co/PUBLISHER/{placeholder_name(scenario.model) or 'MODEL'}-GGUF:{scenario.quant}"
    then = "; " if system == "windows" else " && "
    if (parameters := _parameters(options)) or files:
        sources = [f'FROM "{file}"' for file in files] or [f"FROM {tag}"]
        steps = [
            _write_modelfile([*sources, *parameters], system),
            f"ollama create {_COPY} -f {_MODELFILE}{then}ollama run {_COPY}",
        ]
    else:
        steps = [command_line(("ollama", "run", tag), system)]
    if variables:
        steps.insert(0, _start_server(variables, system))
    return ("\n" if system == "windows" else " &&\n").join(steps)


def _tag(scenario: Scenario) -> str | None:
    """A name that Ollama would refuse (types/model/name.go) might be read as a flag, or as lines of a Modelfile."""
    tag = tag_of(scenario.model, scenario.quant)
    return tag if tag and re.fullmatch(r"\w[\w./:-]*", tag, re.ASCII) else None


def _imported_files(scenario: Scenario) -> list[str]:
    """The user's own GGUF and its projector, if a Modelfile can name them (parser/parser.go)."""
    paths = {
        each.kind: each.name
        for each in scenario.model.downloads
        if each.quant == scenario.quant and _is_absolute(each.name) and each.name.isprintable() and '"' not in each.name
    }
    return [paths[kind] for kind in ("gguf", "projector") if kind in paths] if "gguf" in paths else []


def _is_absolute(name: str) -> bool:
    return name.startswith("/") or PureWindowsPath(name).is_absolute()


def _parameters(options: Ollama) -> list[str]:
    parameters = {
        "num_ctx": options.num_ctx,
        "num_gpu": _ALL_LAYERS if options.num_gpu == "all" else options.num_gpu,
        "num_batch": options.num_batch,
        "use_mmap": options.use_mmap,
    }
    return [f"PARAMETER {name} {str(value).lower()}" for name, value in parameters.items() if value is not None]


def _write_modelfile(lines: list[str], system: str) -> str:
    if system == "windows":
        return f"Set-Content -Encoding utf8 {_MODELFILE} " + ",".join(quote(line, system) for line in lines)
    text = "\n".join(lines)
    program = ("printf", r"%s\n") if "\\" in text else ("echo",)  # Some shells' echo reads a backslash as an escape.
    return command_line((*program, text), system) + f" > {_MODELFILE}"


def _start_server(variables: Mapping[str, object], system: str) -> str:
    if system == "windows":
        return command_line(("Start-Process", "ollama", "serve"), system, variables) + f"; Start-Sleep {_START_S}"
    return command_line(("ollama", "serve"), system, variables) + f" & sleep {_START_S}"
