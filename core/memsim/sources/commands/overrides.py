"""`--override-tensor` rules that keep experts in RAM, as the `--n-cpu-moe` that keeps as many there."""

import math
import re
import time
from collections.abc import Sequence

from memsim.errors import InputError
from memsim.sources.commands.flags import listed
from memsim.sources.reading import Draft

_EXPERTS = ("ffn_gate_exps", "ffn_up_exps", "ffn_down_exps")
_OTHERS = ("attn_q", "attn_output", "ffn_gate", "ffn_up", "ffn_down", "ffn_up_shexp", "ffn_down_shexp")
_MOST_RULES, _LONGEST_PATTERN, _MOST_WAYS, _MOST_SECONDS = 32, 600, 100_000, 0.5
_UNUSUAL = re.compile(r"\)[*+{]|\(\?[^:!=]|\[[^\]]*(?:\[|--|&&|~~|\|\|)|\{[\d,]{4}")


def apply_overrides(draft: Draft, rules: Sequence[str]) -> None:
    """The first rule that matches a tensor places it (src/llama-model-loader.cpp)."""
    usable = {rule: pattern for rule in rules[:_MOST_RULES] if (pattern := _pattern(rule))}
    layers = draft.scenario.model.layers
    with_experts = [index for index, layer in enumerate(layers) if layer.experts]

    deadline = time.thread_time() + _MOST_SECONDS

    def rule_for(index: int, tensor: str) -> str:
        if time.thread_time() > deadline:
            raise InputError("--override-tensor has patterns that take too long to match")
        return next((rule for rule, pattern in usable.items() if pattern.search(f"blk.{index}.{tensor}.weight")), "")

    experts = [rule_for(index, tensor) for index in with_experts for tensor in _EXPERTS]
    others = {rule_for(index, tensor) for index in range(len(layers)) for tensor in _OTHERS}
    modelled = {rule for rule in experts if rule.upper().endswith("=CPU")}
    draft.unmodelled += [listed("--override-tensor", rule) for rule in rules if rule not in modelled - others]
    if not modelled:
        return

    asked = getattr(draft.scenario.engine, "n_cpu_moe", None) or 0
    first = len(layers) if asked == "all" else int(asked)
    in_ram = [rule in modelled or with_experts[place // len(_EXPERTS)] < first for place, rule in enumerate(experts)]
    count = max(round(sum(in_ram) / len(_EXPERTS)), 1)
    n_cpu_moe = "all" if count == len(with_experts) else with_experts[count - 1] + 1
    draft.scenario = draft.scenario.with_engine(n_cpu_moe=n_cpu_moe)
    exact = in_ram == [place < count * len(_EXPERTS) for place in range(len(in_ram))]
    how = "the same experts" if exact else "about as many experts, though not the same ones,"
    draft.notes.append(f"--override-tensor is read as --n-cpu-moe {n_cpu_moe}, which keeps {how} in RAM.")


def _pattern(rule: str) -> re.Pattern[str] | None:
    """None for one that is broken, or intricate enough to take long: a match can't be interrupted."""
    pattern = rule.rpartition("=")[0]
    choices = math.prod(group.count("|") + 1 for group in re.split(r"\(", pattern))
    ways = choices * 12 ** len(re.findall(r"[*+{]", pattern)) * 2 ** pattern.count("?")
    plain = len(pattern) <= _LONGEST_PATTERN and ways <= _MOST_WAYS
    try:
        return re.compile(pattern) if pattern and plain and not _UNUSUAL.search(pattern) else None
    except re.error:
        return None
