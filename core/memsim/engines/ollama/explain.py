"""A launch's verdict, reason and notes, in Ollama's own terms."""

import re
from collections.abc import Iterator

from memsim.engines.llamacpp.notes import memory_notes
from memsim.engines.llamacpp.refusals import refusal
from memsim.engines.llamacpp.verdict import judge, ram_name
from memsim.engines.ollama.request import CONTEXT_TIERS, Launch
from memsim.engines.placement import Verdict
from memsim.layout import HOST
from memsim.models.quants import GGUF_QUANTS, nearest_quant, weigh
from memsim.units import format_bytes, format_tokens, plural
from memsim.working import Part, Term


def explain(launch: Launch) -> tuple[Verdict, str]:
    if refused := _refusal(launch):
        return Verdict.WONT_LOAD, refused
    verdict, reason = judge(launch.request.scenario.machine, launch.load, launch.plan, launch.layout)
    if verdict is Verdict.WONT_LOAD:
        return verdict, _out_of_vram(launch) or _out_of_ram(launch)
    if verdict is Verdict.CPU_OFFLOAD and (cause := _cause_of_offload(launch)):
        return verdict, f"{cause}: {reason[0].lower()}{reason[1:]}"
    return verdict, reason


def _refusal(launch: Launch) -> str | None:
    scenario = launch.request.scenario
    if scenario.quant not in GGUF_QUANTS:
        nearest = nearest_quant(scenario.model, scenario.quant, gguf=True)
        return f"Ollama runs GGUF quants, and {scenario.quant} is a format of vLLM's. Choose one such as {nearest}."
    if about_cache := refusal(launch.load):
        cause = about_cache.partition(". ")[0]
        or_flash = "" if launch.load.context.flash_attention else ", or OLLAMA_FLASH_ATTENTION to 1"
        return f"{cause}. Set OLLAMA_KV_CACHE_TYPE to f16{or_flash}."
    return launch.refusal


def _cause_of_offload(launch: Launch) -> str | None:
    request = launch.request
    if launch.layout.borrowed_ram or not request.scenario.machine.gpus:
        return None
    if request.partial_by_hand:
        return f"Set by num_gpu {request.num_gpu}"
    free = sum(card.free for card in request.cards if card.library == launch.load.context.backend)
    where = "open to the GPU" if request.scenario.machine.unified else "free in VRAM"
    takes = f"With {_context_of(launch)} the model takes {format_bytes(launch.size)}"
    if launch.size > free:
        return f"{takes}, and {format_bytes(free)} is {where}"
    return f"{takes}, and Ollama keeps back part of the {format_bytes(free)} {where}"


def _out_of_vram(launch: Launch) -> str | None:
    for gpu, memory in zip(launch.request.scenario.machine.gpus, launch.layout.gpus, strict=True):
        if (excess := memory.used - memory.capacity) > 0:
            change = "Set a lower num_gpu" if launch.request.num_gpu is None else "Leave num_gpu to Ollama"
            shorter = ", lower num_ctx" if memory.context + memory.compute > excess else ""
            return (
                f"With {_context_of(launch)} the {gpu.name} needs {format_bytes(memory.used)} "
                f"and has {format_bytes(memory.capacity)}. {change}{shorter} or choose a smaller quant."
            )
    return None


def _out_of_ram(launch: Launch) -> str:
    ram, name = launch.layout.ram, ram_name(launch.request.scenario.machine)
    needs = f"{name} must hold {format_bytes(ram.used)} and has {format_bytes(ram.capacity)}"
    changes = ["lower num_ctx"] if ram.context + ram.compute > ram.used - ram.capacity else []
    if not launch.why_unmapped or ram.used - ram.weights > ram.capacity:
        fewer = " or OLLAMA_NUM_PARALLEL" if launch.request.parallel > 1 else ""
        return f"With {_context_of(launch)}, {needs}. Lower num_ctx{fewer}, choose a smaller model, or add RAM."
    if launch.why_unmapped.yields_to_use_mmap:
        changes.insert(0, "set use_mmap to true")
    change = ", ".join([*changes, "choose a smaller quant or add RAM"])
    return (
        f"{needs[0].upper()}{needs[1:]}, and no weights can stay on the SSD: mmap is off {launch.why_unmapped}. "
        f"{change[0].upper()}{change[1:]}."
    )


def _context_of(launch: Launch) -> str:
    request = launch.request
    times = f" for each of {request.parallel} requests" if request.parallel > 1 else ""
    return f"num_ctx {format_tokens(request.num_ctx)}{times}"


def notes_on(launch: Launch) -> Iterator[str]:
    request, context = launch.request, launch.load.context
    options, model, machine = request.options, request.scenario.model, request.scenario.machine
    yield from launch.notes
    if options.version not in (None, request.release.name):
        yield f"Release {options.version} is taken to follow the rules of {request.release.name}."
    if options.num_ctx not in (None, request.num_ctx):
        why = "the model's limit" if request.num_ctx == model.context_length else "the least that it accepts"
        yield f"Ollama changes num_ctx to {format_tokens(request.num_ctx)}, {why}."
    raised_default = options.num_ctx is None and request.num_ctx > CONTEXT_TIERS[-1][1]
    if raised_default and request.cards and launch.size > launch.size_vram:
        yield "Ollama picks the default num_ctx by total VRAM, not by what fits. A lower one leaves room for weights."
    if request.parallel != options.num_parallel:
        yield "Ollama serves this family of model one request at a time, whatever OLLAMA_NUM_PARALLEL says."
    if options.flash_attention and not context.flash_attention:
        yield "This release has no flash attention for this model on this machine."
    if context.gave_up_flash:
        yield "With so many requests and a model partly in RAM, flash attention is off unless OLLAMA_FLASH_ATTENTION=1."
    if context.key_type != options.kv_cache_type:
        yield "The cache stays f16: this release quantises it only when OLLAMA_FLASH_ATTENTION=1 takes effect."
    if options.use_mmap and launch.why_unmapped:
        yield f"mmap is off {launch.why_unmapped}."
    plain = weigh(model, request.scenario.quant, True, request.scenario.weights_gib)
    if (own := format_bytes(request.weights.bytes)) != (usual := format_bytes(plain.bytes)):
        yield f"Ollama's own file has {own} of weights, against {usual} for this quant elsewhere."
    if vision := launch.load.weights.vision_bytes:
        yield f"Ollama loads the vision projector too ({format_bytes(vision)}); its compute buffer is a guess."
    on_gpus = any(run.device != HOST for run in launch.plan)
    if on_gpus and (idle := len(machine.gpus) - len(launch.load.gpus)):
        yield f"Ollama leaves {plural(idle, 'GPU')} idle: it takes few GPUs when it can, and those of one library."
    yield from map(_without_flags, memory_notes(machine, launch.layout, launch.allocation.caches))


def terms_of(launch: Launch, device: str, part: Part) -> Iterator[Term]:
    for term in launch.allocation.terms(device, part):
        yield term._replace(meaning=_without_flags(term.meaning))


def _without_flags(text: str) -> str:
    """Less the sentences about llama-server's flags, which Ollama doesn't take."""
    return " ".join(sentence for sentence in re.split(r"(?<=\.) ", text) if "--" not in sentence)
