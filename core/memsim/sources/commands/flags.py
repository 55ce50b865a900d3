"""Arguments as values by name, by a table of each engine's flags."""

import re
from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from memsim.errors import InputError
from memsim.sources.reading import Draft

VISIBLE_DEVICES = ("CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "GGML_VK_VISIBLE_DEVICES")
_OFF = {"0", "false", "off", "no", "disabled"}
_SWITCH = re.compile("--(enable|disable|no)-")  # What follows one may be the model.
SECRET = re.compile(r"(?i)key|token(?!s|izer)|-hft|secret|passw|auth|bearer|credential")
_SECRET_VALUE = re.compile(r"\b(?:hf_|sk-)\w|://\S*[@?]")  # Or an address with a login or a signature.


@dataclass
class Given:
    values: dict[str, str] = field(default_factory=dict)  # The last of a repeated flag counts,
    lists: dict[str, list[str]] = field(default_factory=dict)  # except where all do.
    switches: dict[str, bool] = field(default_factory=dict)
    positional: list[str] = field(default_factory=list)
    others: list[str] = field(default_factory=list)


def by_spelling(table: Mapping[str, str]) -> dict[str, str]:
    """From a name and its flags, separated by spaces, to each flag's name."""
    return {flag: name for name, flags in table.items() for flag in flags.split()}


def read_flags(arguments: Iterable[str], valued: Mapping[str, str], switches: Mapping[str, str]) -> Given:
    """A switch whose name starts with "!" turns that name off. An unknown flag takes the words up to the next flag."""
    given, words = Given(), deque(arguments)
    while words:
        word = words.popleft()
        if not _is_flag(word):
            given.positional.append(word)
            continue
        written, equals, value = re.sub(r"^([^=\s]+)\s+", r"\1=", word).partition("=")  # Or quoted with its value.
        flag = written.replace("_", "-") if written.startswith("--") else written  # Both engines take either.
        if name := switches.get(flag):
            given.switches[name.lstrip("!")] = (not equals or is_on(value)) != name.startswith("!")
        elif name := valued.get(flag):
            if not equals and words and not _is_flag(words[0]):
                value = words.popleft()
            if not value and name != "flash_attn":  # It was a switch until September 2025.
                raise InputError(f"{written} needs a value")
            given.values[name] = value
            given.lists.setdefault(name, []).append(value)
        else:
            values = [value] * bool(equals)
            if SECRET.search(flag) and not equals and words and not re.fullmatch(r"--?[a-z][a-z_-]*(=.*)?", words[0]):
                values.append(words.popleft())  # A random key may start with a hyphen.
            while words and not equals and not _SWITCH.match(flag) and not _is_flag(words[0]):
                values.append(words.popleft())
            given.others.append(listed(written, " ".join(values)))
    return given


def listed(flag: str, value: str, joint: str = " ") -> str:
    """As the list of what is not modelled shows it. People share that list, so it holds no secrets."""
    secret = SECRET.search(f"{flag} {value}") or _SECRET_VALUE.search(value)
    shown = "..." if secret else value if len(value) <= 60 else value[:57] + "..."
    return flag[:60] + (joint + shown if value else "") if flag else shown


def is_on(value: str) -> bool:
    return value.strip().lower() not in _OFF


def whole_number(name: str, value: str) -> int:
    if re.fullmatch(r"\s*-?[0-9]{1,12}\s*", value):
        return int(value)
    raise InputError(f"{name}: {value[:100]!r} is not a whole number")


def keep_visible_gpus(draft: Draft, variables: Mapping[str, str]) -> None:
    for name in VISIBLE_DEVICES:
        if (value := variables.get(name)) is None:
            continue
        if re.fullmatch(r"(-1|[0-9]{1,4}(, ?[0-9]{1,4})*)?", value.strip()):
            keep_gpus(draft, [int(each) for each in value.split(",") if each.strip() not in ("", "-1")], name)
        else:
            draft.unmodelled.append(listed(name, value, "="))


def keep_gpus(draft: Draft, chosen: Iterable[int], chooser: str) -> None:
    gpus, indexes = draft.scenario.machine.gpus, list(dict.fromkeys(chosen))
    if any(not 0 <= index < len(gpus) for index in indexes):
        draft.notes.append(f"{chooser} names a GPU that this machine lacks, so its GPUs stay as they are.")
    elif indexes != list(range(len(gpus))):
        draft.scenario = draft.scenario.with_machine(gpus=[gpus[index] for index in indexes])
        names = ", ".join(gpus[index].name for index in indexes) or "no GPU"
        draft.notes.append(f"{chooser} leaves the engine {names}, and so does this scenario's machine.")


def _is_flag(word: str) -> bool:
    return re.match(r"--?[a-zA-Z]", word) is not None  # "-1" is a value.
