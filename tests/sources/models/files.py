"""Model files for tests. GGUFs are written by llama.cpp's `gguf` package, and end where their data would begin."""

import json
import struct
from hashlib import sha256

import gguf
import numpy as np

from memsim.models.config import read_config
from memsim.models.quants import weigh

CONFIG = {
    "model_type": "llama",
    "hidden_size": 256,
    "intermediate_size": 512,
    "num_hidden_layers": 2,
    "num_attention_heads": 8,
    "num_key_value_heads": 2,
    "vocab_size": 1024,
    "max_position_embeddings": 8192,
}
TINY = read_config(CONFIG, "tiny")


def tensors_of(model=TINY, quant="Q4_K_M"):
    """Each tensor's shape and type, by its name in a file."""
    weights = weigh(model, quant, gguf=True)
    output = weights.output.tensors[: -1 if model.tied else None]
    groups = [("", weights.inputs.tensors + output)]
    groups += [(f"blk.{index}.", layer.tensors) for index, layer in enumerate(weights.layers)]
    return {prefix + each.tensor.name: (each.tensor.shape, each.type) for prefix, group in groups for each in group}


def keys_of(model=TINY):
    """For a model whose layers all attend alike."""
    attention, experts = model.layers[0].attention, model.layers[-1].experts
    return {
        "block_count": len(model.layers),
        "context_length": model.context_length,
        "embedding_length": model.width,
        "attention.head_count": attention.heads,
        "attention.head_count_kv": attention.kv_heads,
        "attention.key_length": attention.key_dim,
        "attention.value_length": attention.value_dim,
    } | ({"expert_count": experts.count, "expert_used_count": experts.used} if experts else {})


def write_gguf(path, architecture="llama", keys=None, tensors=None, quant="Q4_K_M", other_keys=(), **options):
    """`keys` go under the architecture's name. Returns the path of the last part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    writer = gguf.GGUFWriter(path, architecture, **options)
    own = {f"{architecture}.{key}": value for key, value in (keys_of() if keys is None else keys).items()}
    if file_type := getattr(gguf.LlamaFileType, f"MOSTLY_{quant}".replace("MXFP4", "MXFP4_MOE"), None):
        writer.add_file_type(file_type)
    for key, value in (own | dict(other_keys)).items():
        kind = gguf.GGUFValueType.UINT32 if type(value) is int else gguf.GGUFValueType.get_type(value)
        writer.add_key_value(key, value, kind)
    for name, (shape, kind) in (tensors_of() if tensors is None else tensors).items():
        writer.add_tensor_info(name, shape[::-1], np.dtype("float32"), 0, gguf.GGMLQuantizationType[kind])
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    writer.close()
    return writer.format_shard_names(path)[-1]


def finish_download(path):
    with path.open("ab") as file:
        file.write(bytes(weigh(TINY, "Q4_K_M", gguf=True).bytes + 32))
    return path


def write_projector(path, width=TINY.width):
    tensors = {"v.patch_embd.weight": ((64, 1000), "F16"), "mm.0.weight": ((64, width), "F32")}
    return write_gguf(path, "clip", {"vision.projection_dim": width}, tensors, quant="F16")


def write_json(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(data, indent=2), encoding="utf-8")
    return path


def write_safetensors(path, sizes, dtype="BF16"):
    """The header alone, for tensors of these sizes in bytes."""
    tensors = {name: {"dtype": dtype, "data_offsets": [0, size]} for name, size in sizes.items()}
    header = json.dumps({"__metadata__": {"format": "pt"}} | tensors).encode()
    path.write_bytes(struct.pack("<Q", len(header)) + header)
    return path


def install_in_ollama(store, manifest, **blobs):
    """Lays the files out as `ollama create` does. Each keyword is a kind of layer."""
    layers = []
    for kind, content in blobs.items():
        digest = sha256(content).hexdigest()
        (store / "blobs").mkdir(parents=True, exist_ok=True)
        (store / "blobs" / f"sha256-{digest}").write_bytes(content)
        media_type = f"application/vnd.ollama.image.{kind}"
        layers.append({"mediaType": media_type, "digest": f"sha256:{digest}", "size": len(content)})
    return write_json(store / "manifests" / manifest, {"schemaVersion": 2, "layers": layers})
