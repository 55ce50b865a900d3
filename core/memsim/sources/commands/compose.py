"""A Compose file's services as the `docker run` commands that they stand for."""

import re
import shlex
from itertools import takewhile

_IMAGE = re.compile(r"( +)image: *(\S+)")
_MOST_SERVICES = 64


def as_docker_runs(text: str) -> str:
    lines = [line for line in text.split("\n") if line.strip() and not line.lstrip().startswith("#")]
    images = [(index, found) for index, line in enumerate(lines) if (found := _IMAGE.match(line))]
    return "\n".join(_docker_run(lines, index, *found.groups()) for index, found in images[:_MOST_SERVICES])


def _docker_run(lines: list[str], index: int, indent: str, image: str) -> str:
    start = index - len(list(takewhile(lambda line: line.startswith(indent), reversed(lines[:index]))))
    service = "\n".join(line[len(indent) :] for line in takewhile(lambda line: line.startswith(indent), lines[start:]))
    variables = [f"-e {_assignment(each)}" for each in _items(service, "environment")]
    devices = re.findall(r"\b\d+\b", "".join(re.findall(r"device_ids: *(\[.*)", service)))
    gpus = [f"--gpus device={','.join(devices)}"] * bool(devices)
    command = [each for key in ("entrypoint", "command", "args") for each in _items(service, key)]
    return " ".join(["docker run", *variables, *gpus, image, *command])


def _assignment(item: str) -> str:
    return shlex.quote(re.sub(r"^(\w+): +", r"\1=", re.sub("['\"]", "", item)))


def _items(service: str, key: str) -> list[str]:
    """Of a value that is one string, a block of lines, or a list in either of YAML's forms."""
    found = re.search(rf"(?m)^{key}: *(?:[>|]-?)?(.*(?:\n[ -].*)*)", service)
    value = re.sub(r"\s#.*", "", found[1]).strip() if found else ""
    if value.startswith("["):
        return re.findall(r""""[^"]*"|'[^']*'|[^\s,\[\]]+""", value)
    value = re.sub(r"""(?s)^(["'])(.*)\1$""", r"\2", value)
    return [line.strip().removeprefix("- ") for line in value.splitlines()]
