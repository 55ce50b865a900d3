"""What every way of importing a model gives."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import NamedTuple

from memsim.errors import InputError
from memsim.models.model import Model
from memsim.models.quants import default_quant
from memsim.models.stored import CONTROL_CHARACTER
from memsim.scenario import Ollama, Scenario
from memsim.scenario.options import Engine


@dataclass(frozen=True)
class Imported:
    name: str  # What it is kept under.
    model: Model
    num_ctx: int | None = None  # From an Ollama model's own parameters.
    notes: tuple[str, ...] = ()  # About the files as they are now, so not kept.

    @property
    def quant(self) -> str:
        return self.model.file_quant or self.model.native_quant

    def engine_for(self, engine: Engine) -> Engine:
        """Ollama gives a model its own `num_ctx` unless it is asked for another."""
        if self.num_ctx and isinstance(engine, Ollama) and engine.num_ctx is None:
            return engine.changed(num_ctx=self.num_ctx)
        return engine

    def applied_to(self, scenario: Scenario) -> Scenario:
        """The scenario with this model, in its own quant if the engine reads that kind of file."""
        quant = default_quant(self.model, scenario.gguf)
        return scenario.changed(
            model=self.model, quant=quant, weights_gib=None, engine=self.engine_for(scenario.engine)
        )


class Choice(NamedTuple):
    source: str  # What to give `import_model`.
    label: str
    bytes: int


class SeveralModels(InputError):
    """A folder or a repository holds more than one GGUF, so the user has to pick."""

    def __init__(self, place: str, choices: list[Choice]) -> None:
        usual = next((each for each in choices if each.label == "Q4_K_M"), choices[0])
        super().__init__(f"{place} holds {len(choices)} GGUF models; name one, such as {usual.source}")
        self.choices = choices


class Cancelled(Exception):
    """The user stopped an import."""


def display_name(text: str, most: int = 200) -> str:
    """A file's name can hold line breaks and terminal codes."""
    return CONTROL_CHARACTER.sub("?", text[:most]).strip() or "model"


@contextmanager
def one_line_errors() -> Iterator[None]:
    """Messages quote names from files."""
    try:
        yield
    except InputError as error:
        error.args = (display_name(str(error), most=5000),)
        raise


def with_caveat(model: Model, caveat: str) -> Model:
    return replace(model, caveat=f"{model.caveat} {caveat}" if model.caveat else caveat)
