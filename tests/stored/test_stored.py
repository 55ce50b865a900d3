"""What users saved with each released format still opens whole. The files beside this are never edited."""

import json
import shutil
from pathlib import Path

import pytest

from memsim.estimate import estimate
from memsim.sources.machines import load_machine
from memsim.sources.models.kept import find_kept
from memsim.sources.scenario_file import read_scenario

FORMAT_1 = Path(__file__).with_name("format-1")


@pytest.mark.parametrize("engine", ["llama-server", "ollama", "vllm"])
def test_a_scenario_opens_with_all_that_it_held(engine):
    path = FORMAT_1 / f"{engine}.memsim"
    scenario = read_scenario(path)
    assert scenario.to_json() == json.loads(path.read_bytes())
    assert estimate(scenario).speed


def test_a_kept_model_and_a_calibrated_machine_open(memsim_home):
    shutil.copytree(FORMAT_1 / "home", memsim_home, dirs_exist_ok=True)
    saved = read_scenario(FORMAT_1 / "llama-server.memsim")
    assert load_machine("desk") == saved.machine
    assert saved.machine.calibration[0].device == "rtx-3090"
    assert find_kept("tiny").model == saved.model
