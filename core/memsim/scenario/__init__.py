"""The question: a model, a machine, an engine and a workload. Settings are validated here and nowhere else."""

from memsim.scenario.machine import Machine
from memsim.scenario.options import ENGINES, Engine, LlamaServer, Ollama, Vllm
from memsim.scenario.scenario import Scenario, Workload

__all__ = ["ENGINES", "Engine", "LlamaServer", "Machine", "Ollama", "Scenario", "Vllm", "Workload"]
