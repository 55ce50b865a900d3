"""The Examples menu's scenarios. They are data: `resources/memsim_data/examples.json`."""

from functools import cache
from typing import Any, NamedTuple

from memsim_data import read_json


class Example(NamedTuple):
    group: str
    title: str
    about: str  # What to look at, or to try.
    verdict: str
    scenario: dict[str, Any]
    tool: str | None = None  # What answers its question, for `AnswerActions.show`.


@cache
def examples() -> tuple[Example, ...]:
    return tuple(Example(**each) for each in read_json("examples.json"))
