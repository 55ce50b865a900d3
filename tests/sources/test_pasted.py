import json
import os
import random
import re
import time
from pathlib import Path

import pytest

from memsim.errors import InputError
from memsim.estimate import estimate
from memsim.sources.pasted import LONGEST_TEXT
from tests.random_scenarios import random_scenario
from tests.sources.commands.test_shells import SPELLINGS
from tests.sources.pasting import read

LOGS = [path.read_text(encoding="utf-8") for path in sorted((Path(__file__).parent / "logs/samples").iterdir())]
PIECES = [
    *"'\"\\`^$%=,;&|#(){}[]*?-\n\t \0\ud800é٣²",
    *("-1", "0", "1e999", "nan", "9" * 5000, "99999999", "0.00", '"""', "${", "CUDA7", "~nobody/", "exps=CPU", "none"),
    *("-ot", "-ts", "-dev", "-sm none", "-mg", "-b", "-np", "-fitt", "-hf", "-tp", "-dp", "--max-model-len", "-e"),
    *(
        "docker run",
        "sh -c",
        "vllm serve",
        "FROM",
        "PARAMETER num_gpu",
        "CUDA_VISIBLE_DEVICES=",
        "OLLAMA_NUM_PARALLEL=",
    ),
]
EXTREMES = ["0", "1", "0.001", "-1", "3", "255", "99999", "999999999"]
TYPED = [
    *SPELLINGS.values(),
    "CUDA_VISIBLE_DEVICES=1,0 llama-server -m gpt-oss-20b.gguf -ot 'blk\\.(1|2)\\.ffn_.*_exps=CPU' -ts 1,2 -ub 64",
    "docker run -e A=1 --gpus device=0 vllm/vllm-openai:v0.19.1 Qwen/Qwen3-8B -tp 2 -pp 1 --max-model-len 8k -q fp8",
    'FROM qwen3:8b\nSYSTEM """Hi"""\nPARAMETER num_ctx 8192\nPARAMETER num_gpu 20\nexport OLLAMA_NUM_PARALLEL=2',
    "NAME ID SIZE PROCESSOR CONTEXT UNTIL\nqwen3:8b f06e41a21d2a 6.6 GB 48%/52% CPU/GPU 8192 4 minutes from now",
]
MACHINES = [(), ("rtx-3090",), ("rtx-3090", "rx-7900-xtx"), ("m4-max-40",), ("dgx-spark",)]


def test_a_scenario_is_read_whole():
    scenario = random_scenario(1)
    assert (
        read("\ufeff" + json.dumps(scenario.to_json(), indent=2, sort_keys=True)).scenario.to_json()
        == scenario.to_json()
    )


def test_a_scenario_is_found_in_a_post_and_a_request_is_not():
    post = 'Mine:\n```sh\nllama-server -c 8192\n```\nand\n```json\n{"model": "qwen3:8b", %s}\n```\nAny ideas?'
    assert read(post % '"engine": "vllm"').scenario.engine.name == "vllm"
    assert read(post % '"messages": []').kind == "llama-server command"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" \n", "the text is empty; give it a llama-server"),
        ("<html><body>404: no vllm here</body></html>", "nothing that MemSim reads"),
        ("I don't know why llama-server is slow", "nothing that MemSim reads"),
        ('{"model": "Qwen/Qwen3-8B", ', "not valid JSON"),
        ('{"architectures": ["LlamaForCausalLM"]}', "nothing that MemSim reads"),
        ("FROM python:3.11\nRUN pip install flask", "nothing that MemSim reads"),
        ("x" * (LONGEST_TEXT + 1), "longer than the limit of 8 MiB"),
    ],
    ids=range(7),
)
def test_other_text_is_refused_with_a_reason(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def mutated(chance):
    source = chance.choice(["printed", "typed", "log"])
    if source == "printed":
        text = estimate(random_scenario(chance.randrange(200))).placement.command
    else:
        text = chance.choice(LOGS if source == "log" else TYPED)
    for _ in range(chance.randrange(1, 5) * (1 + len(text) // 600)):
        if (numbers := list(re.finditer(r"(?<![\w.])\d+(?:\.\d+)?(?![\w.])", text))) and chance.random() < 0.5:
            number = chance.choice(numbers)
            text = text[: number.start()] + chance.choice(EXTREMES) + text[number.end() :]
            continue
        start = chance.randrange(len(text) + 1)
        end = start + chance.choice([0, 0, 1, 1, 3, 20, len(text) // 10])
        piece = chance.choice(["", text[start:end] * 2, chance.choice(PIECES), f" {chance.choice(PIECES)} "])
        text = text[:start] + piece + text[end:]
    return text


def test_damaged_text_gives_a_scenario_or_one_message():
    """MEMSIM_SEEDS makes the run longer."""
    seeds, readings = range(int(os.environ.get("MEMSIM_SEEDS", "300"))), 0
    for seed in seeds:
        chance = random.Random(seed)
        try:
            reading = read(mutated(chance), chance.choice(MACHINES))
        except InputError as error:
            assert "\n" not in str(error), seed
            continue
        readings += 1
        assert type(reading.scenario).parse(reading.to_json()["scenario"]).to_json() == reading.scenario.to_json(), seed
        assert estimate(reading.scenario).placement.reason, seed
    assert 0.3 < readings / len(seeds) < 1


@pytest.mark.parametrize("start", ["llama-server -m ", "FROM ", "load_tensors: ", "non-default args: {"])
@pytest.mark.parametrize(
    "piece",
    ["a", " ", "\n", "'", '"""', "(", "1", "$a", "x=$x$x;", "sh -c ", " `vllm", "${a-", "\n image: a", "\\ #", "> "],
)
def test_repetitive_text_takes_no_time(start, piece):
    began = time.process_time()
    try:
        read(start + piece * (60_000 // len(piece)))
    except InputError as error:
        assert len(str(error)) < 400
    assert time.process_time() - began < 1
