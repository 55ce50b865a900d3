"""A fix's title and cost. They are made from what differs between two estimates, so they promise nothing else."""

from collections.abc import Iterator
from enum import StrEnum

from memsim.advice.compare import describe_gpus, describe_setting
from memsim.advice.context import OPTIONS as CONTEXT_OPTIONS
from memsim.advice.context import chosen_context
from memsim.advice.fixes.hardware import in_a_laptop
from memsim.advice.quality import is_smaller_cache, is_smaller_quant
from memsim.estimate import Estimate
from memsim.scenario import Ollama, Scenario
from memsim.units import KIB, format_tokens, plural

_CACHE_OPTIONS = ("kv_cache_type", "cache_type_k", "cache_type_v", "kv_cache_dtype")
_SLOT_OPTIONS = ("parallel", "num_parallel", "kv_unified")
_LAYER_OPTIONS = {"n_gpu_layers", "n_cpu_moe", "tensor_split", "num_gpu"}
_MOST_NAMED = 2


class Cost(StrEnum):
    """Cheapest first. A fix has the dearest of the costs of its parts, and its title names them all."""

    FREE = "free"
    CONTEXT = "context"
    QUALITY = "quality"
    HARDWARE = "hardware"


def describe(before: Estimate, after: Estimate) -> tuple[str, Cost]:
    parts = [*_hardware(before.scenario, after.scenario), *_compromises(before, after)]
    if after.scenario.engine.name != before.scenario.engine.name:
        parts.insert(0, (f"switch to {after.scenario.engine.name}", Cost.FREE))
    elif others := _other_settings(before.scenario, after.scenario, alone=not parts):
        parts.append((others, Cost.FREE))
    *first, last = _without_repeated_verbs([phrase for phrase, _ in parts] or ["fix the context at its present size"])
    title = f"{', '.join(first)} and {last}" if first else last
    return title[0].upper() + title[1:], max((cost for _, cost in parts), key=list(Cost).index, default=Cost.FREE)


def settings_to_change(before: Scenario, after: Scenario, said: str = "") -> str:
    """By the engine's own names: "num_ctx 8192, OLLAMA_KV_CACHE_TYPE=q8_0". Those named in `said` are left out."""
    options = (option for option in _changed_options(before, after) if _name(after, option) not in said.split())
    return ", ".join(_assignment(after, option) for option in options)


def _without_repeated_verbs(phrases: list[str]) -> list[str]:
    pairs = zip(["", *phrases], phrases, strict=False)
    return [phrase.removeprefix("set ") if previous.startswith("set ") else phrase for previous, phrase in pairs]


def _hardware(before: Scenario, after: Scenario) -> Iterator[tuple[str, Cost]]:
    old, new = before.machine, after.machine
    if new.gpus != old.gpus:
        if old.gpus and new.gpus[: len(old.gpus)] == old.gpus:
            yield f"add {len(new.gpus) - len(old.gpus)} more {new.gpus[-1].name}", Cost.HARDWARE
        else:
            size = "" if " GB" in new.gpus[0].name else f" ({new.gpus[0].memory_mib / KIB:.0f} GiB)"
            verb = "add a GPU:" if not old.gpus else "move to a desktop with" if in_a_laptop(old) else "move to"
            yield f"{verb} {describe_gpus(new)}{size}", Cost.HARDWARE
    if new.ram_gib != old.ram_gib:
        yield f"move to {new.ram_gib:g} GiB of {'unified memory' if new.unified else 'RAM'}", Cost.HARDWARE


def _compromises(before: Estimate, after: Estimate) -> Iterator[tuple[str, Cost]]:
    old, new = before.scenario, after.scenario
    same_engine, ollama = old.engine.name == new.engine.name, isinstance(new.engine, Ollama)
    if new.quant != old.quant:
        yield f"use {new.quant}", Cost.QUALITY if is_smaller_quant(old, new) else Cost.FREE
    tokens, had = after.placement.limits.request_tokens, before.placement.limits.request_tokens
    if tokens < had or (same_engine and chosen_context(new.engine) != chosen_context(old.engine)):
        verb = "shorten" if tokens < had else "lengthen" if tokens > had else "set"
        what = f"set num_ctx to {format_tokens(tokens)}" if ollama else f"{verb} the context to {format_tokens(tokens)}"
        yield what, Cost.CONTEXT if tokens < had else Cost.FREE
    changed = set(_changed_options(old, new))
    if same_engine and changed & set(_SLOT_OPTIONS):
        slots = after.placement.limits.slots
        what = f"set OLLAMA_NUM_PARALLEL to {slots}" if ollama else f"serve {plural(slots, 'request')} at once"
        yield what, Cost.CONTEXT if slots < before.placement.limits.slots else Cost.FREE
    if is_smaller_cache(before, after) or (same_engine and changed & set(_CACHE_OPTIONS)):
        kind = next(after.placement.settings[name] for name in _CACHE_OPTIONS if name in after.placement.settings)
        what = f"set OLLAMA_KV_CACHE_TYPE to {kind}" if ollama else f"store the KV cache as {kind}"
        yield what, Cost.QUALITY if is_smaller_cache(before, after) else Cost.FREE


def _other_settings(before: Scenario, after: Scenario, alone: bool) -> str | None:
    said = {*CONTEXT_OPTIONS.values(), *_CACHE_OPTIONS, *_SLOT_OPTIONS}
    names = [name for name in _changed_options(before, after) if name not in said]
    if not names:
        return None
    if set(names) <= _LAYER_OPTIONS and not any(getattr(after.engine, name) is not None for name in names):
        return f"let {'Ollama' if isinstance(after.engine, Ollama) else 'the engine'} place the layers"
    if len(names) <= (_MOST_NAMED if alone else 1):
        return "set " + " and ".join(
            _assignment(after, name).replace("=", " ").replace(" ", " to ", 1) for name in names
        )
    return "tune the settings" if alone else "adjust the settings"


def _changed_options(before: Scenario, after: Scenario) -> list[str]:
    old = before.engine if before.engine.name == after.engine.name else type(after.engine)()
    return [name for name, value in vars(after.engine).items() if value != getattr(old, name)]


def _name(scenario: Scenario, option: str) -> str:
    return str(type(scenario.engine).model_fields[option].description).split()[0].removesuffix(":")


def _assignment(scenario: Scenario, option: str) -> str:
    name, value = _name(scenario, option), getattr(scenario.engine, option)
    if option == "version":
        return f"release {value or 'the newest'}"
    if name.isupper():
        return f"{name}={int(value) if isinstance(value, bool) else describe_setting(value)}"
    return f"{name} {describe_setting(value)}"
