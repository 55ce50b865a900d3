"""A device's weights, by what they do."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from memsim.engines.llamacpp.load import Load
from memsim.engines.llamacpp.plan import Plan, spills
from memsim.layout import HOST
from memsim.models.model import Role
from memsim.models.weights import StoredTensor
from memsim.units import format_params, plural
from memsim.working import Term

_SMALL = "Norms and routers", "Small tensors, which are mostly left unquantised."
# In the order in which RAM gives them up to the SSD: the least used first.
_GROUPS = {
    Role.EXPERTS: ("Routed experts", "All of them are stored, though a token reads only a few."),
    Role.ATTENTION: ("Attention", "The projections of attention and of recurrent layers."),
    Role.FEED_FORWARD: ("Feed-forward", "Dense feed-forward layers and shared experts, which every token reads."),
    Role.ROUTER: _SMALL,
}


def weight_terms(load: Load, plan: Plan, device: int) -> Iterator[Term]:
    weights, on_host = load.weights, device == HOST
    holds_output = plan[-1].device == device
    if on_host:
        meaning = "The table of token vectors. It always stays in RAM, as a token reads one row."
        if holds_output and load.model.tied:
            meaning = "The table of token vectors, which this model also uses as its output matrix."
        yield stored_term("Input embedding", weights.inputs.tensors, meaning)

    groups: dict[tuple[str, str], list[tuple[int, StoredTensor]]] = defaultdict(list)
    for run in plan:
        for index, layer in enumerate(weights.layers[run.start : run.stop], run.start):
            for stored in layer.tensors:
                if device == (run.spill_device if spills(run.spill, stored.tensor.name) else run.device):
                    groups[_GROUPS.get(stored.tensor.role, _SMALL)].append((index, stored))
    for name, meaning in _GROUPS.values():
        if found := groups[name, meaning]:
            layers, tensors = zip(*found, strict=True)
            yield stored_term(name, tensors, meaning, f" in {plural(len(set(layers)), 'layer')}")

    if holds_output and load.model.tied and on_host:
        yield stored_term("Output layer", weights.output.tensors[:-1], "The last norm.")
    elif holds_output:
        copy = " It is a second copy of the input embedding." * load.model.tied
        yield stored_term("Output layer", weights.output.tensors, f"It scores every token of the vocabulary.{copy}")


def stored_term(name: str, tensors: Sequence[StoredTensor], meaning: str, where: str = "") -> Term:
    params, size = sum(each.tensor.params for each in tensors), sum(each.bytes for each in tensors)
    largest_first = sorted(tensors, key=lambda each: -each.bytes)
    types = ", ".join(dict.fromkeys(each.type for each in largest_first if each.bytes * 100 > largest_first[0].bytes))
    count = format_params(params) if params >= 10**6 else f"{params:,}"
    return Term(name, f"{count} parameters{where} × {8 * size / max(params, 1):.3g} bits ({types})", size, meaning)
