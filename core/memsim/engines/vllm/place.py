"""From a scenario to vLLM's placement."""

from dataclasses import replace
from functools import cache, partial

from memsim.engines.placement import Kernels, Limits, Placement, Verdict
from memsim.engines.vllm.allocation import Allocation, allocate
from memsim.engines.vllm.command import serve_command
from memsim.engines.vllm.devices import lay_out
from memsim.engines.vllm.launch import Launch, resolve
from memsim.engines.vllm.notes import memory_notes, setup_notes
from memsim.engines.vllm.refusals import memory_refusals, setup_refusals
from memsim.engines.vllm.releases import version_numbers
from memsim.engines.vllm.remedy import remedy
from memsim.engines.vllm.working import memory_terms
from memsim.scenario import Scenario, Vllm
from memsim.units import format_tokens, plural

_TIGHT_REQUESTS, _HEALTHY_REQUESTS = 2, 8


def place_vllm(scenario: Scenario, options: Vllm) -> Placement:
    launch = resolve(scenario, options)
    allocation = allocate(_on_the_gpus_at_hand(launch))
    refusal = next(setup_refusals(launch), None) or next(memory_refusals(allocation), None)
    notes = tuple(setup_notes(launch))
    if refusal:
        verdict, reason = Verdict.WONT_LOAD, refusal.cause
    else:
        verdict, reason = _judge_pool(allocation)
        notes += tuple(memory_notes(allocation))
    layout = lay_out(allocation, loads=refusal is None)
    return Placement(
        verdict=verdict,
        finding=reason,
        notes=notes,
        settings=launch.settings(),
        layout=layout,
        kernels=Kernels(
            backend="vllm",
            release=version_numbers(launch.version),
            flash_attention=True,
            key_bytes=launch.cache_value_bytes,
            value_bytes=launch.cache_value_bytes,
            graph_tokens=0 if options.enforce_eager else launch.graph_tokens,
        ),
        limits=Limits(
            slots=min(launch.max_num_seqs, launch.batch_tokens),
            request_tokens=launch.max_model_len,
            batch_tokens=launch.batch_tokens,
            micro_batch_tokens=launch.batch_tokens,
            prefix_caching=options.enable_prefix_caching,
            requests_held=allocation.requests_held,
        ),
        command=serve_command(launch),
        kv_pool=allocation.kv_pool(),
        terms=partial(memory_terms, allocation, layout),
        remedy=cache(partial(remedy, launch, refusal)) if refusal else None,
    )


def _on_the_gpus_at_hand(launch: Launch) -> Launch:
    """With more ranks than GPUs vLLM refuses, but the model still has to be shown somewhere."""
    gpus = len(launch.machine.gpus)
    return launch if launch.ranks <= gpus else replace(launch, tensor_parallel=max(1, gpus), stages=1, replicas=1)


def _judge_pool(allocation: Allocation) -> tuple[Verdict, str]:
    launch, workload = allocation.launch, allocation.launch.scenario.workload
    full_length = allocation.blocks // allocation.blocks_to_admit(launch.max_model_len)
    tokens = workload.cached_tokens + workload.prompt_tokens + workload.output_tokens
    held = int(allocation.requests_held(tokens)) if tokens < launch.max_model_len else 0

    pool = "The pool" if launch.replicas == 1 else "Each replica's pool"
    shorter = f", or {held:,} of yours once they reach {format_tokens(tokens)} tokens" if held > full_length else ""
    reason = f"{pool} holds {plural(full_length, 'full-length request')}{shorter}."
    if full_length < _TIGHT_REQUESTS:
        return Verdict.KV_STARVED, reason
    return Verdict.TIGHT if full_length < _HEALTHY_REQUESTS else Verdict.HEALTHY, reason
