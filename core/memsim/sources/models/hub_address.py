"""The ways in which people name a model on Hugging Face."""

import os
import re
from typing import NamedTuple
from urllib.parse import parse_qs, unquote

from memsim.errors import InputError

_SITE = r"(https?://)?(www\.)?(huggingface\.co|hf\.co)/|hf://"
_ADDRESS = re.compile(
    r"(?P<repository>\w[\w.-]*/[\w.-]+)"
    r"(:(?P<quant>[\w.-]+)|/(?P<view>blob|resolve|raw|tree)/(?P<revision>[^/]+)(/(?P<path>.*))?|/)?",
    re.ASCII,
)


class Address(NamedTuple):
    repository: str
    revision: str = "main"
    path: str = ""  # A file, or a folder.
    quant: str | None = None


def parse_address(text: str) -> Address | None:
    """`org/name`, `org/name:QUANT`, or the URL of a repository, a folder or a file. None if it is none of these."""
    endpoint = os.environ.get("HF_ENDPOINT", "").rstrip("/")
    site = re.match(f"{_SITE}|{re.escape(endpoint)}/" if endpoint else _SITE, text, re.IGNORECASE)
    rest = re.split(r"[?#]", text[site.end() :])[0] if site else text
    found = _ADDRESS.fullmatch(rest)
    if found and not (site and rest.startswith(("datasets/", "spaces/"))):
        revision, path = unquote(found["revision"] or "main"), unquote(found["path"] or "").strip("/")
        shown = parse_qs(text.partition("?")[2]).get("show_file_info", [""])[0]  # After a click on a quant's button.
        return Address(found["repository"], revision, shown or path, found["quant"])
    if site or "://" in text:
        raise InputError(f"{text[:200]!r} is not the address of a model on Hugging Face, or at HF_ENDPOINT")
    return None
