"""Each engine turns a scenario into a placement."""

from memsim.engines.placement import Placement
from memsim.scenario import LlamaServer, Ollama, Scenario, Vllm


def place(scenario: Scenario) -> Placement:
    # Imported on use: one answer on the command line needs one engine, and starts sooner without the others.
    match scenario.engine:
        case Ollama() as options:
            from memsim.engines.ollama import place_ollama

            return place_ollama(scenario, options)
        case LlamaServer() as options:
            from memsim.engines.llamacpp import place_llama_server

            return place_llama_server(scenario, options)
        case Vllm() as options:
            from memsim.engines.vllm import place_vllm

            return place_vllm(scenario, options)
