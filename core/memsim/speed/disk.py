"""Reading from the SSD: when the model loads, and in every step if mapped weights outgrow RAM.

The figures for a spill were measured with llama.cpp b9222 on files of 0.8 to 1.46 times the free RAM.
"""

from memsim.engines.placement import Placement
from memsim.layout import Layout
from memsim.scenario import Scenario
from memsim.speed.spent import Spent
from memsim.units import GB

# From this much more than RAM holds, each page of a dense model is evicted just before its next turn.
CLIFF_EXCESS = 0.09
# What page faults add to the drive's own time: with read-ahead, and for experts scattered over the file.
SEQUENTIAL_FAULT_S_PER_GB = 0.155
SCATTERED_FAULT_S_PER_GB = 0.8
# From the start of the process to the first request, apart from the weights. vLLM compiles and captures graphs.
START_S = {"llama.cpp": 1.0, "vllm": 25.0, "vllm with graphs": 60.0}


def spill(
    layout: Layout, dense_bytes: float, expert_bytes: float, all_expert_bytes: float, reread: float, ssd_gb_s: float
) -> Spent:
    """For one pass that reads `dense_bytes` and `expert_bytes` of the weights that the host keeps."""
    held = max(0, dense_bytes + all_expert_bytes - layout.ssd.weights)
    # Weights that every token uses stay cached for as long as they fit by themselves.
    dense_missing = max(0, dense_bytes - held)
    from_dense = max(dense_missing, dense_bytes * min(1, dense_missing / (CLIFF_EXCESS * held + 1)))
    from_experts = expert_fault_s = 0.0
    if all_expert_bytes:
        missing, touched = min(1, layout.ssd.weights / all_expert_bytes), expert_bytes / all_expert_bytes
        # A batch that touches every expert sweeps the file, as a dense model does.
        swept = touched**2
        sweep_missing = min(1, missing / CLIFF_EXCESS)
        from_experts = expert_bytes * (swept * sweep_missing + (1 - swept) * min(1, missing * reread))
        expert_fault_s = swept * SEQUENTIAL_FAULT_S_PER_GB + (1 - swept) * SCATTERED_FAULT_S_PER_GB
    drive_s = 1 / ssd_gb_s
    seconds = (from_dense * (drive_s + SEQUENTIAL_FAULT_S_PER_GB) + from_experts * (drive_s + expert_fault_s)) / GB
    size = from_dense + from_experts
    return Spent("spill", "SSD", seconds, (size, ssd_gb_s * GB, seconds - size * drive_s / GB))


def loading(scenario: Scenario, placement: Placement) -> tuple[Spent, Spent]:
    """From a cold page cache."""
    kernels = placement.kernels
    start = "llama.cpp" if scenario.gguf else "vllm with graphs" if kernels.graph_tokens else "vllm"
    size, bytes_s = scenario.weights.bytes, scenario.machine.ssd_gb_s * GB
    faults_s = size / GB * SEQUENTIAL_FAULT_S_PER_GB
    reading = Spent("load", "SSD", size / bytes_s + faults_s, (size, bytes_s, faults_s))
    return reading, Spent("start", "launches", START_S[start], (START_S[start],))
