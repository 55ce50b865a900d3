"""The `memsim` command."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from memsim import __version__
from memsim.errors import InputError, unknown

BAD_INPUT = 2
# Each command's module in this package. Only the one that is asked for is imported, so that it starts sooner.
MODULES = {
    "estimate": "estimate",
    **dict.fromkeys(("advise", "tune", "shortlist", "size"), "advice"),
    **dict.fromkeys(("models", "gpus"), "catalogues"),
    "import": "importing",
    **dict.fromkeys(("detect", "machines"), "machines"),
    "read": "reading",
    "calibrate": "calibrate",
}


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(message)


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A name may have letters that the terminal lacks.
    try:
        options = _parse(sys.argv[1:] if arguments is None else arguments)
        options.run(options)
        sys.stdout.flush()
    except InputError as error:
        print(f"memsim: {error}", file=sys.stderr)
        return BAD_INPUT
    except BrokenPipeError:
        # A reader such as `head` has seen enough. Python flushes once more at exit, which must not fail.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0


def _parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = Parser(prog="memsim", description="How an LLM sits across VRAM, RAM and SSD, and how fast it serves.")
    parser.add_argument("--version", action="version", version=f"memsim {__version__}")
    parser.set_defaults(run=lambda _: parser.print_help(), flags=("--help", "--version"))
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    command = arguments[0] if arguments and not arguments[0].startswith("-") else None
    if command is not None and command not in MODULES:
        raise unknown("command", command, MODULES)
    for module in [MODULES[command]] if command else dict.fromkeys(MODULES.values()):
        import_module(f"{__name__}.{module}").add_commands(commands)
    options, extra = parser.parse_known_args(arguments)
    if misspelt := [word.partition("=")[0] for word in extra if word.startswith("-")]:
        raise unknown("option", misspelt[0], options.flags)
    if extra:
        raise InputError(f"unexpected argument {extra[0]!r}; put quotes around a value with spaces")
    return options
