"""A pasted start-up log as a scenario, with what the engine allocated beside our figures."""

import re
from contextlib import suppress

from memsim.errors import InputError
from memsim.scenario import ENGINES, Scenario
from memsim.sources.commands import LONGEST_COMMAND, draft_command
from memsim.sources.logs import llama_server, ollama, ollama_ps, vllm
from memsim.sources.reading import Draft, Reading

# Ollama's log holds llama.cpp's lines too, so it comes first.
_KINDS = (
    ("Ollama log", "ollama", ollama.SIGN, ollama.read_log),
    ("ollama ps", "ollama", ollama_ps.SIGN, ollama_ps.read_table),
    ("vLLM log", "vllm", vllm.SIGN, vllm.read_log),
    ("llama-server log", "llama-server", llama_server.SIGN, llama_server.read_log),
)
_COLOUR = re.compile(r"(?:\x1b|#033|\^\[|←)\[[0-9;]{0,20}m")  # As a terminal, syslog and cmd keep it.


def read_log(text: str, base: Scenario) -> Reading | None:
    """None if the text is no log."""
    text = _COLOUR.sub("", text).replace("\xa0", " ")
    for kind, engine, sign, read in _KINDS:
        if found := sign.search(text):
            draft = _typed_command(text[: text.rfind("\n", 0, found.start()) + 1], base, engine)
            if not draft:
                draft = Draft(base)
                if kind != "ollama ps" or base.engine.name != engine:  # The table tells too little to start afresh.
                    draft.set_engine(ENGINES[engine], {})
            read(draft, text)
            return draft.finish(kind)
    return None


def _typed_command(above: str, base: Scenario, engine: str) -> Draft | None:
    """A copy of a terminal starts with the command, which tells what the log leaves out."""
    with suppress(InputError):
        if (draft := draft_command(above[-LONGEST_COMMAND:], base)) and draft.scenario.engine.name == engine:
            return draft
    return None
