"""Finds the engine's own command among scripts, wrappers and `docker run`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import pairwise

from memsim.sources.commands.words import expanded, note_assignments, statements

_PROGRAMS = {
    "llama-server": "llama-server",
    "llama": "llama-server",
    "vllm": "vllm",
    "vllm.entrypoints.openai.api_server": "vllm",
}
_WITH_VERB = {"vllm", "llama"}
_IMAGES = {"llama.cpp": "llama-server", "llama-server": "llama-server", "vllm": "vllm"}
_CONTAINER_TOOLS = {"docker", "podman", "nerdctl", "container"}
_CONTAINER_SWITCH = re.compile(
    r"-[ditPq]+|--(rm|init|privileged|detach|interactive|tty|read-only|replace|no-\S+|oom-kill-disable|quiet|publish-all|sig-proxy)"
)
_CONTAINER_LIMITS = {"-m", "--memory", "--cpus", "--cpuset-cpus"}


@dataclass
class Invocation:
    engine: str
    arguments: list[str]
    variables: dict[str, str]
    image: str = ""
    limits: list[str] = field(default_factory=list)  # Of the container.


def find_invocations(text: str, inherited: Mapping[str, str] | None = None) -> list[Invocation]:
    found, variables = [], dict(inherited or {})
    for statement in statements(text):
        words = [each for word in statement for each in expanded(word, variables)]
        names = list(map(_program_name, words))
        start = next((index for index, name in enumerate(names) if name in _PROGRAMS), len(words))
        note_assignments(words[:start], variables)
        runs = [
            index for index, (tool, verb) in enumerate(pairwise(names)) if tool in _CONTAINER_TOOLS and verb == "run"
        ]
        found.append(_in_container(words[runs[0] + 2 :], variables) if runs else _direct(words, variables))
    return [each for each in found if each]


def _program_name(word: str) -> str:
    return re.split(r"[/\\>]", word.removeprefix("ExecStart=")[-100:])[-1].lower().removesuffix(".exe")


def _direct(words: list[str], variables: dict[str, str]) -> Invocation | None:
    for index, name in enumerate(map(_program_name, words)):
        arguments = words[index + 1 :]
        if name in _WITH_VERB:
            if arguments[:1] in (["serve"], ["server"]):
                return Invocation(_PROGRAMS[name], arguments[1:], dict(variables))
        elif name in _PROGRAMS and (arguments[0][:1] == "-" if arguments else all("=" in it for it in words[:index])):
            return Invocation(_PROGRAMS[name], arguments, dict(variables))
    match words[-3:]:
        case [shell, "-c" | "-lc", script] if _program_name(shell) in ("sh", "bash"):
            return next(iter(find_invocations(script, variables)), None)
    return None


def _in_container(words: list[str], variables: dict[str, str]) -> Invocation | None:
    rest, limits, entry = iter(words), [], []
    for word in rest:
        if not word.startswith("-"):
            break
        option, equals, value = word.partition("=")
        if not equals and not _CONTAINER_SWITCH.fullmatch(option):
            value = next(rest, "")
        if option in ("-e", "--env"):
            note_assignments([value], variables)
        elif option == "--gpus" and (devices := re.fullmatch(r'"?device=([\d,]+)"?', value)):
            variables["CUDA_VISIBLE_DEVICES"] = devices[1]
        elif option == "--entrypoint":
            entry = [value]
        elif option in _CONTAINER_LIMITS:
            limits.append(f"docker run {option} {value}")
    else:
        return None
    arguments = list(rest)
    engine = next((engine for sign, engine in _IMAGES.items() if sign in word.lower()), None)
    invocation = _direct([*entry, *arguments], variables) or (engine and Invocation(engine, arguments, variables))
    if not invocation:
        return None
    invocation.image, invocation.limits = word, limits
    return invocation
