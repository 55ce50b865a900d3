"""How a safetensors checkpoint stores a model's tensors, after vLLM's model_executor/layers/quantization/."""

from memsim.models.model import Model, Role, Tensor
from memsim.models.tensor_types import checkpoint_bytes
from memsim.models.weights import StoredLayer, StoredTensor, tensor_groups

_LINEAR = (Role.ATTENTION, Role.FEED_FORWARD, Role.EXPERTS)

# What each format converts. Embeddings, the output, routers, norms and biases keep 16 bits.
_FORMATS: dict[str, dict[Role, str]] = {
    "FP8": dict.fromkeys(_LINEAR, "FP8"),
    "INT8": dict.fromkeys(_LINEAR, "INT8"),
    "NVFP4": dict.fromkeys(_LINEAR, "NVFP4"),
    "AWQ": dict.fromkeys(_LINEAR, "INT4"),
    "GPTQ": dict.fromkeys(_LINEAR, "INT4"),
    "MXFP4": {Role.EXPERTS: "MXFP4"},
}


def store_as_checkpoint(model: Model, quant: str) -> list[StoredLayer]:
    unconverted = "F16" if quant in ("F16", "FP16") else "BF16"
    is_native = quant == model.native_quant
    types = _FORMATS.get(quant, {}) | dict(model.native_types if is_native else ())
    int4_group = model.native_group_size if is_native else None

    def store(tensor: Tensor) -> StoredTensor:
        kind = types.get(tensor.role, unconverted) if tensor.name.endswith(".weight") else unconverted
        # GPTQ is symmetric, so only AWQ keeps a zero point beside each scale.
        return StoredTensor(tensor, kind, checkpoint_bytes(tensor, kind, int4_group, zero_points=quant == "AWQ"))

    groups = tensor_groups(model)
    distinct = {id(tensors): tensors for tensors in groups}
    stored = {key: StoredLayer(tuple(map(store, tensors))) for key, tensors in distinct.items()}
    return [stored[id(tensors)] for tensors in groups]
