import json

import pytest

from memsim.cli import main
from memsim.scenario import Machine
from memsim.sources import detect
from memsim.sources.machines import load_machine, save_machine

NAME = "Büro: <b>/2"


@pytest.fixture
def memsim(capsys):
    def run(*arguments, status=0):
        assert main([str(argument) for argument in arguments]) == status
        return capsys.readouterr()[bool(status)]

    return run


def test_a_detected_machine_is_kept_corrected_used_and_removed(memsim, monkeypatch):
    found = detect.Detection(Machine(gpus=("rtx-3090",), ram_gib=64), {"ram_type": "not told"}, ("A note.",))
    monkeypatch.setattr(detect, "detect", lambda: found)
    text = memsim("detect", "--save", NAME)
    assert all(each in text for each in ("RTX 3090, 24 GiB", "(guessed ram_type: not told)", "Note: A note.", "Kept"))

    memsim("machines", "--save", NAME.upper(), "--ram-type", "DDR4-3200")
    (kept,) = json.loads(memsim("machines", "--json"))
    assert (kept["name"], Machine.parse(kept["machine"])) == (NAME, found.machine.changed(ram_type="DDR4-3200"))

    memory = json.loads(memsim("estimate", "--model", "qwen3:8b", "--machine", NAME, "--ram-gib", 8, "--json"))[
        "memory"
    ]
    assert (memory["gpu0"]["capacity_mib"], memory["ram"]["capacity_mib"]) == (24576, 8192)
    assert "No machine is kept" in memsim("machines", "--remove", NAME)


def test_detecting_again_keeps_the_calibration(memsim, monkeypatch):
    calibrated = Machine.parse({"calibration": [{"device": "cpu", "backend": "cpu", "replies": 0.5}]})
    save_machine("desk", calibrated)
    monkeypatch.setattr(detect, "detect", lambda: detect.Detection(Machine(ram_gib=64), {}, ()))
    memsim("detect", "--save", "desk")
    assert load_machine("desk") == calibrated.changed(ram_gib=64)


def test_read_names_the_flags_that_the_text_overrules(memsim, tmp_path):
    (script := tmp_path / "a.bat").write_bytes(b"REM mod\xe8le\r\nllama-server -m Qwen3-8B-Q8_0.gguf -np 2")
    text = memsim("read", script, "--model", "qwen3:32b", "--ctx-size", "4K", "--parallel", 2, "--ram-gib", 8)
    assert "The text overrules --model, --ctx-size." in text
    assert "overrules" not in memsim("read", script)


def test_a_custom_gpu(memsim):
    flag = "2xrtx-4090,name=Modded, 48 GB,memory_mib=49140"
    (kept,) = json.loads(memsim("machines", "--save", "a", "--gpu", flag, "--json"))
    assert kept["machine"]["gpus"] == [{"id": "rtx-4090", "name": "Modded, 48 GB", "memory_mib": 49140}] * 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["estimate", "--model", "qwen3:8b", "--machine", "hom"], "unknown machine 'hom'; nearest: home"),
        (["machines", "--ram-gib", "8"], "need --save NAME"),
        (["machines", "--save", "a\nb"], "one line of 1 to 100 characters"),
        (["machines", "--save", "home", "--gpu", "rtx-3090,memory=1"], "unknown option 'memory'; nearest: memory_mib"),
    ],
)
def test_a_mistake_is_named_and_loses_nothing(memsim, arguments, message):
    before = memsim("machines", "--save", "home", "--gpu", "l4")
    assert message in memsim(*arguments, status=2)
    assert memsim("machines") == before


def test_reading_a_command_and_saving_its_scenario(memsim, tmp_path):
    script, saved = tmp_path / "démarrer le serveur.ps1", tmp_path / "a.memsim"
    script.write_text("llama-server -m Qwen3-8B-Q8_0.gguf `\r\n -c 8192 --api-key S3CR3T", "utf-16", newline="")
    text = memsim("read", script, "--gpu", "rtx-3090", "--save", saved)
    assert "Not modelled:\n  --api-key ...\n" in text
    assert text.endswith(memsim("estimate", saved))
    assert "S3CR3T" not in text + saved.read_text()
    assert "would overwrite" in memsim("read", script, "--save", script, status=2)


def test_text_that_names_no_model_needs_one(memsim, tmp_path):
    (path := tmp_path / "env").write_text("OLLAMA_NUM_PARALLEL=4")
    assert "add --model" in memsim("read", path, status=2)
    answer = json.loads(memsim("read", path, "--model", "qwen3:8b", "--json"))
    assert (answer["kind"], answer["estimate"]["settings"]["num_parallel"]) == ("Ollama setup", 4)
