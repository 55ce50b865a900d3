"""The fastest settings for the same model, quant, cache type, context per request and concurrency."""

from collections.abc import Iterator

from memsim.advice.context import unpinned, with_context_pinned
from memsim.advice.outcome import queues, throughput
from memsim.advice.tune import llama_server, ollama, vllm
from memsim.advice.tune.options import TUNED, is_safe, with_defaults
from memsim.engines import place
from memsim.estimate import Estimate, estimate
from memsim.scenario import Scenario

_SEARCHES = {"llama-server": llama_server.search, "ollama": ollama.search, "vllm": vllm.search}
_AS_GOOD = 0.99  # Of the fastest: within this, the simpler or steadier settings win.


def tune(scenario: Scenario, *, quick: bool = False) -> Estimate:
    """The engine's defaults if nothing loads. A quick search tries fewer batch sizes."""
    now = estimate(scenario)
    # Settings that won't load say nothing about the context that the engine would choose.
    pinned = with_context_pinned(scenario, now.placement if now.speed else place(with_defaults(scenario)))
    defaults = estimate(with_defaults(pinned))
    known = [now] * is_safe(now.scenario, now.placement) + [defaults]
    best = _choose(known, _SEARCHES[scenario.engine.name](defaults, quick))
    return unpinned(scenario, _with_own_choices(best, scenario))


def _choose(known: list[Estimate], found: Iterator[Estimate]) -> Estimate:
    trials = [*known, *found]
    floor = max(_AS_GOOD * max(map(throughput, trials)), *map(throughput, known))
    finalists = [each for each in trials if throughput(each) >= floor]
    # Tokens that stream more slowly are felt, even if the whole reply ends as soon.
    streaming = max((_decode(each) for each in known if not queues(each)), default=0)
    return next((each for each in finalists if _decode(each) >= streaming), max(finalists, key=throughput))


def _with_own_choices(best: Estimate, asked: Scenario) -> Estimate:
    """Puts back each of the user's settings that costs nothing."""
    chosen = asked.engine.model_dump(exclude_defaults=True)
    for name in TUNED[asked.engine.name]:
        if best.speed and name in chosen and chosen[name] != getattr(best.scenario.engine, name):
            trial = best.scenario.with_engine(**{name: chosen[name]})
            if trial.gguf or vllm.starts_up(trial):
                answer = estimate(trial)
                if is_safe(trial, answer.placement) and throughput(answer) >= throughput(best):
                    best = answer
    return best


def _decode(answer: Estimate) -> float:
    return answer.speed.decode_tok_s if answer.speed else 0
