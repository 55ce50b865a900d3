from memsim.scenario import Scenario
from memsim.sources.pasted import read_pasted


def read(text, gpus=("rtx-3090",), **fields):
    return read_pasted(text, Scenario.parse({"model": "Qwen/Qwen3-32B", "machine": {"gpus": gpus}} | fields))


def options(reading):
    return reading.scenario.engine.model_dump(exclude_defaults=True)


def subject(reading):
    return reading.scenario.model.id, reading.scenario.quant
