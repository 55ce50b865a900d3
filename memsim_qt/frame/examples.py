"""The Examples menu's scenarios. They are data: `resources/memsim_data/examples.json`."""

import sys
from functools import cache
from typing import Any, NamedTuple

from memsim.scenario import Scenario
from memsim_data import read_json


class Example(NamedTuple):
    group: str
    title: str
    about: str  # What to look at, or to try.
    verdict: str
    settings: dict[str, Any]
    tool: str | None = None  # What answers its question, for `AnswerActions.show`.

    @property
    def scenario(self) -> Scenario:
        """On Windows a PC runs Windows, so that its command is for the user's own shell."""
        scenario = Scenario.parse(self.settings)
        is_windows_pc = sys.platform == "win32" and scenario.machine.system == "linux"
        return scenario.with_machine(os="windows") if is_windows_pc else scenario


@cache
def examples() -> tuple[Example, ...]:
    return tuple(Example(settings=each.pop("scenario"), **each) for each in read_json("examples.json"))
