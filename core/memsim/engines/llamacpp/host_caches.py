"""What the server saves in RAM as it runs, and its load log leaves out (tools/server/server-context.cpp)."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from memsim.engines.llamacpp.context import attended_cells, cell_bytes, state_bytes, window_of
from memsim.engines.llamacpp.load import Load
from memsim.scenario import Workload
from memsim.units import MIB, format_bytes, plural
from memsim.working import Term

_CHECKPOINTS_A_PROMPT = 2  # Both near its end,
_CHECKPOINT_SPACING = 8192  # and one more every so many tokens.


class HostCaches(NamedTuple):
    working: int  # Once each client has sent one request.
    ceiling: int  # After many different prompts, or long chats.
    terms: Callable[[], Iterable[Term]] = tuple  # Of `working`.


NO_HOST_CACHES = HostCaches(working=0, ceiling=0)


def host_caches(load: Load, workload: Workload, cache_ram_mib: int, ctx_checkpoints: int) -> HostCaches:
    """Checkpoints copy what can't be rolled back: a sliding window, a recurrent state. Idle prompts are saved whole."""
    model, context = load.model, load.context
    tokens = min(workload.cached_tokens + workload.prompt_tokens + workload.output_tokens, context.stream_cells)
    checkpoint = fullest_checkpoint = prompt = 0.0
    for layer, count in load.distinct_layers():
        checkpoint += count * state_bytes(layer)
        fullest_checkpoint += count * state_bytes(layer)
        if (attention := layer.attention) and not attention.borrows_cache:
            cell = count * cell_bytes(model, attention, context)
            if (window := window_of(model, attention)) and not context.swa_full:
                checkpoint += cell * min(tokens, window)
                fullest_checkpoint += cell * min(attended_cells(model, attention, context), window)
            else:
                prompt += cell * tokens / attention.compression

    busy_slots = min(workload.concurrency, context.slots)
    checkpoints = min(ctx_checkpoints, _CHECKPOINTS_A_PROMPT + tokens // _CHECKPOINT_SPACING)
    saved_prompt = prompt + (1 + checkpoints) * checkpoint
    in_slots = round(busy_slots * checkpoints * checkpoint)
    idle_prompts = min(cache_ram_mib * MIB, round(workload.concurrency * saved_prompt))

    def terms() -> Iterator[Term]:
        arithmetic = f"{plural(busy_slots, 'slot')} × {plural(checkpoints, 'checkpoint')} × {format_bytes(checkpoint)}"
        yield Term(
            "Checkpoints", arithmetic, in_slots, "Copies of sliding windows and recurrent states, to resume from."
        )
        arithmetic = f"{plural(workload.concurrency, 'prompt')} × {format_bytes(saved_prompt)}"
        if idle_prompts == cache_ram_mib * MIB:
            arithmetic = f"the limit of {cache_ram_mib:,} MiB"
        yield Term("Prompt cache", arithmetic, idle_prompts, "The caches of idle prompts. It grows up to --cache-ram.")

    ceiling = round(context.slots * ctx_checkpoints * fullest_checkpoint) + cache_ram_mib * MIB
    return HostCaches(in_slots + idle_prompts, ceiling, terms)
