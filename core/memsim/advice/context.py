"""The context of one request, which each engine sets in its own way."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import NamedTuple

from memsim.advice.outcome import on_gpu
from memsim.engines import place
from memsim.engines.llamacpp.choices import AUTOMATIC_SLOTS
from memsim.engines.placement import Placement
from memsim.estimate import Estimate, estimate
from memsim.scenario import Engine, LlamaServer, Scenario
from memsim.scenario.settings import MOST_TOKENS
from memsim.units import KIB, round_up

OPTIONS = {"ollama": "num_ctx", "llama-server": "ctx_size", "vllm": "max_model_len"}
SHORTEST_CHAT = 4 * KIB


class LongestContexts(NamedTuple):
    """Tokens for each request, or None if not even 1K will do."""

    on_gpu: int | None
    loads: int | None


def longest_contexts(scenario: Scenario) -> LongestContexts:
    """To the nearest 1K, with every other setting held."""
    limit = scenario.model.context_length
    sizes = [*range(KIB, limit, KIB), limit]
    loads = longest(scenario, sizes, lambda placement: placement.loads)
    return LongestContexts(longest(scenario, [size for size in sizes if size <= (loads or 0)], on_gpu), loads)


def longest(scenario: Scenario, sizes: Sequence[int], will_do: Callable[[Placement], bool]) -> int | None:
    """The last of these rising sizes whose placement will do."""

    def fails(size: int) -> bool:
        return not will_do(place(with_context(scenario, size)))

    if sizes and not fails(sizes[-1]):
        return sizes[-1]
    if len(sizes) < 2 or fails(sizes[0]):
        return None
    return sizes[bisect_left(sizes, True, 1, len(sizes) - 1, key=fails) - 1]


def round_sizes(first: int, last: int) -> list[int]:
    """Both ends, and 4K, 6K, 8K, 12K... between them."""
    sizes = (halves << octave for octave in range(10, last.bit_length()) for halves in (2, 3))
    return sorted({first, last, *(size for size in sizes if first < size < last)})


def with_context(scenario: Scenario, tokens: int) -> Scenario:
    engine = scenario.engine
    return scenario.with_engine(**{OPTIONS[engine.name]: min(tokens * context_shares(engine), MOST_TOKENS)})


def chosen_context(engine: Engine) -> int | None:
    """What each request gets, if that is not left to the engine."""
    tokens: int | None = getattr(engine, OPTIONS[engine.name])
    return max(1, tokens // context_shares(engine)) if tokens else None


def with_context_pinned(scenario: Scenario, placement: Placement) -> Scenario:
    """An automatic context follows the free memory, so any other change would move it too."""
    option = OPTIONS[scenario.engine.name]
    if getattr(scenario.engine, option) or not scenario.gguf:
        return scenario
    return scenario.with_engine(**{option: min(int(str(placement.settings[option])), MOST_TOKENS)})


def unpinned(asked: Scenario, answer: Estimate) -> Estimate:
    """Leaves the context to the engine again, as it was asked, where that makes no difference."""
    engine = answer.scenario.engine
    if engine.name != asked.engine.name or chosen_context(asked.engine) or not chosen_context(engine):
        return answer
    option = OPTIONS[engine.name]
    automatic = estimate(answer.scenario.with_engine(**{option: getattr(asked.engine, option)}))
    same = automatic.placement.limits == answer.placement.limits and automatic.speed == answer.speed
    return automatic if same and automatic.placement.layout == answer.placement.layout else answer


def with_slots(scenario: Scenario, slots: int) -> Scenario:
    """Ollama or llama-server serving this many requests at once, each with the context that one has now."""
    if not isinstance(scenario.engine, LlamaServer):
        return scenario.with_engine(num_parallel=slots)
    tokens = chosen_context(scenario.engine)
    changed = scenario.with_engine(parallel=slots, kv_unified=None)
    return with_context(changed, tokens) if tokens else changed


def request_tokens(scenario: Scenario) -> int:
    workload = scenario.workload
    return workload.cached_tokens + workload.prompt_tokens + workload.output_tokens


def is_cut(answer: Estimate) -> bool:
    return request_tokens(answer.scenario) > answer.placement.limits.request_tokens


def needed_context(scenario: Scenario) -> int:
    """The shortest round context that holds the workload's requests and an ordinary chat."""
    return max(round_up(request_tokens(scenario), KIB), SHORTEST_CHAT)


def filled(scenario: Scenario, tokens: int) -> Scenario:
    """The workload late in a long chat: each reply ends as the context runs out."""
    workload = scenario.workload
    return scenario.with_workload(cached_tokens=max(0, tokens - workload.prompt_tokens - workload.output_tokens))


def context_shares(engine: Engine) -> int:
    """Into how many equal parts the engine divides its context option."""
    if not isinstance(engine, LlamaServer):
        return 1
    unified = engine.parallel is None if engine.kv_unified is None else engine.kv_unified
    return 1 if unified else engine.parallel or AUTOMATIC_SLOTS
