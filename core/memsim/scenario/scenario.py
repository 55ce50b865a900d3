"""A whole scenario, and its JSON form."""

from typing import Annotated, Any

from pydantic import AfterValidator, Field, PlainValidator, model_validator

from memsim.errors import InputError
from memsim.models.catalogue import find_model, knows, quant_named_by
from memsim.models.model import Model
from memsim.models.ollama_library import weigh_for_ollama
from memsim.models.quants import default_quant, find_quant, weigh
from memsim.models.stored import model_from_json, model_to_json
from memsim.models.weights import Weights
from memsim.scenario.machine import Machine
from memsim.scenario.options import Engine, Ollama, Vllm, read_engine
from memsim.scenario.settings import Settings, Tokens, TokensOrZero

FORMAT = 1


class Workload(Settings):
    cached_tokens: TokensOrZero = Field(0, description="Tokens already in each request's context")
    prompt_tokens: Tokens = Field(1024, description="New tokens that each request brings")
    output_tokens: Tokens = Field(512, description="Tokens in each reply")
    shared_tokens: TokensOrZero = Field(0, description="Tokens at the start of the prompt that all requests share")
    concurrency: int = Field(1, ge=1, le=100_000, description="Clients, each with one request at a time")
    think_s: float = Field(0, ge=0, le=86_400, description="Seconds that a client pauses between its requests")
    requests: int | None = Field(
        None, ge=1, le=10**9, description="Requests in all, from clients that start together; without it, no end"
    )


def _read_model(value: object) -> Model:
    if isinstance(value, Model):
        return value
    return model_from_json(value) if isinstance(value, dict) else find_model(str(value))


class Scenario(Settings):
    model: Annotated[Model, PlainValidator(_read_model)]
    quant: Annotated[str, AfterValidator(find_quant)]
    weights_gib: float | None = Field(None, ge=0.01, le=65536)
    machine: Machine = Field(default_factory=Machine)
    engine: Annotated[Engine, PlainValidator(read_engine)]
    workload: Workload = Field(default_factory=Workload)

    @model_validator(mode="wrap")
    @classmethod
    def _fill_defaults(cls, data: Any, validate: Any) -> Any:
        """With no quant, a scenario takes the one that its model's name or file implies, or the usual one."""
        if not isinstance(data, dict):
            return validate(data)
        fields = {"engine": {}, **data}
        if str(version := fields.pop("format", FORMAT)) != str(FORMAT):
            raise InputError(f"the scenario has format {str(version)[:20]}, and this release reads format {FORMAT}")
        if fields.get("quant") is not None:
            return validate(fields)
        scenario = validate(fields | {"quant": "F16"})
        named = quant_named_by(data["model"]) if isinstance(data["model"], str) else None
        return scenario.model_copy(update={"quant": named or default_quant(scenario.model, scenario.gguf)})

    @property
    def gguf(self) -> bool:
        """Whether the engine reads GGUF files rather than checkpoints."""
        return not isinstance(self.engine, Vllm)

    @property
    def weights(self) -> Weights:
        if isinstance(self.engine, Ollama):
            return weigh_for_ollama(self.model, self.quant, self.weights_gib)
        return weigh(self.model, self.quant, self.gguf, self.weights_gib)

    def with_engine(self, **changes: object) -> "Scenario":
        return self.model_copy(update={"engine": self.engine.changed(**changes)})

    def with_machine(self, **changes: object) -> "Scenario":
        return self.model_copy(update={"machine": self.machine.changed(**changes)})

    def with_workload(self, **changes: object) -> "Scenario":
        return self.model_copy(update={"workload": self.workload.changed(**changes)})

    def to_json(self) -> dict[str, Any]:
        """What `parse` reads back. It embeds a model that the catalogue lacks."""
        return {
            "format": FORMAT,
            "model": self.model.id if _in_catalogue(self.model) else model_to_json(self.model),
            "quant": self.quant,
            **({"weights_gib": self.weights_gib} if self.weights_gib else {}),
            "machine": self.machine.model_dump(mode="json", exclude_none=True),
            "engine": {"name": self.engine.name, **self.engine.model_dump(mode="json", exclude_defaults=True)},
            "workload": self.workload.model_dump(mode="json", exclude_none=True),
        }


def _in_catalogue(model: Model) -> bool:
    return knows(model.id) and find_model(model.id) == model
