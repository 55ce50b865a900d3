"""A model from the keys and tensors of a GGUF."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from memsim.errors import InputError
from memsim.models.config.families import FAMILIES, find_family
from memsim.models.config.fields import MOST_LAYERS, MOST_ROWS
from memsim.models.model import Model, Role, Tensor
from memsim.models.quants import GGUF_QUANTS, weigh
from memsim.models.stored import model_from_json, model_to_json
from memsim.sources.models.gguf.header import FileTensor
from memsim.sources.models.gguf.keys import Keys
from memsim.sources.models.gguf.layers import read_layer
from memsim.sources.models.gguf.names import stated_quant
from memsim.sources.models.imported import with_caveat

_BLOCK = re.compile(r"blk\.(\d{1,4})\.(.+)")
_TABLES = ("token_embd.weight", "per_layer_token_embd.weight", "position_embd.weight")
_TOWERS = ("v.", "mm.", "a.")  # Ollama keeps them in the model's own file.
_OLLAMA_SPELLINGS = {"gptoss": "gpt-oss"}
_RELEASED_IN_MXFP4 = ("gpt-oss", "deepseek4")
_FAMILIES = {name: each for each in FAMILIES.values() for name in (each.architecture, each.expert_architecture)}


def read_model(file: str, name: str, values: Mapping[str, object], tensors: Sequence[FileTensor]) -> Model:
    """`file` is for messages. `name` becomes the model's id, and may say its quant."""
    keys = _text_model_keys(file, values, tensors)
    inputs, *blocks, outputs = groups = _grouped(keys, tensors)
    layers = tuple(read_layer(keys.of_layer(index), block, len(blocks)) for index, block in enumerate(blocks))
    if not any(layer.attention or layer.recurrent for layer in layers):
        raise InputError(f"{file} is of the architecture {keys.architecture}, whose layers MemSim can't size")

    tower = [each for each in tensors if each.name.startswith(_TOWERS)]
    in_mxfp4 = keys.architecture in _RELEASED_IN_MXFP4
    stated = stated_quant(name, values.get("general.file_type"))
    model = Model(
        id=name,
        name=name.rpartition("/")[2],
        architecture=keys.architecture,
        width=keys.count("embedding_length"),
        vocabulary=inputs[0].shape[-1],
        context_length=keys.count("context_length", most=MOST_ROWS),
        inputs=tuple(Tensor(each.name, each.shape, Role.EMBEDDING) for each in inputs),
        layers=layers,
        outputs=tuple(Tensor(each.name, each.shape, _output_role(each)) for each in outputs),
        tied=all(each.name != "output.weight" for each in outputs),
        vision_params=sum(each.params for each in tower),
        vision_bytes=sum(each.bytes for each in tower),
        native_quant="MXFP4" if in_mxfp4 else "BF16",
        native_types=((Role.ATTENTION, "BF16"), (Role.EXPERTS, "MXFP4")) if in_mxfp4 else (),
        caveat=(_FAMILIES.get(keys.architecture) or find_family(keys.architecture)).caveat,
        file_quant=stated or "F16",
        file_types=tuple(" ".join(each.type for each in group) for group in groups),
    )
    # The check that a saved model gets, so whatever is imported can be saved. It also makes equal layers one object.
    model = model_from_json(model_to_json(model), file)
    return model if stated else _with_nearest_quant(model)


def _text_model_keys(file: str, values: Mapping[str, object], tensors: Sequence[FileTensor]) -> Keys:
    architecture, kind = values.get("general.architecture"), values.get("general.type")
    if not isinstance(architecture, str) or not re.fullmatch(r"[\w.-]{1,64}", architecture):
        raise InputError(f"{file} names no architecture, so it is not a model")
    if architecture == "clip" or kind in ("mmproj", "projector"):
        raise InputError(f"{file} is a vision projector; choose the model that it belongs to")
    if kind == "adapter":
        raise InputError(f"{file} is a LoRA adapter; choose the model that it adapts")
    if not tensors:
        raise InputError(f"{file} has no tensors: it holds only a vocabulary or other metadata")
    if values.get(f"{architecture}.attention.causal") is False:
        raise InputError(
            f"{file} is an encoder, such as an embedding model, and MemSim sizes only models that generate"
        )
    if usual := _OLLAMA_SPELLINGS.get(architecture):
        return Keys(file, usual, {key.replace(architecture, usual, 1): value for key, value in values.items()})
    return Keys(file, architecture, values)


def _grouped(keys: Keys, tensors: Sequence[FileTensor]) -> list[list[FileTensor]]:
    """The inputs, each layer and the outputs. Multi-token-prediction layers are left out."""
    by_name = {each.name: each for each in tensors}
    if _TABLES[0] not in by_name:
        raise InputError(f"{keys.file} has no token embedding, so it is not a language model")
    inputs = [by_name.pop(name) for name in _TABLES if name in by_name]
    count = keys.count("block_count", most=MOST_LAYERS)
    blocks: list[list[FileTensor]] = [[] for _ in range(count - keys.count("nextn_predict_layers", 0, most=count - 1))]
    outputs = []
    for name, tensor in by_name.items():
        if block := _BLOCK.fullmatch(name):
            if int(block[1]) < len(blocks):
                blocks[int(block[1])].append(tensor._replace(name=block[2]))
        elif name.startswith("per_layer_"):  # llama.cpp keeps what the layers share with the first of them.
            blocks[0].append(tensor)
        elif not name.startswith((*_TOWERS, "mtp.")):
            outputs.append(tensor)
    if [] in blocks:
        raise InputError(f"{keys.file} has no tensors for layer {blocks.index([])}, so it is not a whole decoder")
    return [inputs, *blocks, outputs]


def _output_role(tensor: FileTensor) -> Role:
    return Role.OUTPUT if tensor.name == "output.weight" else Role.SMALL


def _with_nearest_quant(model: Model) -> Model:
    size = weigh(model, "F16", gguf=True).bytes
    unread = replace(model, file_quant=None, file_types=())
    plain = (quant for quant in GGUF_QUANTS if not quant.startswith("UD-") and not quant.endswith("L"))
    nearest = min(plain, key=lambda quant: abs(weigh(unread, quant, gguf=True).bytes - size))
    caveat = f"The file's quant is not one that MemSim lists. It is shown as {nearest}, with the file's own sizes."
    return with_caveat(replace(model, file_quant=nearest), caveat)
