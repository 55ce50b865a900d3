"""Reads a Hugging Face `config.json` into a model."""

from collections.abc import Mapping
from typing import Any

from memsim.errors import InputError
from memsim.models.config.checkpoint import format_caveat, native_group_size, native_quant, native_types, vision_params
from memsim.models.config.extras import lookup_tables
from memsim.models.config.families import Family, find_family
from memsim.models.config.fields import MOST_ROWS, Fields
from memsim.models.config.layers import read_layer
from memsim.models.config.tensors import linear, norm, small
from memsim.models.model import Layer, Model, Role, Tensor
from memsim.units import format_params

_MOST_PARAMS = 10**14
_CONTEXT_KEYS = ("max_position_embeddings", "n_positions", "max_sequence_length", "max_seq_len", "seq_length")


def read_config(config: Mapping[str, Any], model_id: str) -> Model:
    fields, family = _text_config(config)
    inputs = linear("token_embd", fields.width, fields.vocabulary, role=Role.EMBEDDING) + lookup_tables(fields)
    distinct: dict[Layer, Layer] = {}
    read = (read_layer(fields, family, index) for index in range(fields.layers))
    layers = tuple(distinct.setdefault(layer, layer) for layer in read)
    routed = any(layer.experts for layer in distinct)
    tied = fields.flag("tie_word_embeddings")
    model = Model(
        id=model_id,
        name=model_id.rpartition("/")[2],
        architecture=(routed and family.expert_architecture) or family.architecture,
        width=fields.width,
        vocabulary=fields.vocabulary,
        context_length=fields.count(*_CONTEXT_KEYS, most=MOST_ROWS),
        inputs=tuple(inputs),
        layers=layers,
        outputs=tuple(_outputs(fields, family, tied)),
        tied=tied,
        vision_params=vision_params(fields),
        native_quant=native_quant(fields),
        native_types=native_types(fields),
        native_group_size=native_group_size(fields),
        caveat=" ".join(filter(None, (family.caveat, format_caveat(fields)))) or None,
    )
    if (params := model.params + model.vision_params) > _MOST_PARAMS:
        raise InputError(f"the config describes {format_params(params)} parameters, which no real model has")
    return model


def _text_config(config: object) -> tuple[Fields, Family]:
    """The text model's fields, over those of a multimodal wrapper, over the family's defaults."""
    if not isinstance(config, Mapping):
        raise InputError("a model's config must be a JSON object")
    outer = Fields(config)
    if outer.flag("is_encoder_decoder"):
        raise InputError("the config is of an encoder-decoder model, and MemSim sizes only decoders")
    if outer.text("model_type").endswith(("bert", "berta", "mpnet", "electra")):
        raise InputError("the config is of an encoder, such as an embedding model, and MemSim sizes only decoders")
    inner = outer.section("text_config", "llm_config", "language_config")
    family = find_family(outer.text("model_type"), inner.text("model_type"))
    given = {key: value for each in (outer, inner) for key, value in each.values.items() if value is not None}
    return Fields({**family.defaults, **given}), family


def _outputs(config: Fields, family: Family, tied: bool) -> list[Tensor]:
    tensors = norm(family.output_norm, config.width, biased="norm" in family.biased)
    if not tied:
        tensors += linear("output", config.width, config.vocabulary, role=Role.OUTPUT, biased="output" in family.biased)
    return tensors + _rope_factors(config)


def _rope_factors(config: Fields) -> list[Tensor]:
    """The converter works out these kinds of RoPE scaling, and stores them as a tensor."""
    rope = config.section("rope_scaling", "rope_parameters")
    if not {rope.text("rope_type"), rope.section("full_attention").text("rope_type")} & {"llama3", "proportional"}:
        return []
    head_dim = config.count("global_head_dim", "head_dim", default=config.width // config.heads)
    return small("rope_freqs.weight", max(1, head_dim // 2))
