"""The working behind a figure. It is built only when asked for, beside the code that computes the figure."""

from typing import Literal, NamedTuple

Part = Literal["weights", "context", "compute", "overhead"]  # Of a device's memory; `weights` includes the experts.


class Term(NamedTuple):
    """One line of a sum."""

    name: str  # "KV cache"
    arithmetic: str  # With this scenario's numbers: "32 layers × 8,192 tokens × 4 KiB".
    value: float  # Bytes in the working of memory, seconds in that of speed.
    meaning: str  # One plain line on what it is.


class Working(NamedTuple):
    terms: tuple[Term, ...]
    unit: Literal["bytes", "seconds"]
    conclusion: str = ""  # How the figure follows from the sum, if it is not the sum itself: "1 ÷ 44 ms = 23 tok/s".

    @property
    def total(self) -> float:
        return sum(term.value for term in self.terms)
