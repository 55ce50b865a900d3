"""Scenarios side by side."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from memsim.estimate import Estimate
from memsim.scenario import Machine, Workload
from memsim.units import format_bytes, format_figure, format_seconds, format_tokens

NOTHING = "-"
_SHOWN_ELSEWHERE = {"name", "version", "num_ctx", "ctx_size", "max_model_len"}


class ComparedRow(NamedTuple):
    section: str  # "Scenario", "Settings", "Result" or "Memory".
    label: str
    cells: tuple[str, ...]  # One for each scenario.
    best: tuple[int, ...] = ()  # For a figure that differs, the cells with the best value.

    @property
    def differs(self) -> bool:
        return len(set(self.cells)) > 1


def compare(answers: Sequence[Estimate]) -> list[ComparedRow]:
    """Of the engines' own options, only those that one of the scenarios sets."""

    def rows(section: str, cells: dict[str, Callable[[Estimate], object]]) -> Iterator[ComparedRow]:
        for label, cell in cells.items():
            yield ComparedRow(section, label, tuple(str(cell(answer)) for answer in answers))

    return [
        *rows("Scenario", _SCENARIO),
        *_settings(answers),
        *rows("Result", {"Verdict": lambda answer: answer.placement.verdict}),
        *(_figure(answers, *figure) for figure in _FIGURES),
        *rows("Result", {"Limited by": lambda answer: answer.speed.limited_by if answer.speed else NOTHING}),
        *rows("Memory", _MEMORY),
    ]


def describe_gpus(machine: Machine) -> str:
    runs = [(name, len(list(cards))) for name, cards in groupby(gpu.name for gpu in machine.gpus)]
    return " + ".join(name if count == 1 else f"{count} × {name}" for name, count in runs) or "no GPU"


def describe_ram(machine: Machine) -> str:
    kind = "unified" if machine.unified else f"{machine.ram_type} × {machine.ram_channels}"
    return f"{machine.ram_gib:g} GiB {kind}"


def describe_requests(workload: Workload) -> str:
    parts = [f"{format_tokens(workload.prompt_tokens)} in", f"{format_tokens(workload.output_tokens)} out"]
    parts += [f"{format_tokens(workload.cached_tokens)} cached"] * bool(workload.cached_tokens)
    parts += [f"{format_tokens(workload.shared_tokens)} shared"] * bool(workload.shared_tokens)
    parts += [f"{workload.think_s:g} s pause"] * bool(workload.think_s)
    parts += [f"{workload.requests} in all"] * bool(workload.requests)
    return ", ".join(parts)


def describe_setting(value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, tuple):
        return ",".join(f"{share:g}" for share in value)
    return "auto" if value is None else str(value)


def format_rate(tok_s: float) -> str:
    return f"{format_figure(tok_s)} tok/s"


def format_wait(ms: float) -> str:
    return format_seconds(ms / 1000)


def _settings(answers: Sequence[Estimate]) -> Iterator[ComparedRow]:
    chosen = (name for answer in answers for name in answer.scenario.engine.model_dump(exclude_defaults=True))
    every = [answer.placement.settings for answer in answers]
    for name in dict.fromkeys(chosen):
        if name not in _SHOWN_ELSEWHERE:
            cells = (describe_setting(settings[name]) if name in settings else NOTHING for settings in every)
            yield ComparedRow("Settings", name, tuple(cells))


def _figure(answers: Sequence[Estimate], label: str, name: str, show: Callable[[float], str]) -> ComparedRow:
    values = {index: getattr(answer.speed, name) for index, answer in enumerate(answers) if answer.speed}
    cells = tuple(show(values[index]) if index in values else NOTHING for index in range(len(answers)))
    if len(set(cells)) < 2:
        return ComparedRow("Result", label, cells)
    best = show((max if show is format_rate else min)(values.values()))
    return ComparedRow("Result", label, cells, tuple(index for index in values if cells[index] == best))


def _host(answer: Estimate) -> str:
    machine = answer.scenario.machine
    return f"{machine.system}, {machine.cpu_cores} cores, SSD {machine.ssd_gb_s:g} GB/s"


_SCENARIO: dict[str, Callable[[Estimate], object]] = {
    "Model": lambda answer: answer.scenario.model.name,
    "Quant": lambda answer: answer.scenario.quant,
    "Engine": lambda answer: f"{answer.scenario.engine.name} {answer.placement.settings['version']}",
    "GPUs": lambda answer: describe_gpus(answer.scenario.machine),
    "RAM": lambda answer: describe_ram(answer.scenario.machine),
    "System": _host,
    "Context": lambda answer: format_tokens(answer.placement.limits.request_tokens),
    "Clients": lambda answer: f"{answer.scenario.workload.concurrency:,}",
    "Requests": lambda answer: describe_requests(answer.scenario.workload),
}
_FIGURES = (
    ("Each request", "decode_tok_s", format_rate),
    ("Throughput", "total_tok_s", format_rate),
    ("First token", "ttft_ms", format_wait),
    ("Reads a prompt at", "prefill_tok_s", format_rate),
)
_MEMORY: dict[str, Callable[[Estimate], object]] = {
    "Weights": lambda answer: format_bytes(answer.scenario.weights.bytes),
    "VRAM used": lambda answer: format_bytes(sum(gpu.used for gpu in answer.placement.layout.gpus)),
    "RAM used": lambda answer: format_bytes(answer.placement.layout.ram.used),
    "On the SSD": lambda answer: format_bytes(answer.placement.layout.ssd.weights),
}
