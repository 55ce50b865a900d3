"""How each part of each device's memory was worked out."""

from collections.abc import Iterator

from memsim.engines.platform import default_backend, gpu_reserved_terms, ram_budget, ram_reserved_terms
from memsim.engines.vllm.allocation import PROCESS_BYTES, Allocation, Worker, host_bytes
from memsim.engines.vllm.launch import Launch
from memsim.engines.vllm.runtime import compute_terms, overhead_terms
from memsim.layout import DeviceMemory, Layout
from memsim.units import format_bytes, format_params, format_tokens, plural
from memsim.working import Part, Term


def memory_terms(allocation: Allocation, layout: Layout, device: str, part: Part) -> Iterator[Term]:
    launch, memory = allocation.launch, layout.devices()[device]
    if device == "ram":
        yield from _ram_terms(allocation, memory, part)
    if not device.startswith("gpu"):
        return
    rank = int(device.removeprefix("gpu"))
    if part == "overhead":
        yield from gpu_reserved_terms(launch.machine, default_backend(launch.machine), rank, not allocation.headless)
    if rank >= len(allocation.workers):
        return
    worker = allocation.workers[rank]
    match part:
        case "weights":
            yield from _weight_terms(launch, worker)
        case "context" if memory.context:
            yield _pool_term(launch, worker, memory.context)
        case "compute":
            yield from compute_terms(launch, worker.runtime, memory.compute)
        case "overhead":
            yield from overhead_terms(worker.runtime)


def _weight_terms(launch: Launch, worker: Worker) -> Iterator[Term]:
    model, stage, ranks, quant = launch.model, worker.stage, launch.tensor_parallel, launch.scenario.quant

    def in_layers(name: str, count: int, size: int, offloaded: int, sharing: int, meaning: str) -> Term:
        arithmetic = f"{plural(count, 'layer')} × {format_bytes(size / max(count, 1))}"
        arithmetic += f" - {format_bytes(offloaded)} offloaded to RAM" if offloaded else ""
        sliced = f", as sliced over {sharing} GPUs" if sharing > 1 else ""
        return Term(name, arithmetic, size - offloaded, f"{meaning} in {quant}{sliced}.")

    def sliced(name: str, size: int, shape: str, params: int, meaning: str) -> Term:
        over = f" ÷ {ranks} GPUs" if ranks > 1 else ""
        return Term(name, f"{shape} × {8 * size * ranks / max(params, 1):.3g} bits{over}", size, meaning)

    offloaded = worker.offloaded - worker.offloaded_experts
    yield in_layers("Layers", len(stage.layers), stage.shared, offloaded, ranks, "What every token passes through,")
    routed, sharing = sum(bool(model.layers[index].experts) for index in stage.layers), ranks * launch.replicas
    yield in_layers("Experts", routed, stage.experts, worker.offloaded_experts, sharing, "All the routed experts")

    table = f"{model.vocabulary:,} tokens × {model.width:,} values", model.vocabulary * model.width
    both = model.tied and launch.stages == 1
    meaning = "The table of tokens, which is the output layer too." if both else "The table of tokens."
    yield sliced("Input embedding", stage.embedding, *table, meaning)
    if both:
        yield Term("Output norm", f"{model.width:,} values", stage.output, "All that a tied output layer adds.")
    else:
        yield sliced("Output layer", stage.output, *table, "Turns the last layer's values into a score for each token.")
    tower = f"{format_params(model.vision_params)} parameters", model.vision_params
    yield sliced("Vision tower", stage.vision, *tower, "Loaded whether or not you send images.")
    positions = f"{format_tokens(model.context_length)} positions × {stage.rotary // model.context_length:,} bytes"
    yield Term("Rotary tables", positions, stage.rotary, "Sines and cosines for the model's whole context.")


def _pool_term(launch: Launch, worker: Worker, size: int) -> Term:
    blocks = size // worker.block_bytes
    arithmetic = f"{plural(blocks, 'block')} × {format_bytes(worker.block_bytes)}"
    share = f"{launch.utilization:g} × {format_bytes(worker.total)}"
    if worker.share < round(launch.utilization * worker.total):
        share = f"{format_bytes(worker.free)} free - {format_bytes(worker.free - worker.share)} margin"
    working = worker.share - worker.weights - worker.room
    room = f"{share} - {format_bytes(worker.weights)} weights - {format_bytes(working)} working memory"
    if size > worker.room:
        left = f"leaves {format_bytes(worker.room)}" if worker.room > 0 else "leaves nothing"
        request = f"one request of {format_tokens(launch.max_model_len)} tokens"
        return Term("KV pool", arithmetic, size, f"What {request} needs, while {room} {left}.")
    if blocks < worker.room // worker.block_bytes:
        return Term("KV pool", arithmetic, size, "Every GPU takes as many blocks as the one with the least room.")
    return Term("KV pool", f"{room} = {arithmetic}", size, "All that is left of vLLM's share, taken at the start.")


def _ram_terms(allocation: Allocation, ram: DeviceMemory, part: Part) -> Iterator[Term]:
    launch, gpus = allocation.launch, len(allocation.workers)
    if part == "weights" and gpus:
        arithmetic = f"{plural(gpus, 'GPU')} × {format_bytes(ram.weights / gpus)}"
        yield Term("Offloaded weights", arithmetic, ram.weights, "Pinned in RAM, and read over the bus in every step.")
    elif part == "weights":
        whole = f"the whole model in {launch.scenario.quant}"
        yield Term("Weights", whole, ram.weights, "Shown here because the machine has no GPU.")
    elif part == "overhead":
        yield from ram_reserved_terms(launch.machine)
        resident = ram.overhead - ram_budget(launch.machine).reserved
        arithmetic = f"(1 server + {plural(gpus, 'worker')}) × {format_bytes(PROCESS_BYTES)}"
        arithmetic += ", as far as there is room" if resident < host_bytes(launch) else ""
        yield Term(
            "vLLM's processes", arithmetic, resident, "A rough size for Python, PyTorch and the GPU's libraries."
        )
