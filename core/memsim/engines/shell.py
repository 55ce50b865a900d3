"""Commands as the system's shell reads them: PowerShell on Windows, sh elsewhere."""

import re
import shlex
from collections.abc import Iterable, Mapping

from memsim.models.model import Model


def command_line(words: Iterable[object], system: str, environment: Mapping[str, object] | None = None) -> str:
    variables = (environment or {}).items()
    if system == "windows":
        assignments = [f"$env:{name}={_powershell_string(str(value))};" for name, value in variables]
    else:
        assignments = [f"{name}={shlex.quote(str(value))}" for name, value in variables]
    return " ".join([*assignments, *(quote(str(word), system) for word in words)])


def quote(word: str, system: str) -> str:
    if system != "windows":
        return shlex.quote(word)
    return word if re.fullmatch(r"[\w./:=-]+", word, re.ASCII) else _powershell_string(word)


def placeholder_name(model: Model) -> str | None:
    """For a file or a repository that the user must supply. Publishers name theirs after the model's repository."""
    repository = re.fullmatch(r"[\w.-]+/(\w[\w.-]*)", model.id, re.ASCII)
    return repository[1] if repository else None


def _powershell_string(text: str) -> str:
    # PowerShell ends a string at a typographic single quote too.
    return "'" + re.sub("(['\u2018-\u201b])", r"\1\1", text) + "'"
