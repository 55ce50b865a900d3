"""A pasted command as a scenario."""

import re

from memsim.errors import InputError
from memsim.scenario import Scenario
from memsim.sources.commands.compose import as_docker_runs
from memsim.sources.commands.flags import keep_visible_gpus, listed
from memsim.sources.commands.invocation import find_invocations
from memsim.sources.commands.llama_server import read_llama_server
from memsim.sources.commands.ollama import is_for_ollama, read_ollama
from memsim.sources.commands.posted import as_typed
from memsim.sources.commands.vllm import read_vllm
from memsim.sources.reading import Draft, Reading
from memsim.units import KIB, format_bytes

LONGEST_COMMAND = 64 * KIB
_KINDS = {"ollama": "Ollama setup", "llama-server": "llama-server command", "vllm": "vLLM command"}
_READERS = {"llama-server": read_llama_server, "vllm": read_vllm}
_ENGINE_VARIABLE = re.compile(r"(?!\w*VISIBLE_DEVICES)(GGML|LLAMA(?!_ARG)|VLLM|PYTORCH|NCCL|CUDA|HSA)_\w+")


def read_command(text: str, base: Scenario) -> Reading | None:
    """None if the text holds no engine's command. The machine and the workload are those of `base`."""
    draft = draft_command(text, base)
    return draft.finish(_KINDS[draft.scenario.engine.name]) if draft else None


def draft_command(text: str, base: Scenario) -> Draft | None:
    if len(text) > LONGEST_COMMAND:
        raise InputError(f"the text is no log, and longer than a command may be: {format_bytes(LONGEST_COMMAND)}")
    text = as_typed(text)
    for_others = re.search(r"(?i)llama-server|llama\.cpp|vllm|\bllama(?:\.exe)? serve", text)
    for_ollama = is_for_ollama(text)
    if not for_others and not for_ollama:
        return None
    draft = Draft(base)
    try:
        invocations = (find_invocations(as_docker_runs(text)) or find_invocations(text)) if for_others else []
    except InputError:
        if not for_ollama:
            raise
        invocations = []  # The prompt in a Modelfile may mention anything.
    if not invocations:
        if not for_ollama:
            return None
        read_ollama(draft, text)
        return draft

    invocation = max(invocations, key=lambda each: len(each.arguments))
    if (count := sum(bool(each.arguments) for each in invocations)) > 1:
        draft.notes.append(f"Of the {count} commands in the text, this is the longest.")
    keep_visible_gpus(draft, invocation.variables)
    _READERS[invocation.engine](draft, invocation)
    tuning = (listed(name, value, "=") for name, value in invocation.variables.items() if _ENGINE_VARIABLE.match(name))
    draft.unmodelled += [*tuning, *invocation.limits]
    return draft
