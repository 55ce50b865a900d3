import pytest

from memsim.engines import place
from memsim.scenario import Scenario


@pytest.fixture
def ollama():
    """Places a model. A number among `gpus` stands for a 24 GB card with that many MiB free."""

    def run(model="Llama-3.1-8B-Instruct", gpus=("rtx-4090",), quant=None, ram_gib=128, os=None, **options):
        cards = [{"id": "rtx-4090", "free_mib": gpu} if isinstance(gpu, int) else gpu for gpu in gpus]
        machine = {"gpus": cards, "ram_gib": ram_gib, "os": os}
        engine = {"name": "ollama", **options}
        return place(Scenario.parse({"model": model, "quant": quant, "machine": machine, "engine": engine}))

    return run
