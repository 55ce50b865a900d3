"""Bad input, and the one message that it gets."""

from collections.abc import Iterable


class InputError(ValueError):
    """Something the user gave can't be used. The message is for them, and names the cause."""


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a misspelt name, with the names that come nearest."""
    import difflib  # Only mistakes pay for this import.

    typed = name.lower()[:100]

    def likeness(candidate: str) -> float:
        whole = candidate.lower()
        spellings = {whole, whole.rpartition("/")[2]}
        return max(difflib.SequenceMatcher(None, typed, each).ratio() + (typed in each) / 2 for each in spellings)

    nearest = sorted(dict.fromkeys(known), key=likeness, reverse=True)[:3]
    return InputError(f"unknown {kind} {name[:100]!r}; nearest: {', '.join(nearest)}")
