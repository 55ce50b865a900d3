"""What all settings share: they are frozen, forgive letter case, and explain a mistake in one line."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from memsim.errors import InputError, unknown
from memsim.units import KIB, MIB

if TYPE_CHECKING:
    from pydantic_core import ErrorDetails

MOST_TOKENS = 16 * MIB


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    @classmethod
    def parse(cls, data: object) -> Self:
        """Like the constructor, but a mistake raises `InputError`."""
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            raise InputError(_explain(error.errors()[0])) from None

    def changed(self, **changes: object) -> Self:
        """A validated copy."""
        return self.parse({name: getattr(self, name) for name in self.model_fields_set} | changes)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_options(cls, data: object) -> object:
        if isinstance(data, dict):
            for name in data.keys() - cls.model_fields:
                raise unknown("option", str(name), cls.model_fields)
        return data


def one_of(kind: str, names: Iterable[str]) -> BeforeValidator:
    """Accepts these names in any letter case."""
    known = {name.lower(): name for name in names}

    def choose(value: object) -> str:
        if name := known.get(str(value).strip().lower()):
            return name
        raise unknown(kind, str(value), known.values())

    return BeforeValidator(choose)


def _expand_tokens(value: Any) -> Any:
    """Reads 8K, 1.5M and 32,768."""
    if not isinstance(value, str):
        return value
    text = value.strip().upper().replace(",", "")
    unit = {"K": KIB, "M": MIB}.get(text[-1:], 1)
    try:
        return round(float(text[:-1]) * unit) if unit > 1 else int(text)
    except (ValueError, OverflowError):
        raise InputError(f"{value[:100]!r} is not a number of tokens, such as 4096 or 32K") from None


Tokens = Annotated[int, Field(ge=1, le=MOST_TOKENS), BeforeValidator(_expand_tokens)]
TokensOrZero = Annotated[int, Field(ge=0, le=MOST_TOKENS), BeforeValidator(_expand_tokens)]


def _explain(error: "ErrorDetails") -> str:
    # A union adds the type that it tried to the path: "constrained-int".
    path = ".".join(str(part) for part in error["loc"] if str(part).replace("_", "").isalnum())
    if error["type"] == "missing":
        return f"{path} is missing"
    if error["type"] == "value_error":
        message = str(error["ctx"]["error"])
    else:
        expected = "should be a JSON object" if error["type"] == "model_type" else error["msg"].removeprefix("Input ")
        message = f"{expected}, not {str(error['input'])[:100]!r}"
    return f"{path}: {message}" if path else message if error["type"] == "value_error" else f"a scenario {message}"
