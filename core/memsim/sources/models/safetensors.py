"""What a checkpoint really weighs, from the JSON headers of its safetensors files."""

import re
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from memsim.errors import InputError
from memsim.models.model import Model
from memsim.sources.models.folder import Folder, open_head

_AT_ONCE = 8  # A large model has over a hundred files, and each is a round trip away.
_MOST_BYTES = 2**42
_TOWER = re.compile(r"vision|visual|audio|multi_modal_projector|mm_projector")
_LAYER = re.compile(r"layers\.(\d{1,4})\.")


def shards(folder: Folder, prefix: str) -> list[str]:
    files = [
        each for each in folder.sizes if each.startswith(prefix) and each.endswith(".safetensors") and "/" not in each
    ]
    # Mistral publishes every tensor a second time, as `consolidated`.
    files = sorted([each for each in files if each.startswith("model")] or files)
    counts = [int(found[1]) for each in files if (found := re.search(r"-of-(\d+)\.", each))]
    if len(files) < max(counts, default=0):
        raise InputError(f"it has only {len(files)} of its {max(counts)} safetensors files")
    return files


def measure(model: Model, folder: Folder, files: list[str]) -> tuple[int, int]:
    """The bytes that vLLM loads: the text model's, and the vision and audio towers'."""
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        text, towers = zip(*pool.map(partial(_measure_file, model, folder), files), strict=True)
    return sum(text), sum(towers)


def _measure_file(model: Model, folder: Folder, file: str) -> tuple[int, int]:
    with open_head(folder, file) as head:
        head.need(8)
        end = 8 + int.from_bytes(head.data[:8], "little")
        head.need(end)
    tensors = head.json_object(8, end)
    sizes = {
        name: _loaded_bytes(model, tensor, file)
        for name, tensor in tensors.items()
        if name != "__metadata__" and _is_loaded(model, name)
    }
    towers = sum(size for name, size in sizes.items() if _TOWER.search(name))
    return sum(sizes.values()) - towers, towers


def _is_loaded(model: Model, name: str) -> bool:
    """Multi-token-prediction layers are not, nor is a second copy of a tied embedding."""
    if _TOWER.search(name):
        return True
    layer = _LAYER.search(name)
    predicts_ahead = "mtp." in name or (layer is not None and int(layer[1]) >= len(model.layers))
    return not predicts_ahead and not (model.tied and name.endswith("lm_head.weight"))


def _loaded_bytes(model: Model, tensor: object, file: str) -> int:
    match tensor:
        case {"dtype": dtype, "data_offsets": [int(start), int(end)]} if 0 <= start <= end <= _MOST_BYTES:
            is_halved = dtype == "F32" and model.native_quant in ("BF16", "FP16")  # vLLM loads it in 16 bits.
            return (end - start) // (2 if is_halved else 1)
    raise InputError(f"the header of {file} is damaged")
