"""What a file or a piece of text is. Nothing here uses the network, or changes anything."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from memsim.errors import InputError
from memsim.models.catalogue import knows
from memsim.models.config import read_config
from memsim.scenario import Scenario
from memsim.sources.files import parse_object, read_text
from memsim.sources.models.hub_address import parse_address
from memsim.sources.models.imported import Imported, display_name
from memsim.sources.models.kept import find_kept
from memsim.sources.models.local import read_path
from memsim.sources.models.ollama import Installed, find_installed
from memsim.sources.pasted import read_pasted
from memsim.sources.reading import Reading
from memsim.sources.scenario_file import read_scenario
from memsim.units import format_params

WHAT_IS_OPENED = "scenarios, GGUF files, config.json, and text with a command, a log or a benchmark"
_MODEL_FILE = re.compile(
    r"(\.gguf(\.(part|crdownload|incomplete))?|\.safetensors(\.index\.json)?|hf_quant_config\.json|^config\.json)$",
    re.IGNORECASE,
)
_CONFIG_KEYS = {"model_type", "architectures", "text_config", "hidden_size"}


class Listed(NamedTuple):
    """A model in the catalogue."""

    name: str


class Remote(NamedTuple):
    """A Hugging Face id or URL."""

    address: str


Found = Scenario | Imported | Installed | Reading | Listed | Remote | Path


def recognise_file(path: Path, base: Scenario) -> Scenario | Imported | Reading:
    # A folder; or nothing that can be read to its end, which that reader refuses.
    if not os.path.isfile(path):  # noqa: PTH113
        return read_path(path)
    if path.suffix.lower() == ".memsim":
        return read_scenario(path)
    if _MODEL_FILE.search(path.name) or _starts_as_gguf(path):
        return read_path(path)
    try:
        text = read_text(path)
    except InputError as error:
        raise InputError(f"{error}; MemSim opens {WHAT_IS_OPENED}") from None
    keys = _json_object(text).keys()
    if keys & _CONFIG_KEYS:
        return read_path(path)
    if keys & {"quant", "machine", "engine", "workload"} or (keys and keys <= {"format", "model"}):
        return read_scenario(path)
    try:
        return read_pasted(text, base)
    except InputError as error:
        if "\0" in text:
            raise InputError(f"{path.name} is not text; MemSim opens {WHAT_IS_OPENED}") from None
        if path.suffix.lower() == ".json" and not text.lstrip().startswith("["):
            parse_object(text, str(path))  # That it is cut short, or no JSON at all, is the better message.
        raise InputError(f"{path.name}: {error}") from None


def recognise_text(text: str, base: Scenario) -> Found:
    text = text.removeprefix("\ufeff")
    if len(lines := text.strip().splitlines()) == 1 and len(lines[0]) < 4096 and (named := _named(lines[0])):
        return named
    if (config := _json_object(text)).keys() & _CONFIG_KEYS:
        name = display_name(f"pasted {config.get('_name_or_path') or config.get('model_type') or 'model'}")
        name += f" {format_params(read_config(config, name).params)}"  # A whole family shares its model_type.
        return Imported(name, read_config(config, name))
    return read_pasted(text, base)


def _named(line: str) -> Found | None:
    name = line.strip("\"'")
    path = os.path.expanduser(name)  # noqa: PTH111 - Path's own methods raise for odd names.
    if os.path.isabs(path) and os.path.exists(path):  # noqa: PTH110, PTH117
        return Path(path)
    if " " in name:
        return find_kept(name)
    if own := find_kept(name) or find_installed(name):
        return own
    if knows(name):
        return Listed(name)
    if os.path.isabs(path):  # noqa: PTH117
        return Path(path)
    return Remote(name) if "=" not in name.partition("?")[0] and parse_address(name) else None


def _starts_as_gguf(path: Path) -> bool:
    """Ollama's blobs and unfinished downloads have no telling name."""
    with suppress(OSError), path.open("rb") as file:
        return file.read(4) == b"GGUF"
    return False


def _json_object(text: str) -> dict[str, Any]:
    with suppress(InputError):
        return parse_object(text, "the text")
    return {}
