"""The model and the quant that a file name, a repository or a tag stands for."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache

from memsim.errors import InputError
from memsim.models.catalogue import Entry, find_model, list_models, quant_named_by
from memsim.models.model import Model
from memsim.models.quants import GGUF_QUANTS, VLLM_QUANTS, default_quant, find_quant, nearest_quant
from memsim.sources.reading import Draft

_OTHER_SPELLINGS = {"W4A16": "GPTQ", "W8A8": "INT8", "W8A16": "INT8", "GPTQ-INT8": "INT8", "FP4": "NVFP4"}
_QUANTS = {name.replace("-", "_"): name for name in (*GGUF_QUANTS, *VLLM_QUANTS, *_OTHER_SPELLINGS)}
_ANY_QUANT = "|".join(name.replace("_", "[-_]") for name in sorted(_QUANTS, key=len, reverse=True))
_QUANT = re.compile(rf"(?<![A-Z0-9])(?:{_ANY_QUANT})(?![A-Z0-9])")
_FILLERS = {"instruct", "it", "chat", "hf", "meta", "nvidia", "gguf", "latest", "moe"}
# A name with one of these beyond a known model's name is a model of another shape.
_OTHER_SHAPES = {"air", "distill", "flash", "lite", "micro", "mini", "nano", "next", "omni", "small", "tiny", "vl"}


def choose_model(draft: Draft, names: Sequence[str], quant: str | None = None, usual_quant: bool = False) -> None:
    """From the first of `names` that tells. With `usual_quant`, a name without a quant means the model's usual one."""
    base, names = draft.scenario, [name[-300:] for name in names if name]
    known = next(filter(None, (_identify(name, base.model, draft.notes) for name in names)), None)
    model, named = known or (base.model, None)
    quant = quant or named or next(filter(None, map(quant_in, names)), None)
    draft.names_model = bool(known)
    if not known:
        subject = f"MemSim can't tell which model {names[0]!r} is" if names else "The text names no model"
        draft.notes.append(f"{subject}, so the model stays {model.name}.")
    if not quant and known and usual_quant:
        quant = default_quant(model, base.gguf)
    if not quant:
        loads = base.quant in (GGUF_QUANTS if base.gguf else VLLM_QUANTS)
        quant = base.quant if loads else nearest_quant(model, base.quant, base.gguf)
        draft.notes.append(f"The text names no quant, so it {'stays' if loads else 'is taken to be'} {quant}.")
    if {quant, base.quant} == {"F16", "FP16"}:  # One format.
        quant = base.quant
    if (model, quant) != (base.model, base.quant):
        draft.scenario = base.changed(model=model, quant=quant, weights_gib=None)


def quant_in(name: str) -> str | None:
    """The last one named: a file's own name follows its folder's, and a quant the format that it was made from."""
    found = [_QUANTS[each.replace("-", "_")] for each in _QUANT.findall(name.upper())]
    return find_quant(_OTHER_SPELLINGS.get(found[-1], found[-1])) if found else None


def identify(name: str, current: Model) -> Model | None:
    known = _identify(name[-300:], current, []) if name else None
    return known[0] if known else None


def _identify(name: str, current: Model, notes: list[str]) -> tuple[Model, str | None] | None:
    parts = re.split(r"[/\\]", name)[::-1]
    for download in current.downloads:
        if download.name in (name, parts[0]):
            return current, download.quant
    if name == current.id or current.id in parts[:1] or parts[0].removesuffix(".gguf") == current.name:
        return current, None
    with suppress(InputError):
        return find_model(name.removesuffix(":latest")), quant_named_by(name.removesuffix(":latest"))
    for words in map(_words, parts[:4]):  # A cache keeps the name in a folder: models--Qwen--Qwen3-8B/snapshots/HASH.
        fitting = [(key, model_id) for key, model_id, entry in _keys() if _fits(key, words, entry)]
        if fitting:
            key, model_id = max(fitting, key=lambda each: (len(each[0].split()), each[1] == current.id))
            model = find_model(model_id)
            if key != words:
                notes.append(f"{name!r} is taken to have the shape of {model.name}.")
            return model, None
    return None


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
