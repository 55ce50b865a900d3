import json
import subprocess
import sys

import pytest

from memsim.cli import main

SCENARIO = {
    "model": "Qwen/Qwen3.5-35B-A3B",
    "quant": "Q4_K_M",
    "machine": {"gpus": ["rtx-3070-ti-laptop"], "ram_gib": 64, "ram_type": "DDR5-4800"},
    "engine": {"name": "llama-server", "ctx_size": 131072, "parallel": 2},
    "workload": {"prompt_tokens": 2048, "output_tokens": 512, "concurrency": 2},
}
FLAGS = (
    "--model Qwen/Qwen3.5-35B-A3B --quant Q4_K_M --gpu rtx-3070-ti-laptop --ram-gib 64 --ram-type DDR5-4800 "
    "--engine llama-server --ctx-size 128K --parallel 2 --prompt-tokens 2048 --output-tokens 512 --concurrency 2"
)


@pytest.fixture
def memsim(capsys):
    def run(*arguments):
        assert main([str(argument) for argument in arguments]) == 0
        return capsys.readouterr().out

    return run


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "my scénario.json"
    path.write_text(json.dumps(SCENARIO, indent=2))
    return path


def test_a_file_flags_and_standard_input_give_one_answer(memsim, file):
    command = [sys.executable, "-m", "memsim.cli", "estimate", "-", "--json"]
    piped = subprocess.run(command, input=file.read_text(), capture_output=True, text=True, check=True).stdout
    assert memsim("estimate", file, "--json") == memsim("estimate", *FLAGS.split(), "--json") == piped
    answer = json.loads(piped)
    assert (answer["verdict"], answer["kv_bytes_per_token"]) == ("CPU OFFLOAD", 20 * 1024)
    assert list(answer["memory"]) == ["gpu0", "ram", "ssd"]


def test_flags_override_a_file(memsim, file):
    answer = json.loads(memsim("estimate", file, "--gpu", "2xrtx-3090", "--gpu", "t4", "--no-mmap", "--json"))
    assert list(answer["memory"])[:3] == ["gpu0", "gpu1", "gpu2"]
    assert (answer["settings"]["mmap"], answer["settings"]["parallel"]) == (False, 2)


def test_text_reads_from_verdict_to_command(memsim, file):
    text = memsim("estimate", file)
    order = [text.index(words) for words in ("CPU OFFLOAD", "tok/s", "RTX 3070 Ti Laptop", "llama-server -")]
    assert order == sorted(order)


def test_wont_load_is_an_answer(memsim):
    assert "WONT LOAD" in memsim("estimate", "--model", "deepseek-v3", "--gpu", "t4", "--engine", "vllm")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(memsim, file, encoding):
    clean = memsim("estimate", file)
    file.write_text(file.read_text(), encoding=encoding, newline="\r\n")
    assert memsim("estimate", file) == clean


def test_a_batch_answers_each_line(memsim, file):
    file.write_text("\n".join([json.dumps(SCENARIO), "{oops", "", json.dumps(SCENARIO | {"quant": "Q4KM"})]))
    good, broken, misspelt = map(json.loads, memsim("estimate", "--batch", file).splitlines())
    assert good["loads"]
    assert "line 2 is not valid JSON" in broken["error"]
    assert "Q4_K_M" in misspelt["error"]


def test_a_model_may_be_a_folder_beside_the_scenario(memsim, file):
    config = {"model_type": "llama", "hidden_size": 512, "intermediate_size": 1024, "num_hidden_layers": 4}
    config |= {"num_attention_heads": 8, "num_key_value_heads": 2, "vocab_size": 999, "max_position_embeddings": 4096}
    (file.parent / "mine").mkdir()
    (file.parent / "mine" / "config.json").write_text(json.dumps(config))
    file.write_text(json.dumps({"model": "mine"}))
    assert json.loads(memsim("estimate", file, "--json"))["kv_bytes_per_token"] == 4 * 2 * (64 + 64) * 2


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("estimate", "--model"),
        ("estimat", "nearest: estimate"),
        ("estimate missing.json", "can't read missing.json"),
        ("estimate --model qwen3-8b --ctxsize 4096", "nearest: --ctx-size"),
        ("estimate --model qwen3-8b --gpu rtx4090", "nearest: rtx-4090"),
        ("estimate --model qwen3-8b --engine ollama --ctx-size 4096", "num_ctx"),
        ("models zzzz", "unknown model"),
    ],
)
def test_bad_input_gets_one_message_and_status_2(capsys, arguments, words):
    assert main(arguments.split()) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert words in err


def test_the_catalogues_can_be_searched(memsim):
    assert [gpu["id"] for gpu in json.loads(memsim("gpus", "3090", "ti", "--json"))] == ["rtx-3090-ti"]
    assert len(memsim("models", "mixtral", "8x7b").splitlines()) == 2
