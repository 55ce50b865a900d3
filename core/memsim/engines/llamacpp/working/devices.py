"""From the engine's buffers to a machine's devices: slices, spills, and what the load log leaves out."""

from collections.abc import Iterable, Iterator

from memsim.engines.llamacpp.memory import PROCESS_BYTES, Allocation, projector_buffers
from memsim.engines.platform import gpu_reserved_terms, ram_budget, ram_reserved_terms
from memsim.layout import HOST
from memsim.units import format_bytes, format_params
from memsim.working import Part, Term


def device_terms(allocation: Allocation, device: str, part: Part) -> Iterable[Term]:
    if device == "ssd":
        return _paged(allocation, on_ssd=True) if part == "weights" else ()
    if device == "ram":
        return _ram_overhead(allocation) if part == "overhead" else _in_ram(allocation, part)
    gpu = int(device.removeprefix("gpu"))
    if part == "overhead":
        return gpu_reserved_terms(allocation.machine, allocation.load.context.backend, gpu)
    return _scaled(_allocated(allocation, gpu, part), getattr(allocation.layout.gpus[gpu], part), "that stays in VRAM")


def _allocated(allocation: Allocation, device: int, part: Part) -> list[Term]:
    """What the engine asks of a device, before anything spills."""
    if device not in allocation.buffers:
        return []
    load, plan, projector = allocation.load, allocation.plan, list(_projector(allocation, device, part))
    if device == HOST or len(allocation.buffers) == len(load.gpus) + 1:
        return [*load.terms(plan, device, part, allocation.may_pipeline), *projector]
    # Under --split-mode tensor the plan knows all the GPUs by the name of one.
    size = getattr(allocation.buffers[device], part) - round(sum(term.value for term in projector))
    return [*_scaled(load.terms(plan, load.gpus[0], part), size, "for this GPU"), *projector]


def _projector(allocation: Allocation, device: int, part: Part) -> Iterator[Term]:
    if device != allocation.projector_device or not (size := getattr(projector_buffers(allocation.load), part)):
        return
    if part == "weights":
        params = allocation.load.model.vision_params
        arithmetic = f"{format_params(params)} parameters × {8 * size / max(params, 1):.3g} bits"
        yield Term("Vision projector", arithmetic, size, "It turns images into tokens.")
    else:
        yield Term("Vision projector", f"about {format_bytes(size)}", size, "A guess at the room to encode one image.")


def _in_ram(allocation: Allocation, part: Part) -> Iterator[Term]:
    yield from _paged(allocation, on_ssd=False) if part == "weights" else _allocated(allocation, HOST, part)
    for gpu, memory in enumerate(allocation.layout.gpus):
        if gpu in allocation.buffers:
            asked, held = getattr(allocation.buffers[gpu], part), getattr(memory, part)
            arithmetic = f"{format_bytes(asked)} - {format_bytes(held)} that stays in VRAM"
            yield Term(f"Spilled from GPU {gpu}", arithmetic, asked - held, "Windows keeps here what VRAM can't hold.")


def _paged(allocation: Allocation, on_ssd: bool) -> Iterator[Term]:
    """The host's weights that are on the SSD, or those that are not. The first terms leave first."""
    left: float = allocation.layout.ssd.weights
    for term in _allocated(allocation, HOST, "weights"):
        dropped = min(left, term.value)
        left -= dropped
        here = dropped if on_ssd else term.value - dropped
        elsewhere = f" - {format_bytes(term.value - here)} {'in RAM' if on_ssd else 'on the SSD'}" * (here < term.value)
        yield term._replace(arithmetic=term.arithmetic + elsewhere, value=here)


def _ram_overhead(allocation: Allocation) -> Iterator[Term]:
    yield from ram_reserved_terms(allocation.machine)
    meaning = "A guess at the program, its libraries and the tokenizer."
    yield Term("Server", f"about {format_bytes(PROCESS_BYTES)}", PROCESS_BYTES, meaning)
    saved = allocation.layout.ram.overhead - ram_budget(allocation.machine).reserved - PROCESS_BYTES
    yield from _scaled(allocation.caches.terms(), saved, "that RAM has room for")


def _scaled(terms: Iterable[Term], total: int, why: str) -> list[Term]:
    """The terms, each cut by the same share so that they add up to `total`."""
    terms = list(terms)
    whole = left = round(sum(term.value for term in terms))
    if whole == total or not whole:
        return terms
    share, scaled = f" × {total / whole:.1%} {why}", []
    for term in terms:
        value = total * round(term.value) // max(left, 1)
        total, left = total - value, left - round(term.value)
        scaled.append(term._replace(arithmetic=term.arithmetic + share, value=value))
    return scaled
