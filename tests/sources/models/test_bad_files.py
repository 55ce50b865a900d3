import os
import random
import struct
import time
import tracemalloc

import gguf
import pytest

from memsim.errors import InputError
from memsim.estimate import estimate
from memsim.scenario import Scenario
from memsim.sources.models.importing import import_model
from memsim.units import MIB
from tests.sources.models.files import keys_of, tensors_of, write_gguf, write_projector

ROUNDS = int(os.environ.get("MEMSIM_FUZZ_ROUNDS", "400"))


def header(tensors=0, keys=0, version=3):
    return struct.pack("<4sIQQ", b"GGUF", version, tensors, keys)


def text(value):
    return struct.pack("<Q", len(value)) + value


def refusal(path):
    with pytest.raises(InputError) as error:
        import_model(str(path))
    assert str(error.value).isprintable()
    return str(error.value)


@pytest.mark.parametrize("name", ["a.gguf", "config.json"])
@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "is empty"),
        (b"\xef\xbb\xbf\r\n<!DOCTYPE html><title>404</title>", "is a web page"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:12\nsize 4920739232\n", "is a Git LFS pointer"),
        (b"PK\x03\x04" + bytes(range(256)), "is not"),
    ],
    ids=["empty", "page", "pointer", "archive"],
)
def test_what_a_failed_download_leaves_is_named(tmp_path, name, content, words):
    (tmp_path / name).write_bytes(content)
    assert f"{name} {words}" in refusal(tmp_path / name)


ABSURD = {
    "keys": header(keys=2**60),
    "tensors": header(tensors=2**60),
    "would pass the limit": header(keys=1) + struct.pack("<Q", 2**62),
    "strings in an array": header(keys=1) + text(b"a") + struct.pack("<IIQ", 9, 8, 2**40),
    "its header would pass": header(keys=1) + text(b"a") + struct.pack("<IIQ", 9, 6, 2**61),
    "dimensions": header(tensors=1) + text(b"a") + struct.pack("<I", 2**31),
    "values in a tensor": header(tensors=1) + text(b"a") + struct.pack("<IQQIQ", 2, 2**63, 2**63, 0, 0),
    "type 999": header(tensors=1) + text(b"a") + struct.pack("<IQIQ", 1, 32, 999, 0),
    "unknown type 77": header(keys=1) + text(b"a") + struct.pack("<I", 77),
    "version 1": header(version=1),
}


@pytest.mark.parametrize("words", ABSURD)
def test_absurd_claims_are_refused_at_once_in_little_memory(tmp_path, words):
    (tmp_path / "a.gguf").write_bytes(ABSURD[words] + bytes(8 * MIB))
    start = time.process_time()
    tracemalloc.start()
    message, (_, peak) = refusal(tmp_path / "a.gguf"), tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert words in message
    assert peak < 2 * MIB
    assert time.process_time() - start < 1


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"tensors": {}}, "only a vocabulary"),
        ({"other_keys": {"general.type": "adapter"}}, "LoRA adapter"),
        ({"keys": keys_of() | {"attention.causal": False}}, "is an encoder"),
        ({"keys": keys_of() | {"block_count": 3}}, "no tensors for layer 2"),
        ({"keys": keys_of() | {"block_count": 2**30}}, "block_count can't be"),
        ({"keys": {"block_count": 2}}, "has no llama.attention.head_count"),
        ({"tensors": {name: each for name, each in tensors_of().items() if "attn" not in name}}, "can't size"),
        ({"tensors": tensors_of() | {"\x1b[2J\n": ((32,), "F32")}}, "a tensor can't be named"),
        ({"endianess": gguf.GGUFEndian.BIG}, "big-endian"),
    ],
)
def test_a_gguf_that_is_not_a_whole_decoder_says_what_it_is(tmp_path, changes, words):
    assert words in refusal(write_gguf(tmp_path / "a.gguf", **changes))


def test_a_projector_or_a_missing_file_says_what_it_is(tmp_path, hub):
    assert "is a vision projector" in refusal(write_projector(tmp_path / "mmproj.gguf"))
    assert "no config.json and no GGUF model" in refusal(tmp_path)
    assert "no such file" in refusal("models/misspelt.gguf")
    assert hub.requests == []


def test_a_header_cut_anywhere_is_called_cut_short(tmp_path):
    path = write_gguf(tmp_path / "a.gguf", other_keys={"tokenizer.ggml.tokens": ["a", "bc"] * 20})
    whole = path.read_bytes()
    for size in range(1, len(whole), 13):
        path.write_bytes(whole[:size])
        assert "cut short" in refusal(path)


def test_a_damaged_header_is_refused_or_gives_an_estimate(tmp_path):
    experts = {f"blk.1.ffn_{name}_exps.weight": ((256, 256, 4), "Q4_K") for name in ("up", "down")}
    state = {"blk.2.ssm_conv1d.weight": ((4, 512), "F32"), "blk.2.ssm_in.weight": ((256, 512), "Q4_K")}
    keys = keys_of() | {"block_count": 3, "expert_count": 4, "expert_used_count": 2, "attention.sliding_window": 64}
    keys |= {"attention.head_count_kv": [2, 4, 0], "ssm.inner_size": 256, "ssm.state_size": 16, "ssm.time_step_rank": 8}
    tokens = {"tokenizer.ggml.tokens": ["a", "bc"], "tokenizer.ggml.scores": [0.5, 1.0]}
    path = write_gguf(tmp_path / "a.gguf", "gemma3", keys, tensors_of() | experts | state, other_keys=tokens)
    whole, dice, loaded = path.read_bytes(), random.Random(1), 0
    engines = ("llama-server", "ollama", "vllm")
    scenarios = [
        Scenario.parse({"model": "Qwen3-8B", "machine": {"gpus": ["rtx-4090"] * 2}, "engine": {"name": name}})
        for name in engines
    ]
    for _ in range(ROUNDS):
        damaged = bytearray(whole)
        for _ in range(dice.choice((1, 1, 2, 6))):
            at = dice.randrange(len(damaged))
            patch = dice.choice((dice.randbytes(1), bytes([dice.randrange(13)]), bytes(4), b"\xff" * 8, b""))
            damaged[at : at + (len(patch) or dice.randrange(9))] = patch
        path.write_bytes(damaged)
        try:
            imported = import_model(str(path))
        except InputError as error:
            assert "a.gguf" in str(error)
            continue
        loaded += 1
        scenario = imported.applied_to(dice.choice(scenarios))
        assert Scenario.parse(scenario.to_json()) == scenario
        assert estimate(scenario).placement.reason
    assert ROUNDS / 20 < loaded < ROUNDS / 2
