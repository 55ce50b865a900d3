"""A benchmark's output, as a calibration of the machine that ran it."""

from dataclasses import dataclass

from memsim.errors import InputError
from memsim.scenario import Machine, Scenario
from memsim.sources.benchmarks.llama_bench import read_llama_bench
from memsim.sources.benchmarks.measurement import Measurement
from memsim.sources.benchmarks.ollama import read_ollama_run
from memsim.sources.benchmarks.vllm import read_vllm_bench
from memsim.sources.reading import Draft, Figure, Reading

READERS = {"llama-bench": read_llama_bench, "ollama run": read_ollama_run, "vllm bench serve": read_vllm_bench}
MOST_MEASUREMENTS = 200


@dataclass(frozen=True)
class Calibrated:
    reading: Reading  # Its comparison has the predictions from before.
    corrected: tuple[float, ...]  # The same predictions now.


def read_benchmark(text: str, base: Scenario) -> Reading | None:
    """`base` on a calibrated machine; None if the text is no benchmark's output."""
    calibrated = calibrate(text, base)
    return calibrated.reading if calibrated else None


def calibrate(text: str, base: Scenario) -> Calibrated | None:
    for tool, reader in READERS.items():
        draft = Draft(base)
        if measurements := reader(text, draft):
            return _calibrated(tool, measurements, draft)
    return None


def _calibrated(tool: str, measurements: list[Measurement], draft: Draft) -> Calibrated:
    from memsim.sources.benchmarks.correct import corrections_for, usable  # Other pasted text needs no fit.

    if len(measurements) > MOST_MEASUREMENTS:
        raise InputError(f"the text has {len(measurements):,} results, and the limit is {MOST_MEASUREMENTS}")
    trials = usable(measurements, draft.notes)
    before = draft.scenario.machine.calibration or ()
    after = corrections_for(trials, before)
    draft.scenario = draft.scenario.with_machine(calibration=after)
    draft.comparison += [
        Figure("", each.measured.label, each.measured.value, each.predict(before), each.measured.unit)
        for each in trials
    ]
    corrected = tuple(each.predict(after) for each in trials)
    worst = max(abs(now / each.measured.value - 1) for each, now in zip(trials, corrected, strict=True))
    draft.notes += [
        *describe(draft.scenario.machine),
        f"Calibrated, the predictions for the results used are off by {worst:.0%} at most.",
    ]
    return Calibrated(draft.finish(f"{tool} result"), corrected)


def describe(machine: Machine) -> list[str]:
    names = {"cpu": "The CPU"} | {gpu.id: f"The {gpu.name}" for gpu in machine.gpus}
    return [
        f"{names[each.device]}{'' if each.device == 'cpu' else f' under {each.backend}'} against a typical one: "
        f"replies ×{each.replies:.2f}, prompts ×{each.prompts:.2f}, launches ×{each.launches:.2f}."
        for each in machine.calibration or ()
        if each.device in names
    ]
