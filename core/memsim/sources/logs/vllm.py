"""vLLM's start-up log."""

import re
from typing import Any

from memsim.engines import place
from memsim.engines.platform import cuda_total
from memsim.scenario import Vllm
from memsim.sources.commands.flags import listed
from memsim.sources.commands.vllm import KNOWN_ARGUMENTS, apply_arguments, flag_for
from memsim.sources.logs.comparing import Allocated, compare, settle
from memsim.sources.logs.lines import NUMBER, from_last, last, last_size, last_whole
from memsim.sources.reading import Draft
from memsim.units import GIB, format_bytes

SIGN = re.compile(
    r"non-default args: |Initializing an? (?:V\d )?LLM engine|vLLM (?:API )?server version |Model loading took "
    r"|Available KV cache memory: | KV cache size: \d|Free memory on device |To serve at least one request"
)
_OUT_OF_MEMORY = (
    r"(?:CUDA|HIP) out of memory|is less than desired GPU memory utilization|To serve at least one request"
    r"|No available memory for the cache blocks"
)
_HINTS = {
    "weights": "the checkpoint keeps other layers unquantised than MemSim assumes, so open its folder",
    "context": "the pool is what the activations and CUDA graphs leave, and those vary with the kernels",
}
_SAME_TOTAL = 0.08
_BRACKETS = re.compile(r"\([^(){}\[\]]*\)|\{[^(){}\[\]]*\}|\[[^(){}\[\]]*\]")


def read_log(draft: Draft, text: str) -> None:
    run = from_last("non-default args: ", text)
    given = _fields(last(r"non-default args: \{(.{1,20000})\}", run), r"'(\w{1,60})': ")
    config = _fields(last(r" with config: (.{1,20000})", run), r"\b(\w{1,60})=")
    version = last(r"(?:LLM engine \(v|server version |█  version )(0\.\d{1,3}(?:\.\d{1,3})?)", text)
    if given or config or not draft.names_model:
        resolved = {name: config[name] for name in config.keys() & KNOWN_ARGUMENTS} | {"dtype": None}
        model = given.get("model_tag") or given.get("model") or config.get("model")
        apply_arguments(draft, resolved | given | {"model": model})
        unknown = [name for name in given if name not in (*KNOWN_ARGUMENTS, "model_tag")]
        draft.unmodelled += [
            listed(flag_for(name), "" if given[name] is True else str(given[name])) for name in unknown
        ]
    if version:
        draft.scenario = draft.scenario.with_engine(version=version)
    _add_missing_gpus(draft)

    allocated = _allocated(draft, run)
    length = last_whole("(?:Using max model len |max_seq_len=)", run)
    batch = last_whole("Chunked prefill is enabled with max_num_batched_tokens=", run)
    settle(draft, allocated, {"max_model_len": length, "max_num_batched_tokens": batch})
    compare(draft, allocated)


def _fields(text: str, before_value: str) -> dict[str, Any]:
    """The plain values of what Python printed. Those in brackets are other objects', and may have the same names."""
    for _ in range(8):
        text = _BRACKETS.sub("...", text)
    found = re.findall(rf"""{before_value}(?:'([^']*)'|"([^"]*)"|([^\s,]+))""", text)
    plain = {"True": True, "False": False, "None": None}
    values = {name: plain.get(bare, single or double or bare) for name, single, double, bare in found}
    return {name: value for name, value in values.items() if value is not None}


def _add_missing_gpus(draft: Draft) -> None:
    engine, machine = draft.scenario.engine, draft.scenario.machine
    assert isinstance(engine, Vllm)
    ranks = (engine.tensor_parallel_size or 1) * engine.pipeline_parallel_size * engine.data_parallel_size
    if not machine.gpus:
        draft.causes.append("vLLM's log does not name the GPU. Choose or detect yours, and paste the log again.")
    elif ranks > len(machine.gpus) and not machine.unified:
        draft.scenario = draft.scenario.with_machine(gpus=machine.gpus[:1] * ranks)
        draft.notes.append(f"The log has {ranks} GPUs and does not name them, so all are the {machine.gpus[0].name}.")


def _allocated(draft: Draft, run: str) -> Allocated:
    """Of one GPU: every rank takes the same."""
    pool = last_size(r"KV cache blocks \(", run, r"\) fit within")  # From 0.34, the next is only a first guess.
    pool = pool or last_size("Available KV cache memory: ", run) or last_size(r"available KV cache memory \(", run)
    weights = last_size("(?:Model loading|Loading model weights) took ", run)
    tokens = last(r" KV cache size: (\d[\d,]{0,14}) tokens", run)
    allocated = Allocated(
        pool_tokens=int(tokens.replace(",", "")) if tokens else None,
        out_of_memory=bool(re.search(_OUT_OF_MEMORY, run)),
        hints=_HINTS,
    )
    if not (gpus := draft.scenario.machine.gpus):
        return allocated
    # Where the pool is too small, MemSim shows what it would have to be.
    sizes = {"weights": weights, "context": None if allocated.out_of_memory else pool}
    allocated.sizes = {("gpu0", part): size for part, size in sizes.items() if size}

    ours = cuda_total(gpus[0])
    if start := re.search(rf"Free memory on device (?:\S+ )?\(({NUMBER})/({NUMBER}) GiB\)", run):
        free, total = (round(float(each) * GIB) for each in start.groups())
        if gpus[0].unified or abs(total - ours) < _SAME_TOTAL * ours:
            allocated.free = {0: free}
        else:
            _blame_gpu(draft, f"has {format_bytes(total)}")
    elif weights and pool and not gpus[0].unified:
        share = float(str(place(draft.scenario).settings["gpu_memory_utilization"]))
        if not 0.6 < (weights + pool) / share / ours < 1:
            _blame_gpu(draft, f"gave {format_bytes(weights + pool)} to the weights and the pool")
    return allocated


def _blame_gpu(draft: Draft, evidence: str) -> None:
    name = draft.scenario.machine.gpus[0].name
    draft.causes.append(f"The log's GPU {evidence}, so it is probably no {name}. Choose it, and paste the log again.")
