"""Text as sh, cmd and PowerShell cut it into commands and words. Nothing is run.

One reading serves all three: a backslash escapes only what sh would need it for, so Windows' paths stay whole.
"""

import re
from collections.abc import Iterator

from memsim.errors import InputError

_CONTINUATION = re.compile(r"(?:\\|\^|(?<!`)`)[ \t]*\n|\n[ \t]*(?=--?[a-zA-Z])")  # The last has lost its mark.
_PIECE = re.compile(
    r"""
      (?P<gap> [^\S\n]+ | (?<!\S)\#.* | ```\w* | (?<!\S)[\d&*]?>>?(?:&\d|[^\S\n]*[^\s;&]*) )
    | (?P<end> [\n;] | && | (?<!\S)[&|]+ )
    | ' (?P<single> (?:[^']|'')* ) '
    | " (?P<double> (?:\\"|[^"])* ) "
    | [\u201c\u2018] (?P<typographic> [^\u201c\u201d\u2018\u2019\n]* ) [\u201d\u2019]
    | \\ (?P<escaped> [ '"|;&()] )
    | (?P<unclosed> ['"] )
    | (?P<plain> \w+ | . )
    """,
    re.VERBOSE,
)
_ASSIGNMENT = re.compile(r"(?:\$env:|\$|Environment=)?([A-Za-z_]\w*)=(.*)", re.DOTALL | re.IGNORECASE)
_REFERENCE = re.compile(r"\$(?:env:)?(\w+)|\$\{(\w+)\}|%(\w+)%")
_LONGEST_WORD = 4096


def statements(text: str) -> Iterator[list[str]]:
    words: list[str] = []
    word: list[str] = []
    text = re.sub(r"(?m)^[ \t]*(?:#|::|(?i:rem) ).*\n", "", text + "\n")
    text = re.sub(r"(?m)^([ \t]*\$[\w:]+) = ", r"\1=", text)  # PowerShell allows spaces.
    text = re.sub(r"(?<!\S)[\u2013\u2014](?=[a-z])", "--", text)  # Editors turn two hyphens into a dash.
    for piece in _PIECE.finditer(_CONTINUATION.sub(" ", text) + "\n"):
        kind, content = piece.lastgroup, piece[piece.lastgroup or 0]
        if kind == "unclosed":
            raise InputError(f"the quote before {piece.string[piece.end() :][:30].strip()!r} is never closed")
        if kind == "single":
            word.append(content.replace("''", "'"))
        elif kind == "double":
            word.append(re.sub(r'\\([\\"])', r"\1", content))
        elif kind not in ("gap", "end"):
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
            variables[assignment[1]] = expanded(assignment[2], variables)


def expanded(word: str, variables: dict[str, str]) -> str:
    """A variable that the text does not set stays as it is written."""
    return _REFERENCE.sub(lambda name: variables.get(name[name.lastindex or 0], name[0]), word)[:_LONGEST_WORD]
