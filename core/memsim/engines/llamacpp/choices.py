"""What llama-server settles before it allocates: the context, and where each layer goes."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from memsim.engines.llamacpp.compute import OFFLOAD_TOKENS
from memsim.engines.llamacpp.context import FLOAT_TYPES, Context
from memsim.engines.llamacpp.devices import usable_gpus
from memsim.engines.llamacpp.fit import fit
from memsim.engines.llamacpp.load import Load, load_of
from memsim.engines.llamacpp.memory import projector_buffers
from memsim.engines.llamacpp.plan import Plan, split_layers, with_host_experts
from memsim.engines.llamacpp.releases import find_release
from memsim.engines.platform import default_backend, gpu_budgets, ram_budget
from memsim.layout import HOST
from memsim.scenario import LlamaServer, Machine, Scenario
from memsim.units import MIB

AUTOMATIC_SLOTS = 4  # They share one cache (tools/server/server.cpp).


class Choices(NamedTuple):
    load: Load
    plan: Plan
    slices: Mapping[int, float] | None = None  # Each GPU's share under --split-mode tensor.


def choose_placement(scenario: Scenario, options: LlamaServer) -> Choices:
    context = _context(scenario, options)
    choices = _choose(scenario, options, context)
    if options.flash_attn == "auto" and gives_up_flash(choices.load, choices.plan):
        return _choose(scenario, options, context.without_auto_flash())
    return choices


def gives_up_flash(load: Load, plan: Plan) -> bool:
    """-fa auto takes it for a missing kernel if a GPU attends for a block in RAM (src/llama-context.cpp).

    Its trial has one token a slot. So that takes many slots, or sinks: they are weights, and count one row a head.
    """
    context = load.context
    is_forced = context.release.quantised_v_forces_flash and context.value_type not in FLOAT_TYPES
    if is_forced or not (load.gpus and plan[0].device == HOST):
        return False
    has_sinks = any(tensor.name.startswith("attn_sinks") for tensor in load.model.layers[0].tensors)
    borrows_sinks = has_sinks and context.release.sinks_stop_auto_flash and context.backend != "metal"
    return borrows_sinks or context.slots >= OFFLOAD_TOKENS


def _choose(scenario: Scenario, options: LlamaServer, context: Context) -> Choices:
    machine = scenario.machine
    budgets = gpu_budgets(machine, context.backend)
    free = {gpu: budgets[gpu].free for gpu in usable_gpus(machine, context.backend)}
    given = dict(zip(free, options.tensor_split or (), strict=False))
    shares = {gpu: given.get(gpu, 0) for gpu in free} if any(given.values()) else None

    if options.split_mode == "tensor" and free:
        # The GPUs act as one, which the plan knows by the name of the first.
        slices = shares or dict.fromkeys(free, 1)
        first = next(gpu for gpu, share in slices.items() if share)
        load = load_of(scenario.model, scenario.weights, context, (first,))
        return Choices(load, _requested_plan(load, options, {first: 1}), slices)
    load = load_of(scenario.model, scenario.weights, context, tuple(free))
    plan = _requested_plan(load, options, shares or free)
    by_hand = options.n_gpu_layers is not None or options.n_cpu_moe or (shares and len(free) > 1)
    targets = _targets(machine, load, options, free)
    return Choices(*fit(load, plan, targets, may_shorten=options.ctx_size is None, may_move=not by_hand))


def _context(scenario: Scenario, options: LlamaServer) -> Context:
    """The context before --fit has had its say."""
    context = Context(
        release=find_release(options.version),
        backend=(scenario.machine.gpus and options.backend) or default_backend(scenario.machine),
        tokens=options.ctx_size or scenario.model.context_length,
        slots=options.parallel or AUTOMATIC_SLOTS,
        unified=options.parallel is None if options.kv_unified is None else options.kv_unified,
        ubatch_size=options.ubatch_size,
        key_type=options.cache_type_k,
        value_type=options.cache_type_v,
        flash_attention=options.flash_attn != "off",
        kv_offload=options.kv_offload,
        swa_full=options.swa_full,
    )
    # The CPU has a kernel for any cache, and -ngl 1 offloads no block.
    if options.flash_attn == "auto" and not context.has_flash_kernel and options.n_gpu_layers not in (0, 1):
        context = context.without_auto_flash()
    if not options.ctx_size and context.release.fits_per_slot and options.split_mode == "layer":
        context = replace(context, tokens=context.tokens * context.streams)
    return context


def _requested_plan(load: Load, options: LlamaServer, shares: Mapping[int, float]) -> Plan:
    def count(layers: int | str) -> int:
        return min(layers, load.layers) if isinstance(layers, int) else load.layers

    plan = split_layers(load.layers, count("all" if options.n_gpu_layers is None else options.n_gpu_layers), shares)
    return with_host_experts(plan, count(options.n_cpu_moe or 0))


def _targets(machine: Machine, load: Load, options: LlamaServer, free: dict[int, int]) -> dict[int, int]:
    """With a GPU, --fit never looks at RAM; without one, it takes all of the RAM to be free."""
    room = free or {HOST: ram_budget(machine).capacity}
    targets = {device: size - options.fit_target * MIB for device, size in room.items()}
    if options.mmproj and load.context.release.fits_projector:
        targets[next(iter(targets))] -= projector_buffers(load).total
    return targets
