"""Text as sh, cmd and PowerShell cut it into commands and words. Nothing is run.

One reading serves all three: a backslash escapes only what sh would need it for, so Windows' paths stay whole.
"""

import re
from collections.abc import Iterator

from memsim.errors import InputError
from memsim.sources.commands.flags import SECRET

# Markdown doubles the backslash, and people add comments that a shell would not take.
_CONTINUATION = re.compile(r"(?:(?<!\S)\\)?(?:\\|\^|(?<!`)`)(?:[ \t]+\#.*|[ \t]*)\n")
_PIECE = re.compile(
    r"""
      (?P<gap> [^\S\n]+ | (?<!\S)\#.* | ```\w* | (?<!\S)[\d&*]?>>?(?:&\d|[^\S\n]*[^\s;&]*) )
    | (?P<joint> \n\s{0,80}(?=--?[a-zA-Z]) | (?<!\S)[\\^`](?=\s) )  # A continuation without its mark, or its break.
    | (?P<end> [\n;] | && | (?<!\S)[&|]+ )
    | (?P<apostrophe> (?<=[A-Za-z]) ' (?=(?:s|t|m|d|re|ve|ll)\s) )
    | ' (?P<single> (?:[^']|'')* ) '
    | " (?P<double> (?:\\"|[^"])* ) "
    | [\u201c\u2018] (?P<typographic> [^\u201c\u201d\u2018\u2019\n]* ) [\u201d\u2019]
    | \\ (?P<escaped> [ '"|;&()] | (?<=[\w\])*]\\)\\ )
    | (?P<unclosed> ['"] )
    | (?P<plain> \w+ | . )
    """,
    re.VERBOSE,
)
_ASSIGNMENT = re.compile(r"(?:\$env:|\$|Environment=)?([A-Za-z_]\w*)=(.*)", re.DOTALL | re.IGNORECASE)
_REFERENCE = re.compile(r"\$(?:env:)?(\w+)|\$\{(\w+)(?::?[-=]([^}]*))?\}|%(\w+)%")
_LONGEST_WORD, _MOST_REFERENCES, _MOST_WORDS = 4096, 8, 64


def statements(text: str) -> Iterator[list[str]]:
    words: list[str] = []
    word: list[str] = []
    text = re.sub(r"(?m)^[ \t]*(?:#|::|(?i:rem) ).*\n", "", text + "\n")
    text = re.sub(r"(?m)^([ \t]*\$[\w:]+) = ", r"\1=", text)  # PowerShell allows spaces.
    for piece in _PIECE.finditer(_CONTINUATION.sub(" ", text) + "\n"):
        kind, content = piece.lastgroup, piece[piece.lastgroup or 0]
        if kind == "unclosed":
            # What follows may be a key, so the message names the flag before it.
            flag = next((each for each in reversed([*words, "".join(word)]) if each.startswith("-")), "")
            raise InputError(f"a quote{flag and ' after '}{flag.partition('=')[0][:40]} is never closed")
        if kind == "single":
            word.append(content.replace("''", "'"))
        elif kind == "double":
            word.append(re.sub(r'\\([\\"])', r"\1", content))
        elif kind not in ("gap", "joint", "end"):
            word.append(content)
        elif word:
            words.append("".join(word)[:_LONGEST_WORD])
            word = []
        if kind == "end" and words:
            yield words
            words = []


def note_assignments(words: list[str], variables: dict[str, str]) -> None:
    for word in words:
        if assignment := _ASSIGNMENT.fullmatch(word):
            variables[assignment[1]] = "..." if SECRET.search(assignment[1]) else assignment[2]


def expanded(word: str, variables: dict[str, str]) -> list[str]:
    """A variable that the text does not set has its default, or stays as it is written. One may hold several flags."""

    def value(found: re.Match[str]) -> str:
        return variables.get(found[1] or found[2] or found[4], found[0] if found[3] is None else found[3])

    whole = _REFERENCE.sub(value, word, _MOST_REFERENCES)[:_LONGEST_WORD]
    return whole.split(maxsplit=_MOST_WORDS) if whole.startswith("-") and _REFERENCE.fullmatch(word) else [whole]
