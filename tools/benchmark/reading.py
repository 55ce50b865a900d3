"""Model files, pasted text and saved scenarios, read from Python. Each is read once, as a user would."""

import json

from memsim.estimate import estimate
from memsim.scenario import Scenario
from memsim.sources.models.importing import import_model
from memsim.sources.pasted import read_pasted
from memsim.sources.store import data_folder
from tools.benchmark import samples
from tools.benchmark.cases import CASES, LARGE, SMALL
from tools.benchmark.timing import Clock, Result


def measure(case: str, clock: Clock) -> list[Result]:
    large, folder = case == LARGE, data_folder()
    scenario, small = Scenario.parse(CASES[case]), Scenario.parse(CASES[SMALL])
    gguf, config = samples.write_gguf(folder, large), samples.write_config(folder, large)
    return [
        Result("GGUF header", clock.time(import_model, str(gguf)), 50),
        Result("`config.json`", clock.time(import_model, str(config))),
        Result("Pasted command", clock.time(read_pasted, estimate(scenario).placement.command, scenario)),
        Result("Pasted scenario", clock.time(read_pasted, json.dumps(scenario.to_json()), small)),
        Result("Pasted log", clock.time(read_pasted, samples.log(large), small)),
        Result("Calibration", clock.time(read_pasted, samples.llama_bench(large), small)),
    ]
