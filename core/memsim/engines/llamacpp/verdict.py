"""A layout's verdict and its reason, in words that suit any engine built on llama.cpp."""

from memsim.engines.llamacpp.load import Load
from memsim.engines.llamacpp.memory import idle_bytes
from memsim.engines.llamacpp.plan import Plan, Spill
from memsim.engines.placement import Verdict
from memsim.layout import HOST, DeviceMemory, Layout
from memsim.scenario import Machine
from memsim.units import format_bytes, format_tokens, plural


def judge(machine: Machine, load: Load, plan: Plan, layout: Layout) -> tuple[Verdict, str]:
    for index, gpu in enumerate(layout.gpus):
        if gpu.used > gpu.capacity:
            return Verdict.WONT_LOAD, _out_of_vram(machine, index, gpu, layout)
    if layout.ram.used > layout.ram.capacity:
        return Verdict.WONT_LOAD, _out_of_ram(machine, layout.ram)
    if (unheld := layout.ssd.weights - idle_bytes(load, plan)) > 0:
        effect = "experts are read from the SSD as tokens call for them"
        if not load.model.has_experts:
            effect = "they are read from the SSD again for every token"
        subject = "The weights"
        if layout.ram.context > unheld:  # The cache is the cause.
            subject = f"Beside {format_bytes(layout.ram.context)} for {_caches(load)}, the weights"
        return Verdict.SSD_SPILL, f"{subject} outgrow RAM by {format_bytes(unheld)}, so {effect}."
    if borrowed := sum(layout.borrowed_ram):
        return Verdict.CPU_OFFLOAD, (
            f"VRAM is {format_bytes(borrowed)} short, so Windows' driver keeps that much in RAM "
            "and reads it over PCIe for every token."
        )
    if reason := _what_runs_from_ram(machine, load, plan, layout):
        return Verdict.CPU_OFFLOAD, reason
    used = [gpu for gpu in layout.gpus if gpu.weights]
    spare = format_bytes(sum(gpu.capacity - gpu.used for gpu in used))
    where = _gpus_in_use(layout)
    return Verdict.ALL_ON_GPU, f"All {load.layers} layers and {_caches(load)} are on {where}, with {spare} to spare."


def _what_runs_from_ram(machine: Machine, load: Load, plan: Plan, layout: Layout) -> str | None:
    on_host = sum(home.device == HOST for home in layout.layers)
    if on_host == load.layers:
        why = "No layer is on a GPU" if machine.gpus else "There is no GPU"
        return f"{why}, so the CPU runs all {load.layers} layers from RAM."
    experts = sum(
        home.device != HOST and (home.experts_device == HOST or home.host_experts_share > 0) for home in layout.layers
    )
    where = _gpus_in_use(layout)
    if on_host:
        rest = f"the other {on_host} run" if on_host > 1 else "the other runs"
        also = f", as do the experts of {experts} more" if experts else ""
        return f"{load.layers - on_host} of {load.layers} layers are on {where}; {rest} from RAM{also}."
    if experts:
        kept = f"Attention and {_caches(load)} are" if load.context.kv_offload else "Attention is"
        return f"{kept} on {where}; the experts of {plural(experts, 'layer')} run from RAM."
    if not load.context.kv_offload:
        return "Every layer is on the GPU, but the cache is in RAM, because KV offload is off."
    if any(run.spill not in (Spill.NOTHING, Spill.EXPERTS) and run.spill_device == HOST for run in plan):
        return "Every layer is on the GPU, but part of one runs from RAM."
    return None


def _gpus_in_use(layout: Layout) -> str:
    count = sum(gpu.weights > 0 for gpu in layout.gpus)
    return f"{count} GPUs" if count > 1 else "the GPU"


def _caches(load: Load) -> str:
    streams, tokens = load.context.streams, format_tokens(load.context.stream_cells)
    return f"a cache of {tokens} tokens" if streams == 1 else f"{streams} caches of {tokens} tokens"


def _out_of_vram(machine: Machine, index: int, gpu: DeviceMemory, layout: Layout) -> str:
    excess = gpu.used - gpu.capacity
    name = machine.gpus[index].name + (f" (GPU {index})" if len(machine.gpus) > 1 else "")
    limit = f"may use {format_bytes(gpu.capacity)} of the memory" if machine.unified else "has"
    if not machine.unified:
        limit += f" {format_bytes(gpu.capacity)}"
    if gpu.compute > max(gpu.weights, gpu.context):
        change = "Turn flash attention on, or lower the micro-batch size or the context"
    else:
        changes = ["put fewer layers on the GPU"]
        if gpu.experts > excess:
            changes.insert(0, "keep more experts in RAM")
        if gpu.context > excess:
            changes.insert(0, "shorten the context")
        if any(other.capacity - other.used > excess for other in layout.gpus):
            changes.insert(0, "give the other GPUs a bigger share")
        change = f"{', '.join(changes)} or choose a smaller quant"
    return f"The {name} needs {format_bytes(gpu.used)} and {limit}. {change[0].upper()}{change[1:]}."


def ram_name(machine: Machine) -> str:
    return "the RAM that the GPU leaves" if machine.unified else "RAM"


def _out_of_ram(machine: Machine, ram: DeviceMemory) -> str:
    name, needs, has = ram_name(machine), format_bytes(ram.used), format_bytes(ram.capacity)
    if ram.used - ram.weights <= ram.capacity:
        return (
            f"With no weights mapped, none can stay on the SSD: {name} must hold {needs} and has {has}. "
            "Turn mmap on, choose a smaller quant or add RAM."
        )
    return (
        f"Apart from the weights, {name} must hold {format_bytes(ram.used - ram.weights)} and has {has}. "
        "Shorten the context, use fewer slots or a smaller micro-batch, or add RAM."
    )
