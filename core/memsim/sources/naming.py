"""The model and the quant that a file name, a repository or a tag stands for."""

import math
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from memsim.errors import InputError
from memsim.models.catalogue import Entry, find_model, knows, list_models, quant_named_by, similar_names
from memsim.models.model import Model
from memsim.models.quants import GGUF_QUANTS, VLLM_QUANTS, default_quant, find_quant
from memsim.sources.reading import Draft

_OTHER_SPELLINGS = {"W4A16": "GPTQ", "W8A8": "INT8", "W8A16": "INT8", "GPTQ-INT8": "INT8", "FP4": "NVFP4"}
_OTHER_SPELLINGS |= {"QAT": "Q4_0", "AWQ-8BIT": "INT8"}
_QUANTS = {name.replace("-", "_"): name for name in (*GGUF_QUANTS, *VLLM_QUANTS, *_OTHER_SPELLINGS)}
_ANY_QUANT = "|".join(name.replace("_", "[-_]") for name in sorted(_QUANTS, key=len, reverse=True))
_QUANT = re.compile(rf"(?<![A-Z0-9])(?:{_ANY_QUANT})(?![A-Z0-9])")
_FILLERS = {"instruct", "it", "chat", "hf", "meta", "nvidia", "gguf", "latest", "moe"}
# A name with one of these beyond a known model's name is a model of another shape.
_OTHER_SHAPES = {"air", "distill", "flash", "lite", "micro", "mini", "nano", "next", "omni", "small", "tiny", "vl"}


class Named(NamedTuple):
    model: Model
    quant: str | None = None
    note: str | None = None


def choose_model(draft: Draft, names: Sequence[str], quant: str | None = None, usual_quant: bool = False) -> None:
    """From the first of `names` that tells. With `usual_quant`, a name without a quant means the model's usual one."""
    base, names = draft.scenario, [name for name in names if name]
    known = next(filter(None, (identify(name, base.model) for name in names)), None)
    model, named, note = known or Named(base.model)
    draft.names_model = bool(known)
    if not known:
        subject = f"MemSim can't tell which model {_shown(names[0])} is" if names else "The text names no model"
        note = f"{subject}, so the model stays {model.name}."
    draft.notes += filter(None, [note])

    quant = quant or named or next(filter(None, map(quant_in, names)), None)
    if not quant and known and usual_quant:
        quant = default_quant(model, base.gguf)
    if not quant:
        quant = base.quant
        draft.notes.append(f"The text names no quant, so it is taken to be {quant}.")
    if {quant, base.quant} == {"F16", "FP16"}:  # One format.
        quant = base.quant
    if (model, quant) != (base.model, base.quant):
        draft.scenario = base.changed(model=model, quant=quant, weights_gib=None)


def quant_in(name: str) -> str | None:
    """The last one named: a file's own name follows its folder's, and a quant the format that it was made from."""
    found = [_QUANTS[each.replace("-", "_")] for each in _QUANT.findall(name[-300:].upper())]
    return find_quant(_OTHER_SPELLINGS.get(found[-1], found[-1])) if found else None


def identify(name: str, current: Model) -> Named | None:
    """The scenario's own model, a catalogue name, what this computer holds under that name, or a name much like one."""
    parts = _parts(name)
    if quant := _published_quant(name, current):
        return Named(current, quant)
    if not knows(current.id) and _parts(current.id)[:2] == parts[:2]:  # WSL sees a folder under another root.
        return Named(current, current.file_quant or current.native_quant)
    if name == current.id or parts[0].removesuffix(".gguf") == current.name:
        return Named(current)
    if knows(tag := name.removesuffix(":latest")):
        return Named(find_model(tag), quant_named_by(tag))
    return _on_this_computer(name) or _much_like(name, current) or _latest(tag)


def _published_quant(name: str, model: Model) -> str | None:
    spellings = (name, _parts(name)[0], f"hf.co/{name}")
    return next((each.quant for each in model.downloads if each.name in spellings), None)


def _on_this_computer(name: str) -> Named | None:
    from memsim.sources.models.kept import find_kept
    from memsim.sources.models.local import read_path
    from memsim.sources.models.ollama import find_installed

    if not name.isprintable() or re.match(r"[/\\]{2}", name):  # Even a look at a share would use the network.
        return None
    with suppress(InputError):  # A damaged file still has a name.
        path = os.path.expanduser(name)  # noqa: PTH111 - Path's own methods raise for an odd name.
        if name and os.path.exists(path) and (name.lower().endswith(".gguf") or len(_parts(name)) > 1):  # noqa: PTH110
            imported = read_path(Path(path))
            return Named(imported.model, imported.quant, f"The model is read from {_shown(name)}.")
        installed = find_installed(name)
        if found := installed.read() if installed else find_kept(name):
            return Named(found.model, found.quant)
    return None


def _much_like(name: str, current: Model) -> Named | None:
    # A cache keeps the name in a folder: models--Qwen--Qwen3-8B/snapshots/HASH.
    for words in map(_words, _parts(name)[:4]):
        if fitting := [(key, model_id) for key, model_id, entry in _keys() if _fits(key, words, entry)]:
            key, model_id = max(fitting, key=lambda each: (len(each[0].split()), each[1] == current.id))
            model = find_model(model_id)
            note = None if key == words else f"{_shown(name)} is taken to have the shape of {model.name}."
            return Named(model, _published_quant(name, model), note)
    return None


def _latest(family: str) -> Named | None:
    """Ollama's tag without a size. As a rule it stands for a size that a laptop runs."""
    tags = [tag for tag in similar_names(":") if tag.startswith(f"{family}:")]
    if not tags:
        return None
    model = min(map(find_model, tags), key=lambda each: abs(math.log(each.params / 6.5e9)))
    return Named(model, note=f"{family}:latest is taken to be {model.name}.")


def _parts(name: str) -> list[str]:
    """The last first. An address may end in a query that signs it."""
    return re.split(r"[/\\]", name.partition("?")[0][-300:].rstrip("/\\"))[::-1]


def _shown(name: str) -> str:
    return repr("/".join(_parts(name)[1::-1]).rpartition("@")[2])


def _fits(key: str, words: str, entry: Entry) -> bool:
    if key not in words:
        return False
    others = words.replace(key, " ", 1).split()
    sizes = [float(word[:-1]) * 1e9 for word in others if re.fullmatch(r"[\d.]+b", word)]
    sized_alike = all(any(0.8 < size / own < 1.25 for own in (entry.params, entry.active_params)) for size in sizes)
    return sized_alike and _OTHER_SHAPES.isdisjoint(others)


@cache
def _keys() -> list[tuple[str, str, Entry]]:
    named = [(each.partition("/")[2], each, entry) for entry in list_models() for each in (entry.id, *entry.aliases)]
    named += [(entry.name, entry.id, entry) for entry in list_models()]
    return [(_words(name), model_id, entry) for name, model_id, entry in named]


def _words(name: str) -> str:
    """ "Meta-Llama-3.1-8B-Instruct-Q4_K_M.gguf" and "llama3.1:8b" are both " llama 3.1 8b "."""
    text = re.sub(r"-\d{5}-of-\d{5}", "", _QUANT.sub(" ", name.upper()).lower())
    words = re.findall(r"[a-z]+|\d+(?:\.\d+)?(?:[a-z](?![a-z]))?", text)
    return f" {' '.join(word for word in words if word not in _FILLERS)} "
