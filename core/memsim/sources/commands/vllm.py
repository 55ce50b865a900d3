"""A `vllm serve` command (engine/arg_utils.py)."""

import re
from collections.abc import Mapping
from typing import Any

from memsim.engines.vllm.launch import resolve
from memsim.engines.vllm.splitting import needs_whole_experts
from memsim.scenario import Vllm
from memsim.scenario.options import VLLM_CACHE_TYPES
from memsim.sources.commands.flags import by_spelling, listed, read_flags
from memsim.sources.commands.invocation import Invocation
from memsim.sources.naming import choose_model, identify, quant_in
from memsim.sources.reading import Draft

_VALUED = by_spelling(
    {
        "max_model_len": "--max-model-len",
        "tensor_parallel_size": "-tp --tensor-parallel-size --tensor-parallel",
        "pipeline_parallel_size": "-pp --pipeline-parallel-size",
        "data_parallel_size": "-dp --data-parallel-size",
        "gpu_memory_utilization": "--gpu-memory-utilization",
        "kv_cache_dtype": "--kv-cache-dtype",
        "max_num_seqs": "--max-num-seqs",
        "max_num_batched_tokens": "--max-num-batched-tokens",
        "cpu_offload_gb": "--cpu-offload-gb",
        "model": "--model",
        "dtype": "--dtype",
        "quantization": "-q --quantization",
    }
)
_SWITCHES = by_spelling(
    {
        "enforce_eager": "--enforce-eager",
        "!enforce_eager": "--no-enforce-eager",
        "enable_prefix_caching": "--enable-prefix-caching",
        "!enable_prefix_caching": "--no-enable-prefix-caching",
        "enable_expert_parallel": "-ep --enable-expert-parallel",
        "trust_remote_code": "--trust-remote-code",  # Or it would take a model's name that follows for its value.
    }
)
KNOWN_ARGUMENTS = {name.lstrip("!") for name in (*_VALUED.values(), *_SWITCHES.values())}
_DTYPES = {"bfloat16": "BF16", "float16": "FP16", "half": "FP16"}
_BITS, _BY_BITS = re.compile(r"(?i)(?<![a-z0-9])(?:int(4)|([48])-?bit)"), {"4": "GPTQ", "8": "INT8"}
_UNITS = {"k": 10**3, "m": 10**6}  # Capitals are powers of two, as in a scenario.


def read_vllm(draft: Draft, invocation: Invocation) -> None:
    given = read_flags(invocation.arguments, _VALUED, _SWITCHES)
    model, *stray = [*given.lists.get("model", ())[-1:], *given.positional] or [""]
    draft.unmodelled += [*given.others, *(listed("", word) for word in stray)]
    release = re.search(r":v?(0\.[0-9]{1,3}(?:\.[0-9]{1,3})?)", invocation.image)
    apply_arguments(draft, {**given.values, **given.switches, "model": model, "version": release and release[1]})


def apply_arguments(draft: Draft, arguments: Mapping[str, Any]) -> None:
    """By the names that vLLM gives them, in its flags and in its log alike."""
    # A scenario without a tensor-parallel size spreads over all of its GPUs; the engine takes one.
    options = {"tensor_parallel_size": 1} | {name: arguments[name] for name in arguments.keys() & Vllm.model_fields}
    for name in ("max_model_len", "max_num_batched_tokens"):
        if short := re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]{1,9})?)([km])", str(options.get(name))):
            options[name] = round(float(short[1]) * _UNITS[short[2]])
    for name, unmodelled in (
        ("max_model_len", options.get("max_model_len") in ("-1", "auto")),
        ("kv_cache_dtype", options.get("kv_cache_dtype", "auto") not in VLLM_CACHE_TYPES),
    ):
        if unmodelled:
            draft.unmodelled.append(listed(flag_for(name), str(options.pop(name))))
    draft.set_engine(Vllm, options)
    _choose_checkpoint(draft, arguments)

    engine = draft.scenario.engine
    assert isinstance(engine, Vllm)
    expert_parallel = needs_whole_experts(resolve(draft.scenario, engine))  # Where it is needed, we assume it.
    for name, unmodelled in (("enable_expert_parallel", not expert_parallel), ("trust_remote_code", True)):
        draft.unmodelled += [flag_for(name)] * bool(unmodelled and arguments.get(name))


def _choose_checkpoint(draft: Draft, arguments: Mapping[str, Any]) -> None:
    name, method, dtype = (str(arguments.get(key) or "") for key in ("model", "quantization", "dtype"))
    known = identify(name, draft.scenario.model)
    named = (known and known.quant) or quant_in(name)
    if not named and not quant_in(method) and (bits := _BITS.search(name[-300:])):
        choose_model(draft, [name], _BY_BITS[bits[1] or bits[2]])
        draft.notes.append(f"A checkpoint named {bits[0]} is taken to weigh as much as {draft.scenario.quant}.")
        draft.unmodelled += [listed("--quantization", method)] * bool(method)
        return
    stored = named or (known and known.model.native_quant)
    # These convert the weights only of a checkpoint that is not quantised already.
    converted = quant_in(method) or _DTYPES.get(dtype) if stored in _DTYPES.values() else None
    choose_model(draft, [name], converted if stored else quant_in(method), usual_quant=True)
    if method and not quant_in(method) and draft.scenario.quant in _DTYPES.values():
        draft.unmodelled.append(listed("--quantization", method))
    if dtype not in ("", "auto", *_DTYPES):
        draft.unmodelled.append(listed("--dtype", dtype))


def flag_for(name: str) -> str:
    return "--" + name.replace("_", "-")
