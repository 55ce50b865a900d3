"""A Modelfile, `ollama run` and OLLAMA_* variables, however they are set (parser/parser.go, envconfig/config.go).

A Modelfile is no shell script, and its prompts hold stray quotes, so this searches the text instead of splitting it.
"""

import re
from collections.abc import Mapping
from typing import Any

from memsim.scenario import Ollama
from memsim.sources.commands.flags import VISIBLE_DEVICES, is_on, keep_visible_gpus, listed
from memsim.sources.naming import choose_model
from memsim.sources.reading import Draft

VARIABLES = {
    "OLLAMA_CONTEXT_LENGTH": "num_ctx",
    "OLLAMA_NUM_PARALLEL": "num_parallel",
    "OLLAMA_KV_CACHE_TYPE": "kv_cache_type",
    "OLLAMA_FLASH_ATTENTION": "flash_attention",
}
_PARAMETERS = ("num_ctx", "num_gpu", "num_batch", "use_mmap")
_AUTOMATIC = {"num_ctx": "0", "num_parallel": "0", "num_gpu": "-1"}

_START = r"""(?:^[ \t]*|['"]|\\n)"""  # Of a line, or of a string that a shell writes as one.
_PROSE = re.compile(r'(?ims)""".*?"""|^[ \t]*(?:TEMPLATE|SYSTEM|LICENSE|MESSAGE)[ \t]+(?!""")(?:"[^"]*"|[^\n]*)')
_COMMENT = re.compile(r"(?m)^[ \t]*#.*")
_FROM = re.compile(rf"""(?m){_START}(?:FROM|from)[ \t]+"?((?:[^'"\n\\]|\\(?!n[A-Z]))+)""")
_SHOWN_FROM = re.compile(r"(?m)^# FROM (\S+)")  # `ollama show` names the tag here, and a blob in the FROM line.
_RUN = re.compile(r"""\bollama(?:\.exe)? (?:run|pull) +(?:--(?:keepalive +|format +)?\S+ +)*['"]?([^\s'";]+)""")
_PARAMETER = re.compile(rf"""(?im)(?:{_START}|/set )PARAMETER[ \t]+(\w+)[ \t]+"?([^\s'"\\]*)""")
_ADAPTER = re.compile(r"(?im)^[ \t]*(ADAPTER|DRAFT)[ \t]+(.+)")
_VARIABLE = re.compile(
    rf"""\b(OLLAMA_[A-Z_]+|{"|".join(VISIBLE_DEVICES)})['"]?(?:[ \t]*[=:,][ \t]?|[ \t]+)['"]?([^\s'";&]*)"""
)


def is_for_ollama(text: str) -> bool:
    named = any(name.startswith("OLLAMA_") for name, _ in _VARIABLE.findall(text))
    modelfile = re.search(r"(?m)^[ \t]*(?:FROM[ \t]+\S|from[ \t]+\S+[ \t]*$)", text) or _PARAMETER.search(text)
    dockerfile = re.search(r"(?m)^(?:RUN|COPY|CMD|ENTRYPOINT) ", text)
    return bool(named or (modelfile and not dockerfile) or _RUN.search(text) or re.search(r"\bollama serve\b", text))


def read_ollama(draft: Draft, text: str) -> None:
    code = _COMMENT.sub("", _PROSE.sub("", text))
    variables = dict(_VARIABLE.findall(code))
    parameters = {name.lower(): value for name, value in _PARAMETER.findall(code)}
    # A model's own num_ctx wins over the server's.
    own = {name: parameters.pop(name) for name in _PARAMETERS if name in parameters}
    draft.set_engine(Ollama, options_from(variables, own))
    sources = [name.strip() for name in (_FROM.findall(code) or _RUN.findall(code))[:1]]
    is_file = any(name.lower().endswith(".gguf") for name in sources)
    choose_model(draft, [*_SHOWN_FROM.findall(text)[:1], *sources], usual_quant=not is_file)
    keep_visible_gpus(draft, variables)

    known = {*VARIABLES, *VISIBLE_DEVICES, "OLLAMA_VULKAN"}  # An estimate turns Vulkan on where a GPU needs it.
    draft.unmodelled += [listed(name, value, "=") for name, value in variables.items() if name not in known]
    draft.unmodelled += [listed(f"PARAMETER {name}", value) for name, value in parameters.items()]
    draft.unmodelled += [listed(*line) for line in _ADAPTER.findall(code)]


def options_from(variables: Mapping[str, str], options: Mapping[str, Any]) -> dict[str, Any]:
    given = {option: variables[name] for name, option in VARIABLES.items() if variables.get(name)} | dict(options)
    given = {name: value for name, value in given.items() if value and value != _AUTOMATIC.get(name)}
    switches = {name: is_on(given[name]) for name in given.keys() & {"flash_attention", "use_mmap"}}
    return given | switches
