"""A short way to ask for a llama-server placement."""

from memsim.engines import place
from memsim.scenario import Scenario
from memsim.units import MIB

LLAMA_8B = "meta-llama/Llama-3.1-8B-Instruct"
LLAMA_70B = "meta-llama/Llama-3.3-70B-Instruct"
QWEN_MOE = "Qwen/Qwen3-30B-A3B"
QWEN_HYBRID = "Qwen/Qwen3.5-35B-A3B"
GEMMA = "google/gemma-3-27b-it"
ROOMY = 2_000_000


def scenario_of(model=LLAMA_8B, gpus=(ROOMY,), quant="Q4_K_M", machine=None, workload=None, **options):
    """A number among `gpus` stands for a card with that many MiB free."""
    cards = [{"id": "rtx-4090", "memory_mib": gpu, "free_mib": gpu} if isinstance(gpu, int) else gpu for gpu in gpus]
    machine = {"gpus": cards, "ram_gib": 1024} | (machine or {})
    engine = {"name": "llama-server", **options}
    question = {"model": model, "quant": quant, "machine": machine, "engine": engine, "workload": workload or {}}
    return Scenario.parse(question)


def serve(*args, **options):
    return place(scenario_of(*args, **options))


def table(placement):
    """Weights, context and compute in whole MiB, for each GPU and then the host, as the engine prints them."""
    devices = (*placement.layout.gpus, placement.layout.ram)
    return [(each.weights // MIB, each.context // MIB, each.compute // MIB) for each in devices]
