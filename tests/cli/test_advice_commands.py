import csv
import io
import json

import pytest

from memsim.cli import main
from memsim.estimate import estimate
from memsim.scenario import Scenario

SPLIT = "--model qwen3:14b --gpu rtx-3060 --engine ollama --num-ctx 32K"
TWO_CARDS = "--model openai/gpt-oss-120b --gpu rtx-3090 --gpu rtx-3060 --ram-gib 128 --ctx-size 32K"
MAC = "--gpu m4-pro-20 --ram-gib 48 --context 32K --min-tok-s 60"
USERS = "--model meta-llama/Llama-3.3-70B-Instruct --gpu h100-sxm-80 --concurrency 200 --min-tok-s 30 --price 2.5"
COMMANDS = [f"advise {SPLIT}", f"tune {TWO_CARDS}", f"shortlist {MAC}", f"size {USERS}"]


@pytest.fixture
def run(capsys):
    def run(line, *more):
        assert main([*line.split(), *map(str, more)]) == 0
        return capsys.readouterr().out

    return run


@pytest.mark.parametrize(
    ("command", "keys"), list(zip(COMMANDS, [{"title", "cost"}, set(), set(), {"gpus", "replicas"}], strict=True))
)
def test_each_answer_in_json_is_the_estimate_of_its_scenario(run, command, keys):
    data = json.loads(run(f"{command} --json"))
    answers = [data] if command.startswith("tune") else data
    assert answers
    for answer in answers:
        assert keys <= answer.keys()
        assert answer["estimate"] == json.loads(json.dumps(estimate(Scenario.parse(answer["scenario"])).to_json()))


@pytest.mark.parametrize(
    ("command", "parts"),
    [
        (COMMANDS[0], ["ollama ps shows", "1. Set num_ctx to", "Longest context", "ollama run"]),
        (COMMANDS[1], ["Change: ", "--n-cpu-moe", "--tensor-split"]),
        (COMMANDS[2], ["The biggest is ", "context of 32K", "llama-server"]),
        (COMMANDS[3], ["for 200 users", "× TP", "Cost/M tokens", "FP8", "vllm serve"]),
    ],
)
def test_text_gives_the_answer_and_what_to_type(run, command, parts):
    text = run(command)
    assert [part for part in parts if part not in text] == []


@pytest.mark.parametrize("command", [*COMMANDS, f"estimate {SPLIT}"])
def test_csv_and_markdown(run, command):
    header, *rows = csv.reader(io.StringIO(run(f"{command} --csv")))
    assert {len(row) for row in rows} == {len(header)}
    assert run(f"{command} --markdown").startswith(("| ", "**"))


def test_scenarios_are_compared_side_by_side(run, tmp_path):
    other = tmp_path / "big card.json"
    other.write_text(json.dumps({"model": "qwen3:14b", "machine": {"gpus": ["rtx-4090"]}}), encoding="utf-8")
    rows = {row[0]: row[1:] for row in csv.reader(io.StringIO(run(f"estimate {SPLIT} --csv --against", other)))}
    assert rows[""] == ["Scenario", "big card", "Differs"]
    assert (rows["Verdict"], rows["Quant"]) == (["CPU OFFLOAD", "ALL ON GPU", "yes"], ["Q4_K_M", "Q4_K_M", ""])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"shortlist {MAC} --min-tok-s fast", "--min-tok-s: should be a number"),
        (f"shortlist {MAC} --context long", "--context: 'long' is not a number of tokens"),
        (f"size {USERS} --price nan", "--price: should be a number"),
        ("size --model qwen3:14b", "type of GPU"),
        (f"advise {SPLIT} --json --csv", "not allowed with"),
    ],
)
def test_bad_input_gets_one_message(capsys, line, message):
    assert main(line.split()) == 2
    assert message in capsys.readouterr().err


def test_sizing_takes_an_ollama_tag_in_vllms_nearest_format(run):
    scenario = json.loads(run("size --model qwen3:8b --gpu h200 --json"))[0]["scenario"]
    assert (scenario["engine"]["name"], scenario["quant"]) == ("vllm", "AWQ")
