"""Ollama: from its options to a placement."""

import math
from dataclasses import replace
from functools import partial

from memsim.engines.llamacpp.server import kernels_of, limits_of
from memsim.engines.ollama.command import launch_command, server_variables
from memsim.engines.ollama.explain import explain, notes_on, terms_of
from memsim.engines.ollama.llama_server import launch_llama_server
from memsim.engines.ollama.request import Launch, read_request
from memsim.engines.ollama.runners import launch_runner
from memsim.engines.placement import Placement, Verdict
from memsim.layout import HOST
from memsim.scenario import Ollama, Scenario

_RESTART_NOTE = "The command starts a server with these settings, so quit the Ollama app or service first."


def place_ollama(scenario: Scenario, options: Ollama) -> Placement:
    launch = launch_ollama(scenario, options)
    verdict, reason = explain(launch)
    needs_switch = launch.load.context.backend == "vulkan" and not launch.request.release.vulkan_by_default
    variables = server_variables(options, needs_switch)
    limits = limits_of(launch.load, launch.cache_ram_mib)
    return Placement(
        verdict=verdict,
        finding=reason,
        notes=(*notes_on(launch), *([_RESTART_NOTE] if variables else [])),
        settings=_settings(launch),
        layout=launch.layout,
        kernels=kernels_of(launch.load),
        limits=replace(limits, request_tokens=launch.request.num_ctx, batch_tokens=launch.batch_tokens),
        command=launch_command(scenario, options, variables),
        processor=None if verdict is Verdict.WONT_LOAD else processor(launch.size, launch.size_vram),
        terms=partial(terms_of, launch),
    )


def launch_ollama(scenario: Scenario, options: Ollama) -> Launch:
    """Its `size` and `size_vram` are what `ollama ps` shows."""
    request = read_request(scenario, options)
    return launch_llama_server(request) if request.release.starts_llama_server else launch_runner(request)


def processor(size: int, size_vram: int) -> str:
    """The column of `ollama ps` (cmd/cmd.go)."""
    if size_vram in (0, size):
        return "100% GPU" if size_vram else "100% CPU"
    cpu = math.floor((size - size_vram) / size * 100 + 0.5)  # Go rounds halves up.
    return f"{cpu}%/{100 - cpu}% CPU/GPU"


def _settings(launch: Launch) -> dict[str, object]:
    request, context = launch.request, launch.load.context
    return vars(request.options) | {
        "version": request.options.version or request.release.name,
        "num_ctx": request.num_ctx,
        "num_parallel": request.parallel,
        "num_gpu": sum(home.device != HOST for home in launch.layout.layers),
        "num_batch": context.ubatch_size,
        "kv_cache_type": context.key_type,
        "flash_attention": context.flash_attention,
        "use_mmap": not launch.why_unmapped,
    }
