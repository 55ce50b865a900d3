import json

import pytest

from memsim.cli import main
from tests.sources.benchmarks.test_llama_bench import TABLE
from tests.sources.benchmarks.test_servers import VLLM


@pytest.fixture
def result(tmp_path):
    path = tmp_path / "résultat 1.md"
    path.write_text(TABLE, encoding="utf-16")  # As PowerShell saves it.
    return str(path)


def test_a_kept_machine_is_calibrated_and_restored(result, capsys):
    def speed():
        capsys.readouterr()
        assert main(["estimate", "--model", "qwen3:14b", "--machine", "desk", "--json"]) == 0
        return json.loads(capsys.readouterr().out)["speed"]

    assert main(["machines", "--save", "desk", "--gpu", "rtx-3090"]) == 0
    before = speed()
    assert main(["calibrate", result, "--machine", "desk"]) == 0
    assert "3,000 tok/s" in capsys.readouterr().out
    assert speed()["calibrated"] and speed()["decode_tok_s"] < before["decode_tok_s"]
    assert main(["calibrate", "--undo", "--machine", "desk"]) == 0
    assert speed() == before


def test_json_gives_the_results_and_a_machine_for_a_scenario(result, capsys):
    assert main(["calibrate", result, "--gpu", "rtx-3090", "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert [each["measured"] for each in printed["results"]] == [3000, 90]
    assert printed["machine"]["calibration"][0]["device"] == "rtx-3090"


@pytest.mark.parametrize(
    ("text", "cause"), [("hello", "is not the output of"), (VLLM, "add --model")], ids=["text", "vllm"]
)
def test_a_wrong_file_gets_one_message(text, cause, tmp_path, capsys):
    (path := tmp_path / "result.txt").write_text(text, encoding="utf-8")
    assert main(["calibrate", str(path), "--gpu", "h100-sxm-80", "--engine", "vllm"]) == 2
    assert cause in capsys.readouterr().err
