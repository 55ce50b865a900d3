"""Named machines that are kept."""

from memsim.errors import InputError, unknown
from memsim.scenario import Machine
from memsim.sources.store import Shelf

LONGEST_NAME = 100
_SHELF = Shelf("machines")


def machine_names() -> list[str]:
    return _SHELF.names()


def kept_name(name: str) -> str | None:
    return _SHELF.spelling(name)


def save_machine(name: str, machine: Machine) -> str:
    """Replaces a machine of the same name in any letter case. Returns the name that it is kept under."""
    name = name.strip()
    if not 0 < len(name) <= LONGEST_NAME or not name.isprintable():
        raise InputError(f"a machine's name is one line of 1 to {LONGEST_NAME} characters")
    name = kept_name(name) or name
    _SHELF.write(name, machine.model_dump(mode="json", exclude_none=True))
    return name


def load_machine(name: str) -> Machine:
    data = _SHELF.read(_known_name(name))
    try:
        return Machine.parse(data)
    except InputError as error:
        raise InputError(f"the saved machine {name!r} can't be used: {error}") from None


def remove_machine(name: str) -> None:
    _SHELF.remove(_known_name(name))


def _known_name(name: str) -> str:
    if kept := kept_name(name):
        return kept
    if names := machine_names():
        raise unknown("machine", name, names)
    raise InputError(f"unknown machine {name[:100]!r}; none is saved yet: try `memsim detect --save NAME`")
