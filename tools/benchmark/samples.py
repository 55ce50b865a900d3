"""Made-up files and text for the readers, each small or large. Their figures are no measurements."""

import json
import struct
from pathlib import Path
from typing import Any

from memsim.models.config import read_config
from memsim.models.quants import weigh

VOCABULARY = 150_000
UINT32, STRING, ARRAY = 4, 8, 9  # GGUF's types of value.
F16 = 1


def config(large: bool) -> dict[str, Any]:
    width, layers = (16384, 126) if large else (4096, 32)
    return {
        "model_type": "llama",
        "hidden_size": width,
        "intermediate_size": 3 * width,
        "num_hidden_layers": layers,
        "num_attention_heads": width // 128,
        "num_key_value_heads": 8,
        "vocab_size": VOCABULARY,
        "max_position_embeddings": 131072,
    }


def write_config(folder: Path, large: bool) -> Path:
    (path := folder / "config.json").write_text(json.dumps(config(large)), encoding="utf-8")
    return path


def write_gguf(folder: Path, large: bool) -> Path:
    """The header alone, with its tokens and their merges."""
    fields = config(large)
    weights = weigh(read_config(fields, "sample"), "F16", gguf=True)
    groups = {"": weights.inputs.tensors + weights.output.tensors}
    groups |= {f"blk.{index}.": layer.tensors for index, layer in enumerate(weights.layers)}
    shapes = {prefix + each.tensor.name: each.tensor.shape for prefix, group in groups.items() for each in group}
    counts = {
        "block_count": fields["num_hidden_layers"],
        "context_length": fields["max_position_embeddings"],
        "embedding_length": fields["hidden_size"],
        "attention.head_count": fields["num_attention_heads"],
        "attention.head_count_kv": fields["num_key_value_heads"],
    }
    words = struct.pack("<IIQ", ARRAY, STRING, VOCABULARY) + b"".join(_string(f"w{n}") for n in range(VOCABULARY))
    values = {"general.architecture": struct.pack("<I", STRING) + _string("llama")}
    values |= {f"llama.{key}": struct.pack("<II", UINT32, count) for key, count in counts.items()}
    values |= {"tokenizer.ggml.tokens": words, "tokenizer.ggml.merges": words}
    parts = [b"GGUF", struct.pack("<IQQ", 3, len(shapes), len(values))]
    parts += [_string(key) + value for key, value in values.items()]
    parts += [_string(name) + struct.pack(f"<I{len(s)}QIQ", len(s), *s, F16, 0) for name, s in shapes.items()]
    (path := folder / "sample.gguf").write_bytes(b"".join(parts))
    return path


def _string(text: str) -> bytes:
    return struct.pack("<Q", len(text)) + text.encode()


def log(large: bool) -> str:
    """vLLM starting; the large one goes on to serve 50,000 requests."""
    lines = [
        "non-default args: {'model_tag': 'meta-llama/Llama-3.1-8B-Instruct', 'max_model_len': 8192}",
        "Model loading took 14.99 GiB memory and 9.0 seconds",
        "Available KV cache memory: 5.00 GiB",
        "GPU KV cache size: 40,960 tokens",
        *(f"Received request cmpl-{number}" for number in range(50_000 * large)),
    ]
    return "\n".join(f"INFO 01-01 00:00:00 [core.py:1] {line}" for line in lines)


def llama_bench(large: bool) -> str:
    """Two results, or forty at ever greater depths."""
    rows = ["| model | size | params | backend | ngl | test | t/s |", "| --- " * 7 + "|"]
    for depth in range(20 if large else 1):
        for test, rate in (("pp512", 9000), ("tg128", 140)):
            result = f"{test} @ d{depth * 1024} | {rate * 40 / (40 + depth):.2f} ± 1.00"
            rows.append(f"| llama 8B Q4_K - Medium | 4.58 GiB | 8.03 B | CUDA | 99 | {result} |")
    return "\n".join(rows)
