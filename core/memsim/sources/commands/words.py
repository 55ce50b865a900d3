"""Text as sh, cmd and PowerShell cut it into commands and words. Nothing is run.

One reading serves all three: a backslash escapes only what sh would need it for, so Windows' paths stay whole.
"""

import re
from collections.abc import Iterator

from memsim.errors import InputError
from memsim.sources.commands.flags import SECRET

_CONTINUATION = re.compile(r"(?:\\|\^|(?<!`)`)[ \t]*\n|\n[ \t]*(?=--?[a-zA-Z])")  # The last has lost its mark.
_PIECE = re.compile(
    r"""
      (?P<gap> [^\S\n]+ | (?<!\S)\#.* | ```\w* | (?<!\S)[\d&*]?>>?(?:&\d|[^\S\n]*[^\s;&]*) )
    | (?P<end> [\n;] | && | (?<!\S)[&|]+ )
    | (?P<apostrophe> (?<=[A-Za-z]) ' (?=(?:s|t|m|d|re|ve|ll)\s) )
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
_LONGEST_WORD, _MOST_REFERENCES = 4096, 8


def statements(text: str) -> Iterator[list[str]]:
    words: list[str] = []
    word: list[str] = []
    text = re.sub(r"(?m)^[ \t]*(?:#|::|(?i:rem) ).*\n", "", text + "\n")
    text = re.sub(r"(?m)^([ \t]*\$[\w:]+) = ", r"\1=", text)  # PowerShell allows spaces.
    text = re.sub(r"(?<!\S)[\u2013\u2014](?=[a-z])", "--", text)  # Editors turn two hyphens into a dash.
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
            variables[assignment[1]] = "..." if SECRET.search(assignment[1]) else assignment[2]


def expanded(word: str, variables: dict[str, str]) -> str:
    """A variable that the text does not set stays as it is written."""
    whole = _REFERENCE.sub(lambda name: variables.get(name[name.lastindex or 0], name[0]), word, _MOST_REFERENCES)
    return whole[:_LONGEST_WORD]
