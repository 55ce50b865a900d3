"""A model from a `config.json`, with the quantisation settings and the safetensors headers beside it."""

import re
from collections import Counter
from dataclasses import replace
from typing import Any

from memsim.errors import InputError
from memsim.models.config import read_config
from memsim.models.config.fields import Fields
from memsim.models.model import Model, Role
from memsim.models.quants import weigh
from memsim.models.stored import model_from_json, model_to_json
from memsim.sources.models.folder import Folder, open_head
from memsim.sources.models.gguf.names import gguf_files
from memsim.sources.models.imported import Imported, display_name, with_caveat
from memsim.sources.models.safetensors import measure, shards
from memsim.units import MIB, format_bytes

CONFIG = "config.json"
MOST_CONFIG_BYTES = 16 * MIB
_QUANT_CONFIG = "hf_quant_config.json"
_MODULES = {Role.EXPERTS: r"\.experts\b", Role.ATTENTION: r"attn|mixer\.\w+_proj$", Role.FEED_FORWARD: "shared_expert"}


def is_checkpoint(folder: Folder) -> bool:
    """A repository of GGUFs often has a config too, but no safetensors files."""
    has_weights = any(name.endswith(".safetensors") for name in folder.sizes)
    return CONFIG in folder.sizes and (has_weights or not gguf_files(folder.sizes))


def config_for(folder: Folder, file: str) -> str:
    """The config that a weights file or a file of quantisation settings belongs to."""
    if not file.endswith((_QUANT_CONFIG, ".safetensors", ".safetensors.index.json")):
        return file
    prefix = file.removesuffix(_QUANT_CONFIG).removesuffix("safetensors")
    if config := next((each for each in (prefix + CONFIG, prefix + "json", CONFIG) if each in folder.sizes), None):
        return config
    raise InputError(f"{file} doesn't describe a model's shape; put the model's {CONFIG} beside it")


def read_checkpoint(folder: Folder, file: str, name: str) -> Imported:
    """Files named after a config belong to it: `a.safetensors` to `a.json` or `a.config.json`."""
    name, prefix = display_name(name), file[: -len(CONFIG if file.endswith(CONFIG) else "json")]
    config = _read_json(folder, file)
    beside = _read_json(folder, prefix + _QUANT_CONFIG) if prefix + _QUANT_CONFIG in folder.sizes else {}
    try:
        schemes = Fields(beside).section("quantization"), Fields(config).section("quantization_config")
        model = _read_with_scheme(config, Fields({**schemes[0].values, **schemes[1].values}), name)
    except InputError as error:
        raise InputError(f"{file} is not the config of a model that MemSim can size: {error}") from None
    model = model_from_json(model_to_json(model), file)  # Whatever is imported can be saved.
    try:
        files = shards(folder, prefix)
        return Imported(name, _with_true_sizes(model, folder, files) if files else model)
    except InputError as error:
        return Imported(
            name, model, notes=(f"Its sizes are worked out from the config, since {display_name(str(error), 500)}.",)
        )


def _read_json(folder: Folder, file: str) -> dict[str, Any]:
    with open_head(folder, file) as head:
        if head.reaches(MOST_CONFIG_BYTES + 1):
            raise InputError(
                f"{file} is not a config: it is larger than the limit of {format_bytes(MOST_CONFIG_BYTES)}"
            )
    return head.json_object()


def _read_with_scheme(config: dict[str, Any], scheme: Fields, name: str) -> Model:
    """NVIDIA's Model Optimizer has its own words for a scheme, and may give each module its own format."""
    modules = scheme.section("quantized_layers")
    formats = {module: modules.section(module).text("quant_algo").rpartition("_")[2] for module in modules.values}
    formats = {module: kind for module, kind in formats.items() if kind in ("FP8", "NVFP4")}
    settings = {"ignore": scheme.items("exclude_modules"), **scheme.values}
    if formats:
        settings["quant_algo"] = "NVFP4" if "NVFP4" in formats.values() else "FP8"
    model = read_config(config | ({"quantization_config": settings} if scheme.values else {}), name)
    types = dict(model.native_types)
    for role, pattern in _MODULES.items():
        if counts := Counter(kind for module, kind in formats.items() if re.search(pattern, module)):
            types[role] = counts.most_common(1)[0][0]
    return replace(model, native_types=tuple(types.items()))


def _with_true_sizes(model: Model, folder: Folder, files: list[str]) -> Model:
    text_bytes, tower_bytes = measure(model, folder, files)
    expected = weigh(model, model.native_quant, gguf=False).bytes
    if not 0.1 < text_bytes / expected < 10:
        raise InputError(f"the safetensors files hold {format_bytes(text_bytes)}, which can't be this model")
    model = replace(model, native_bytes=text_bytes, vision_bytes=tower_bytes, vision_params=tower_bytes // 2)
    if 0.9 < text_bytes / expected < 1.1:
        return model
    sizes = f"Its files hold {format_bytes(text_bytes)} where its config implies {format_bytes(expected)}"
    return with_caveat(model, f"{sizes}, so its size in any quant but {model.native_quant} is a guess.")
