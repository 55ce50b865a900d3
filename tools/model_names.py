"""What the catalogue calls each model, which of a shape's models leads its row, and where each can be had."""

import re
from collections.abc import Iterator, Mapping

from memsim.models.model import Download, Model
from memsim.models.quants import default_quant, find_quant

Row = dict[str, str]

_FORMAT_SUFFIX = re.compile(r"-(BF16|FP8|NVFP4|AWQ|GPTQ)(-dynamic|-Int4)?$")
_NOISE = re.compile(r"^(Meta|NVIDIA)-|-(hf|BF16|17B-\d+E)\b")
_TUNING = re.compile(r"-(Instruct|it|Chat)\b", re.IGNORECASE)
_VERSION = re.compile(r"-(v0\.\d|2[45]\d\d|26\d\d)$")
_CAPITALS = {"gemma": "Gemma", "granite": "Granite", "phi": "Phi"}

# Where the shortest name with an Ollama tag is not the one that people know a shape by.
_LEADS = (
    "deepseek-ai/DeepSeek-V3",
    "meta-llama/Llama-3.1-8B-Instruct",
    "meta-llama/Llama-3.1-405B-Instruct",
    "meta-llama/Llama-3.3-70B-Instruct",
    "mistralai/Mistral-7B-Instruct-v0.3",
    "mistralai/Mistral-Small-3.2-24B-Instruct-2506",
    "mistralai/Mixtral-8x7B-Instruct-v0.1",
    "mistralai/Mixtral-8x22B-Instruct-v0.1",
    "Qwen/Qwen2.5-7B-Instruct",
)


def rank(row: Row) -> tuple[bool, bool, int, str]:
    return row["model"] not in _LEADS, not row["ollama_tag"], len(row["model"]), row["model"]


def checkpoint_quant(model_id: str) -> str | None:
    found = _FORMAT_SUFFIX.search(model_id)
    return found[1] if found else None


def display_names(ids: list[str]) -> dict[str, str]:
    """Each model takes the shortest spelling that no earlier one has, and that is not another's repository."""
    names: dict[str, str] = {}
    for model_id in ids:
        full = _NOISE.sub("", model_id.partition("/")[2])
        untuned = _TUNING.sub("", full)
        spellings = [_VERSION.sub("", untuned), untuned, full]
        if untuned == full:
            spellings = [spellings[0], f"{spellings[0]}-Base"]
        names[model_id] = next(name for name in map(_spaced, spellings) if name not in names.values())
    return names


def _spaced(name: str) -> str:
    first, *rest = re.split(r"(?<!^gpt)-(?!A\d)", name)
    sized = (word.upper() if re.fullmatch(r"\d+b", word) else word for word in rest)
    return " ".join((_CAPITALS.get(first, first), *sized))


def downloads_of(model: Model, rows: Mapping[str, Row], published: list[Row]) -> tuple[Download, ...]:
    """The model's usual Ollama tag comes first."""
    listed = {row["name"]: row for row in published if row["model"] == model.id and row["name"]}
    usual = rows[model.id]["ollama_tag"]
    downloads = [_usual_tag(model, usual, listed)] if usual else []
    for name, row in listed.items():
        if name != usual:
            kind = "ollama" if row["publisher"] == "ollama" else "gguf"
            downloads.append(Download(gguf_quant(model, row["quant"]), kind, name))
    return (*downloads, *_checkpoints(model.id, rows))


def _usual_tag(model: Model, tag: str, listed: Mapping[str, Row]) -> Download:
    spelt = re.search(r"q\d_\w+$", tag)
    quant = spelt[0] if spelt else listed.get(tag, {}).get("quant", "default")
    return Download(gguf_quant(model, quant), "ollama", tag)


def gguf_quant(model: Model, listed: str) -> str:
    return default_quant(model, gguf=True) if listed == "default" else find_quant(listed.replace("FP16", "F16"))


def _checkpoints(model_id: str, rows: Mapping[str, Row]) -> Iterator[Download]:
    """Repositories of the same weights whose name states their format."""

    def weights(each: str) -> str:
        return _FORMAT_SUFFIX.sub("", each.partition("/")[2]).lower()

    for other in rows:
        quant = checkpoint_quant(other)
        if weights(other) == weights(model_id) and quant not in (None, "BF16"):
            yield Download(str(quant), "checkpoint", other)
