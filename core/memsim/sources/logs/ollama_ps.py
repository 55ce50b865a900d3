"""The table that `ollama ps` prints (cmd/cmd.go). It shows few settings, so the others are tried in turn."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memsim.engines.ollama import RELEASES, launch_ollama
from memsim.errors import InputError
from memsim.scenario import Ollama, Scenario
from memsim.scenario.options import OLLAMA_CACHE_TYPES
from memsim.sources.logs.lines import NUMBER
from memsim.sources.naming import choose_model
from memsim.sources.reading import Draft, Figure
from memsim.units import format_bytes

SIGN = re.compile(r"NAME\s+ID\s+SIZE\s+PROCESSOR|B\s{1,20}(?:100% [CG]PU|\d+%/\d+% CPU/GPU)")
_ROW = re.compile(
    rf"(\S+)\s+[0-9a-f]{{12}}\s+({NUMBER}) ([KMGT])B\s+(\d{{1,3}})%(?:/\d+% CPU/GPU| ([CG])PU)"
    r"(?:\s+(\d{1,8})\b(?! (?:second|minute|hour|day|week|month|year)))?"
)


class Row(NamedTuple):
    name: str
    size: float
    on_cpu: int  # Percent.
    num_ctx: int | None


def read_table(draft: Draft, text: str) -> None:
    lines = [line[:300] for line in text.split("\n") if "PU" in line][:100]
    rows = [_row(*found.groups()) for line in lines if (found := _ROW.search(line))]
    if not rows:
        raise InputError("ollama ps lists no model; run one, then paste the table again")
    # A model that is partly on the CPU is the one that people ask about.
    row = max(rows, key=lambda each: (0 < each.on_cpu < 100, each.size))
    choose_model(draft, [row.name], usual_quant=True)
    if row.num_ctx:
        draft.scenario = draft.scenario.with_engine(num_ctx=row.num_ctx)
    others = [each for each in rows if each.name != row.name]
    draft.notes += [f"Of the {len(rows)} models in the table, this is {row.name}."] * bool(others)
    draft.comparison += _figures(draft.scenario, row)
    if not all(figure.agrees for figure in draft.comparison):
        draft.causes += _causes(draft, row, others)


def _row(name: str, size: str, unit: str, share: str, only: str | None, context: str | None) -> Row:
    cut_off = 0.5 * (float(size) >= 10)  # From 10 on, the decimals are dropped (format/bytes.go).
    in_bytes = (float(size) + cut_off) * 1000 ** ("KMGT".index(unit) + 1)
    return Row(name, in_bytes, 0 if only == "G" else int(share), int(context) if context else None)


def _figures(scenario: Scenario, row: Row) -> list[Figure]:
    assert isinstance(scenario.engine, Ollama)
    launch = launch_ollama(scenario, scenario.engine)
    on_cpu = round(100 * (1 - launch.size_vram / launch.size))
    return [Figure("", "Size", row.size, launch.size), Figure("", "On the CPU", row.on_cpu, on_cpu, "percent")]


def _causes(draft: Draft, row: Row, others: list[Row]) -> Iterator[str]:
    scenario, (size, on_cpu) = draft.scenario, draft.comparison
    if not draft.names_model:
        yield f"{row.name} may be another model than {scenario.model.name}. Import it from Ollama, and paste again."
        return
    if not scenario.machine.gpus and row.on_cpu < 100:
        yield "This scenario's machine has no GPU. Choose or detect yours, and paste the table again."
        return
    if row.on_cpu == 100 and not on_cpu.agrees:
        yield "Ollama does not use the GPU: it did not find it, or num_gpu is 0. Its log tells which."
        return
    if held := sum(each.size * (1 - each.on_cpu / 100) for each in others) * (row.on_cpu > on_cpu.estimated):
        yield f"The other models in the table hold {format_bytes(held)} of VRAM. `ollama stop` frees it."
    for setting, change in _unseen_settings(row):
        if all(figure.agrees for figure in _figures(scenario.with_engine(**change), row)):
            yield f"The table does not show every setting, and with {setting} MemSim gets the same figures."
            return
    if not size.agrees:
        yield "Another quant or a setting that the table does not show changes the size. Ollama's log tells them all."
    short = size.estimated * (1 - on_cpu.estimated / 100) - row.size * (1 - row.on_cpu / 100)
    if not on_cpu.agrees and not held and row.on_cpu > on_cpu.estimated and short > 0:
        yield f"Ollama took {format_bytes(short)} less VRAM than MemSim expects: another program may hold it."
    elif not on_cpu.agrees and size.agrees and short < 0:
        yield f"Ollama took {format_bytes(-short)} more VRAM than MemSim expects: check the GPU, or detect it."


def _unseen_settings(row: Row) -> Iterator[tuple[str, dict[str, object]]]:
    for tokens in () if row.num_ctx else (2**power for power in range(11, 19)):
        yield f"num_ctx {tokens}", {"num_ctx": tokens}
    for release in RELEASES:
        yield f"release {release}", {"version": release}
    for count in (1, 2, 3, 4, 8):
        yield f"OLLAMA_NUM_PARALLEL={count}", {"num_parallel": count}
    for kind in OLLAMA_CACHE_TYPES:
        yield f"OLLAMA_KV_CACHE_TYPE={kind}", {"kv_cache_type": kind, "flash_attention": True}
