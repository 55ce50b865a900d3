"""The rules that Ollama keeps by family of model, under llama.cpp's names for them."""

from memsim.engines.llamacpp.releases import RELEASES, find_release
from memsim.models.model import Model

_HYBRIDS = frozenset({"lfm2", "lfm2moe", "nemotron_h", "nemotron_h_moe", "qwen35", "qwen35moe", "qwen3next"})
_WITH_VISION = {"llama": "mistral3", "qwen2vl": "qwen25vl"}  # Ollama has names of its own for these (convert/).

ONE_AT_A_TIME = _HYBRIDS | {"mllama", "qwen3vl", "qwen3vlmoe"}  # server/sched.go

# The rest is for 0.24 (fs/ggml/ggml.go).
FLASH_BY_DEFAULT = _HYBRIDS | {"gemma3", "gemma4", "gpt-oss", "mistral3", "qwen3", "qwen3moe", "qwen3vl", "qwen3vlmoe"}
NEVER_FLASH = frozenset({"gemma2", "grok"})
GO_ENGINE = FLASH_BY_DEFAULT | {"deepseek2", "gemma3n", "laguna", "llama4", "mllama", "qwen25vl"}

# Its llama.cpp is older still than b9222 (llama/llama.cpp/src/llama-arch.cpp).
_AFTER_B9222 = find_release(RELEASES[0]).architectures - find_release("b9222").architectures
TOO_NEW = (_AFTER_B9222 | {"exaone-moe", "glm-dsa", "kimi-linear", "mimo2", "mistral4", "step35"}) - GO_ENGINE


def family_of(model: Model) -> str:
    return _WITH_VISION.get(model.architecture, model.architecture) if model.vision_params else model.architecture
