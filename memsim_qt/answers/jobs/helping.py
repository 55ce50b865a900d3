"""What would help."""

from collections.abc import Iterator
from typing import NamedTuple

from memsim.advice.context import longest_contexts, with_context
from memsim.advice.fixes import advise, next_search, why_no_fix
from memsim.estimate import estimate
from memsim_qt.answers.jobs.parcels import Parcel, pack, unpack


class Suggestion(NamedTuple):
    title: str
    effect: str
    price: str
    how: str
    scenario: Parcel


class Longest(NamedTuple):
    tokens: int  # Of each request.
    scenario: Parcel


class Help(NamedTuple):
    suggestions: tuple[Suggestion, ...]
    on_gpu: Longest | None
    loads: Longest | None
    otherwise: str  # What to say if there is no suggestion.
    next_search: str | None  # The name of a tool.


def what_would_help(parcel: Parcel) -> Iterator[Help | None]:
    scenario = unpack(parcel)
    now, longest = estimate(scenario), longest_contexts(scenario)
    on_gpu, loads = (Longest(tokens, pack(with_context(scenario, tokens))) if tokens else None for tokens in longest)
    yield None
    fixes = [Suggestion(fix.title, fix.effect, str(fix.cost), fix.how, pack(fix.scenario)) for fix in advise(scenario)]
    yield Help(tuple(fixes), on_gpu, loads, why_no_fix(now), next_search(now, longest, bool(fixes)))
