"""`estimate` and the searches, called from Python."""

from collections.abc import Callable
from itertools import islice
from statistics import median

from memsim.advice.context import longest_contexts
from memsim.advice.export import markdown_summary
from memsim.advice.fixes import advise
from memsim.advice.shortlist import shortlist
from memsim.advice.sizing import alternatives, size
from memsim.advice.tune import tune
from memsim.estimate import estimate
from memsim.scenario import Scenario
from tools.benchmark.cases import TARGETS, unseen
from tools.benchmark.timing import Clock, Result

ESTIMATES = 100
SEARCHES = 3


def measure(case: str, clock: Clock) -> list[Result]:
    scenarios = unseen(case)

    def timed(work: Callable[[Scenario], object], runs: int = SEARCHES) -> float:
        return median(clock.time(work, scenario) for scenario in islice(scenarios, runs))

    first, *estimates = [clock.time(estimate, scenario) for scenario in islice(scenarios, 1 + ESTIMATES)]
    return [
        Result("`estimate`, median", median(estimates), 1),
        Result("`estimate`, worst", max(estimates), 10),
        Result("`estimate`, the first of a process", first),
        Result("Fixes", timed(advise), 100),
        Result("Longest contexts", timed(longest_contexts)),
        Result("Best settings", timed(tune), 300),
        *_shortlist(next(scenarios), clock),
        Result("Deployment", timed(lambda each: size(each, TARGETS)), 500),
        Result("Deployment's alternatives", timed(lambda each: list(alternatives(each, TARGETS)), 1)),
        Result("Markdown summary", timed(lambda each: markdown_summary(estimate(each)))),
    ]


def _shortlist(scenario: Scenario, clock: Clock) -> list[Result]:
    """Once, since only the first search has to read the catalogue's models."""
    rows = shortlist(scenario, TARGETS.min_tok_s / 2)
    first = clock.time(next, rows, None)
    return [
        Result("Shortlist, first row", first, 200),
        Result("Shortlist, whole", first + clock.time(list, rows), 1500),
    ]
