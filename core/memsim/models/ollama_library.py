"""The files of Ollama's library, where they are larger than the same quant from llama-quantize.

The tensor types are those that give the sizes published in auditomatic/ollama-models-registry and
josh/ollama-models-nix. Tensors that a file holds and llama-server skips, as for multi-token prediction, are left out.
"""

import re
from functools import lru_cache

from memsim.models.gguf_storage import store_as_gguf
from memsim.models.mixes import VALUE, Mix, Rule
from memsim.models.model import Model
from memsim.models.publisher_mixes import find_mix
from memsim.models.quants import weigh
from memsim.models.weights import Weights, assemble
from memsim.units import GB, GIB

# By a pattern of the tag: the tensors that keep 16 bits.
_UNQUANTISED = {
    r"gpt-oss.*": Rule(("",), "BF16"),  # All but the experts, which were released in MXFP4.
    r"gemma4:.*": Rule(("per_layer_token_embd.",), "BF16"),
    r"qwen3:[\d.]+b(-q.*)?": Rule(VALUE, "F16"),
}
# GB of files whose tensor types we don't know. The Q2_K files date from before that quant was made smaller.
_PUBLISHED_GB = {
    "codellama:34b-instruct-q2_K": 14,
    "laguna-s-2.1:q4_K_M": 96,
    "llama2:7b-text-q2_K": 2.8,
    "llama2:13b-text-q2_K": 5.4,
    "llama2:70b-text-q2_K": 29,
    "mistral:7b-text-q2_K": 3.1,
    "qwen3-coder-next:q4_K_M": 52,
}


def tag_of(model: Model, quant: str) -> str | None:
    return next((each.name for each in model.downloads if each.kind == "ollama" and each.quant == quant), None)


@lru_cache(maxsize=128)
def weigh_for_ollama(model: Model, quant: str, weights_gib: float | None) -> Weights:
    """What `ollama run` would download, unless the file's own tensors or size are known."""
    tag = tag_of(model, quant)
    if tag is None or weights_gib or model.file_quant:
        return weigh(model, quant, True, weights_gib)
    if tag in _PUBLISHED_GB:
        return weigh(model, quant, True, _PUBLISHED_GB[tag] * GB / GIB)
    if rule := next((rule for pattern, rule in _UNQUANTISED.items() if re.fullmatch(pattern, tag)), None):
        base, rules = find_mix(model, quant)
        return assemble(model, quant, store_as_gguf(model, Mix(base, (rule, *rules))))
    return weigh(model, quant, True, None)
