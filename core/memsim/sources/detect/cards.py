"""From the cards that drivers report to a machine's GPUs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from memsim.engines.platform import context_bytes, default_backend
from memsim.hardware.gpus import Gpu
from memsim.hardware.recognise import recognise
from memsim.scenario import Machine
from memsim.sources.detect.findings import Card
from memsim.units import MIB


@dataclass
class Gpus:
    gpus: list[Gpu] = field(default_factory=list)
    carved_out: int = 0  # Bytes of RAM that the firmware gave to a unified chip's GPU.
    guesses: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def gpus_of(cards: Sequence[Card]) -> Gpus:
    found, usable = Gpus(), []
    for card in cards:
        match = recognise(card.name, None if card.integrated else card.total_mib, card.capability)
        if match and (match.gpu.unified or not card.integrated):
            usable.append((card, match))
        else:
            why = "an integrated GPU runs at about the CPU's speed" if card.integrated else "its memory is unknown"
            found.notes.append(f"{card.name} is left out: {why}.")
    if len(usable) > 1:
        found.notes += [f"{card.name} is left out in favour of the cards." for card, it in usable if it.gpu.unified]
        usable = [(card, match) for card, match in usable if not match.gpu.unified]

    # CUDA numbers its fastest card 0, and the others in the order of their slots.
    if usable and all(match.gpu.vendor == "NVIDIA" for _, match in usable):
        usable.insert(0, usable.pop(max(range(len(usable)), key=lambda index: usable[index][1].gpu.fp16_tflops)))

    backend = default_backend(Machine(gpus=tuple(match.gpu for _, match in usable)))
    for index, (card, (gpu, listed)) in enumerate(usable):
        guesses = {}
        if not listed:
            guesses["bandwidth_gb_s"] = f"not in the catalogue, so its speed is that of {gpu.id}"
        if gpu.unified:
            found.carved_out = (card.total_mib or 0) * MIB * card.integrated
        else:
            gpu = _measured(gpu, card, backend)
            guesses |= {} if card.total_mib else {"memory_mib": "the catalogue's size: the driver does not tell it"}
            guesses |= {} if card.free_mib is not None else {"free_mib": "the driver does not tell what is free"}
        found.gpus.append(gpu)
        found.guesses |= {f"gpus.{index}.{name}": why for name, why in guesses.items()}
    return found


def with_usage(card: Card, used_mib: Mapping[int, int]) -> Card:
    """Two cards of one name can't be told apart, so what they have free stays unknown."""
    used = [used_mib[each] for each in set(card.ids) if each in used_mib]
    return card._replace(free_mib=max(card.total_mib - used[0], 0)) if card.total_mib and len(used) == 1 else card


def _free_to_engine(gpu: Gpu, idle_free_mib: int, backend: str) -> int:
    """An engine's own context comes out of what the driver calls free before the engine starts."""
    return max(min(idle_free_mib, gpu.memory_mib) - context_bytes(gpu, backend) // MIB, 0)


def _measured(gpu: Gpu, card: Card, backend: str) -> Gpu:
    gpu = replace(
        gpu,
        memory_mib=max(card.total_mib or gpu.memory_mib, 256),
        pcie_gen=min(card.pcie_gen or gpu.pcie_gen, gpu.pcie_gen),
        pcie_lanes=min(card.pcie_lanes or gpu.pcie_lanes, gpu.pcie_lanes),
    )
    return gpu if card.free_mib is None else replace(gpu, free_mib=_free_to_engine(gpu, card.free_mib, backend))
