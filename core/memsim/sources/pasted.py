"""Whatever text a user pastes, as a scenario."""

import re
from itertools import chain
from pathlib import Path

from memsim.errors import InputError
from memsim.scenario import Scenario
from memsim.sources.benchmarks import read_benchmark
from memsim.sources.commands import read_command
from memsim.sources.files import parse_object
from memsim.sources.logs import read_log
from memsim.sources.reading import Reading
from memsim.sources.scenario_file import with_model_read
from memsim.units import MIB, format_bytes

LONGEST_TEXT = 8 * MIB
WHAT_IS_READ = (
    "a llama-server or vllm serve command, a Modelfile or OLLAMA_* settings, an engine's start-up log, "
    "the output of ollama ps or of a benchmark, or a scenario's JSON"
)
_FENCE = re.compile(r"```\w*([^`]*)```")
_KEYS = "format|model|quant|weights_gib|machine|engine|workload"
_SCENARIO = re.compile(rf'(?s)\s*\{{\s*"({_KEYS})"(?!.*"(messages|prompt)":)')  # A request to a server has a model too.


def read_pasted(text: str, base: Scenario) -> Reading:
    """What the text does not tell stays as it is in `base`. Nothing is run, and the network is not used."""
    if len(text) > LONGEST_TEXT:
        raise InputError(f"the text is longer than the limit of {format_bytes(LONGEST_TEXT)}; paste only the start-up")
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    for reader in (read_benchmark, _read_scenario, read_log, read_command):
        if reading := reader(text, base):
            return reading
    raise InputError(f"the text is {'nothing that MemSim reads' if text.strip() else 'empty'}; give it {WHAT_IS_READ}")


def _read_scenario(text: str, base: Scenario) -> Reading | None:
    fenced = (found[1] for found in _FENCE.finditer(text))
    if not (text := next(filter(_SCENARIO.match, chain([text], fenced)), "")):
        return None
    return Reading("scenario", Scenario.parse(with_model_read(parse_object(text, "the scenario"), Path())))
