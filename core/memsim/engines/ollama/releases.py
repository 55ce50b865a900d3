"""What differs between releases of Ollama."""

import re
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Release:
    name: str
    since: tuple[int, ...]
    starts_llama_server: bool  # Else Ollama packs the layers itself, for runners of its own.
    llama_cpp: str  # The nearest of our releases to the llama.cpp inside.
    vulkan_by_default: bool  # envconfig/config.go


_NEWEST_FIRST = (
    Release("0.30", since=(0, 30), starts_llama_server=True, llama_cpp="1.0", vulkan_by_default=True),
    Release("0.24", since=(), starts_llama_server=False, llama_cpp="b9222", vulkan_by_default=False),
)
RELEASES = tuple(release.name for release in _NEWEST_FIRST)


def find_release(version: str | None) -> Release:
    """The release whose rules a version follows."""
    if version is None:
        return _NEWEST_FIRST[0]
    numbers = tuple(map(int, re.findall(r"\d+", version)))
    return next(release for release in _NEWEST_FIRST if numbers >= release.since)
