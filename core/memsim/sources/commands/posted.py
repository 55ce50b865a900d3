"""A command without what a terminal, a forum or an editor has added to it."""

import re

_CHANGES = [
    (r"(?m)^(?:(?:>+|More\?)(?: |$))+", ""),  # Quoted lines, and the prompts before continued ones.
    (r"(?<!\S)`#[^`\n]*`", ""),  # The one way to comment inside a continued sh command.
    (r"(?<![^\s(])(`|\*\*)(?=[^`*\n]{0,99}(?:llama|vllm))([^\s`*][^`\n]{0,999}?)\1", r"\n\2\n"),  # Inline code; bold.
    (r"(?<=[Qq]\d|_K)\\(?=_)|(?<!\S)\\(?=-)", ""),  # Markdown's escapes, as in Q4\_K\_M.
    (r"(?<!\S)[\u2013\u2014](?=[a-z])", "--"),  # Editors turn two hyphens into a dash.
]


def as_typed(text: str) -> str:
    for pattern, replacement in _CHANGES:
        text = re.sub(pattern, replacement, text)
    return text
