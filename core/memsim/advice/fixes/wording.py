"""A fix in words. They are made from what differs between two estimates, so they can't promise anything else."""

from collections.abc import Iterator
from enum import StrEnum

from memsim.advice.compare import describe_gpus, describe_setting, format_rate, format_wait
from memsim.advice.context import OPTIONS as CONTEXT_OPTIONS
from memsim.advice.context import chosen_context
from memsim.advice.outcome import queues, throughput
from memsim.advice.quality import bits, quality_loss
from memsim.estimate import Estimate
from memsim.scenario import Ollama, Scenario
from memsim.units import format_bytes, format_figure, format_tokens, plural

_CACHE_OPTIONS = ("kv_cache_type", "cache_type_k", "cache_type_v", "kv_cache_dtype")
_SLOT_OPTIONS = ("parallel", "num_parallel", "kv_unified")
_LAYER_OPTIONS = {"n_gpu_layers", "n_cpu_moe", "tensor_split", "num_gpu"}
_MOST_NAMED = 2
_NOTICEABLE = 1.1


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
    *first, last = [phrase for phrase, _ in parts] or ["set the context"]
    title = f"{', '.join(first)} and {last}" if first else last
    return title[0].upper() + title[1:], max((cost for _, cost in parts), key=list(Cost).index, default=Cost.FREE)


def effect(before: Estimate, after: Estimate) -> str:
    old, new, verdict = before.speed, after.speed, after.placement.verdict
    assert new is not None
    parts = [str(verdict)] * (verdict is not before.placement.verdict)
    if old is None or after.placement.limits.request_tokens > before.placement.limits.request_tokens:
        parts += ["requests are no longer cut"] * (old is not None) + [format_rate(new.decode_tok_s)]
    else:
        parts += _gains(before, after) or [format_rate(new.decode_tok_s)]
    if bits(after.scenario.quant) < bits(before.scenario.quant) or _is_smaller_quant(before.scenario, after.scenario):
        parts.append(quality_loss(after.scenario.quant))
    elif _is_smaller_cache(before, after):
        parts.append(f"{'a slight' if after.placement.kernels.key_bytes >= 1 else 'a noticeable'} loss of quality")
    return ", ".join(parts)


def settings_to_change(before: Scenario, after: Scenario) -> str:
    """By the engine's own names: "num_ctx 8192, OLLAMA_KV_CACHE_TYPE=q8_0"."""
    return ", ".join(_assignment(after, name) for name in _changed_options(before, after))


def explain_split(answer: Estimate) -> str | None:
    """The bytes behind the CPU/GPU split that `ollama ps` shows, if it shows one."""
    placement, layout = answer.placement, answer.placement.layout
    if "/" not in (placement.processor or ""):
        return None
    devices = layout.devices().values()
    weights, cache, compute = (
        sum(getattr(each, part) for each in devices) for part in ("weights", "context", "compute")
    )
    held = sum(gpu.used - gpu.overhead for gpu in layout.gpus)
    slots = f" × OLLAMA_NUM_PARALLEL {placement.limits.slots}" if placement.limits.slots > 1 else ""
    return (
        f"ollama ps shows {placement.processor}. The model needs {format_bytes(weights + cache + compute)}: "
        f"{format_bytes(weights)} of weights, {format_bytes(cache)} of cache for num_ctx "
        f"{format_tokens(placement.limits.request_tokens)}{slots} and {format_bytes(compute)} to compute in. "
        f"Ollama puts {format_bytes(held)} in the {format_bytes(sum(gpu.capacity for gpu in layout.gpus))} of VRAM, "
        f"and the other {format_bytes(weights + cache + compute - held)} stays with the CPU."
    )


def _gains(before: Estimate, after: Estimate) -> list[str]:
    old, new = before.speed, after.speed
    assert old is not None and new is not None
    gains = ["no queue"] * (queues(before) and not queues(after))
    if queues(before) and throughput(after) > throughput(before) * 1.02:
        gains.append(f"{format_figure(old.total_tok_s)} → {format_rate(new.total_tok_s)} in all")
    if format_figure(old.decode_tok_s) != format_figure(new.decode_tok_s):
        each = " each" * (before.scenario.workload.concurrency > 1)
        gains.append(f"{format_figure(old.decode_tok_s)} → {format_rate(new.decode_tok_s)}{each}")
    if new.decode_tok_s < old.decode_tok_s * _NOTICEABLE and new.ttft_ms * _NOTICEABLE < old.ttft_ms and len(gains) < 2:
        gains.append(f"first token {format_wait(old.ttft_ms)} → {format_wait(new.ttft_ms)}")
    return gains


def _hardware(before: Scenario, after: Scenario) -> Iterator[tuple[str, Cost]]:
    old, new = before.machine, after.machine
    if new.gpus != old.gpus:
        if old.gpus and new.gpus[: len(old.gpus)] == old.gpus:
            yield f"add {len(new.gpus) - len(old.gpus)} more {new.gpus[-1].name}", Cost.HARDWARE
        else:
            yield f"move to {describe_gpus(new)} ({new.gpus[0].memory_mib / 1024:.0f} GiB)", Cost.HARDWARE
    if new.ram_gib != old.ram_gib:
        yield f"move to {new.ram_gib:g} GiB of {'unified memory' if new.unified else 'RAM'}", Cost.HARDWARE


def _compromises(before: Estimate, after: Estimate) -> Iterator[tuple[str, Cost]]:
    old, new = before.scenario, after.scenario
    same_engine, ollama = old.engine.name == new.engine.name, isinstance(new.engine, Ollama)
    if new.quant != old.quant:
        yield f"use {new.quant}", Cost.QUALITY if _is_smaller_quant(old, new) else Cost.FREE
    tokens, had = after.placement.limits.request_tokens, before.placement.limits.request_tokens
    if tokens < had or (same_engine and chosen_context(new.engine) != chosen_context(old.engine)):
        verb = "shorten" if tokens <= had else "lengthen"
        what = f"set num_ctx to {format_tokens(tokens)}" if ollama else f"{verb} the context to {format_tokens(tokens)}"
        yield what, Cost.CONTEXT if tokens < had else Cost.FREE
    changed = set(_changed_options(old, new))
    if same_engine and changed & set(_SLOT_OPTIONS):
        slots = after.placement.limits.slots
        what = f"set OLLAMA_NUM_PARALLEL to {slots}" if ollama else f"serve {plural(slots, 'request')} at once"
        yield what, Cost.CONTEXT if slots < before.placement.limits.slots else Cost.FREE
    if _is_smaller_cache(before, after) or (same_engine and changed & set(_CACHE_OPTIONS)):
        kind = next(after.placement.settings[name] for name in _CACHE_OPTIONS if name in after.placement.settings)
        what = f"set OLLAMA_KV_CACHE_TYPE to {kind}" if ollama else f"store the KV cache as {kind}"
        yield what, Cost.QUALITY if _is_smaller_cache(before, after) else Cost.FREE


def _other_settings(before: Scenario, after: Scenario, alone: bool) -> str | None:
    said = {*CONTEXT_OPTIONS.values(), *_CACHE_OPTIONS, *_SLOT_OPTIONS}
    names = [name for name in _changed_options(before, after) if name not in said]
    if not names:
        return None
    if set(names) <= _LAYER_OPTIONS and not any(getattr(after.engine, name) is not None for name in names):
        return f"let {'Ollama' if isinstance(after.engine, Ollama) else 'the engine'} place the layers"
    if len(names) <= (_MOST_NAMED if alone else 1):
        return "set " + " and ".join(_assignment(after, name) for name in names)
    return "tune the settings" if alone else "adjust the settings"


def _changed_options(before: Scenario, after: Scenario) -> list[str]:
    old = before.engine if before.engine.name == after.engine.name else type(after.engine)()
    return [name for name, value in vars(after.engine).items() if value != getattr(old, name)]


def _assignment(scenario: Scenario, option: str) -> str:
    value = getattr(scenario.engine, option)
    if option == "version":
        return f"release {value or 'newest'}"
    name = str(type(scenario.engine).model_fields[option].description).split()[0].removesuffix(":")
    if name.isupper():
        return f"{name}={int(value) if isinstance(value, bool) else describe_setting(value)}"
    return f"{name} {describe_setting(value)}"


def _is_smaller_quant(before: Scenario, after: Scenario) -> bool:
    """A change of format between equal widths, such as AWQ to Q4_K_M, is no loss."""
    if bits(after.quant) != bits(before.quant):
        return bits(after.quant) < bits(before.quant)
    return after.quant != before.quant and bits(after.quant) < 16 and after.weights.bytes < 0.97 * before.weights.bytes


def _is_smaller_cache(before: Estimate, after: Estimate) -> bool:
    old, new = before.placement.kernels, after.placement.kernels
    return new.key_bytes < min(old.key_bytes, 2) or new.value_bytes < min(old.value_bytes, 2)
