"""A short way to ask for a vLLM placement."""

from memsim.engines import place
from memsim.scenario import Scenario

H100 = "h100-sxm-80"
LLAMA_8B = "meta-llama/Llama-3.1-8B-Instruct"
LLAMA_70B = "meta-llama/Llama-3.3-70B-Instruct"


def serve(model=LLAMA_8B, quant=None, gpus=(H100,), machine=None, **options):
    machine = {"gpus": gpus, "ram_gib": 512} | (machine or {})
    engine = {"name": "vllm", "max_model_len": 8192} | options
    return place(Scenario.parse({"model": model, "quant": quant, "machine": machine, "engine": engine}))
