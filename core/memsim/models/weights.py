"""A model's tensors as one quant stores them."""

from dataclasses import dataclass, replace
from functools import cached_property

from memsim.models.model import Model, Role, Tensor


@dataclass(frozen=True)
class StoredTensor:
    tensor: Tensor
    type: str  # A GGML type ("Q4_K", "F32") or a checkpoint's ("BF16", "FP8", "INT8", "INT4", "NVFP4", "MXFP4").
    bytes: int


@dataclass(frozen=True)
class StoredLayer:
    tensors: tuple[StoredTensor, ...]

    @cached_property
    def bytes(self) -> int:
        return sum(stored.bytes for stored in self.tensors)

    @cached_property
    def expert_bytes(self) -> int:
        return sum(stored.bytes for stored in self.tensors if stored.tensor.role is Role.EXPERTS)


@dataclass(frozen=True, eq=False)
class Weights:
    """Made once for each model and quant, so it can key a cache by identity."""

    quant: str
    inputs: StoredLayer
    layers: tuple[StoredLayer, ...]  # Equal layers are one object.
    output: StoredLayer  # In a tied model it lists the embedding again, with the role of output.
    tied_bytes: int  # The bytes of `output` that the file holds only once, in `inputs`.
    vision_bytes: int  # The vision tower, which is not part of `bytes`.

    @cached_property
    def bytes(self) -> int:
        """The size of the text model on disk."""
        return self.inputs.bytes + sum(layer.bytes for layer in self.layers) + self.output.bytes - self.tied_bytes


def tensor_groups(model: Model) -> list[tuple[Tensor, ...]]:
    """What there is to store: the inputs, each layer's tensors, and the outputs."""
    tied_output = (replace(model.inputs[0], role=Role.OUTPUT),) if model.tied else ()
    return [model.inputs, *(layer.tensors for layer in model.layers), model.outputs + tied_output]


def assemble(model: Model, quant: str, stored_groups: list[StoredLayer]) -> Weights:
    inputs, *layers, output = stored_groups
    tied_bytes = output.tensors[-1].bytes if model.tied else 0
    # Projector files and checkpoints alike usually keep a vision tower in 16 bits.
    vision_bytes = model.vision_bytes or 2 * model.vision_params
    return Weights(quant, inputs, tuple(layers), output, tied_bytes, vision_bytes)
