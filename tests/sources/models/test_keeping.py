import json
import shlex
import shutil
import sys

import pytest

from memsim.errors import InputError
from memsim.estimate import estimate
from memsim.scenario import Scenario
from memsim.sources.models.imported import Imported
from memsim.sources.models.importing import import_model
from memsim.sources.models.kept import find_kept, keep, kept_models, kept_names, remove_kept
from memsim.sources.scenario_file import read_scenario, write_scenario
from memsim.sources.store import Shelf
from tests.sources.models import files


def read(path):
    return import_model(str(path))


def scenario_with(path, engine):
    base = Scenario.parse({"model": "Qwen3-8B", "machine": {"gpus": ["rtx-4090"]}, "engine": {"name": engine}})
    return read(path).applied_to(base)


def test_a_kept_model_outlives_its_file_until_it_is_removed(tmp_path):
    path = files.write_gguf(tmp_path / "Mine.gguf")
    kept = keep(read(path))
    path.unlink()
    assert find_kept("mine").model == kept.model
    assert read_scenario(files.write_json(tmp_path / "a.json", {"model": "mine"})).model == kept.model
    remove_kept("MINE")
    assert kept_models() == []


def test_keeping_hides_neither_a_catalogue_model_nor_another_kept_one(tmp_path):
    assert keep(read(files.write_gguf(tmp_path / "Qwen3-8B.gguf"))).name == "imported/Qwen3-8B"
    first = files.write_gguf(tmp_path / "one" / "a.gguf")
    second = files.write_gguf(tmp_path / "two" / "a.gguf", tensors=files.tensors_of(quant="Q8_0"), quant="Q8_0")
    assert [keep(read(each)).name for each in (first, second, second, first)] == ["a", "a-2", "a-2", "a"]


def test_a_damaged_model_hides_no_other_and_can_be_removed(tmp_path):
    keep(read(files.write_gguf(tmp_path / "a.gguf")))
    Shelf("models").write("b", {"model": {"id": "b"}})
    assert [each.name for each in kept_models()] == ["a"]
    with pytest.raises(InputError, match="the imported model b has no"):
        find_kept("b")
    remove_kept("b")
    assert kept_names() == ["a"]


def test_a_scenario_finds_a_path_from_its_own_folder_and_never_asks_the_network(tmp_path, hub):
    files.write_gguf(tmp_path / "私の\u3000モデル" / "a.gguf", tensors=files.tensors_of(quant="Q8_0"), quant="Q8_0")
    assert read_scenario(files.write_json(tmp_path / "a.json", {"model": "私の\u3000モデル/a.gguf"})).quant == "Q8_0"
    with pytest.raises(InputError, match="unknown model"):
        read_scenario(files.write_json(tmp_path / "a.json", {"model": "org/Tiny"}))
    assert hub.requests == []


@pytest.mark.parametrize("engine", ["llama-server", "ollama", "vllm"])
@pytest.mark.parametrize("source", ["a.gguf", "config.json"])
def test_a_saved_scenario_needs_no_file_and_holds_no_path(tmp_path, engine, source):
    folder, saved = tmp_path / "private", tmp_path / "a.memsim"
    files.write_gguf(folder / "a.gguf")
    files.write_projector(folder / "mmproj.gguf")
    files.write_json(folder / "config.json", files.CONFIG)
    files.write_safetensors(folder / "model.safetensors", {"a": 3_200_000})
    scenario = scenario_with(folder / source, engine)
    write_scenario(saved, scenario)
    shutil.rmtree(folder)

    before, after = estimate(scenario).to_json(), estimate(read_scenario(saved)).to_json()
    unnamed = {"model": None, "command": None}
    assert after | unnamed == before | unnamed
    assert tmp_path.name not in saved.read_text()
    keep(Imported("a", scenario.model))
    assert read_scenario(saved) == scenario


def test_a_files_name_is_one_word_of_the_command(tmp_path):
    path = files.write_gguf(tmp_path / "it's $(a) `b`; & c.gguf")
    assert shlex.split(estimate(scenario_with(path, "llama-server")).placement.command)[2] == str(path)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows allows no such name")
def test_control_characters_in_a_name_reach_neither_a_label_nor_a_command(tmp_path):
    scenario = scenario_with(files.write_gguf(tmp_path / "a\nb\x1b[2J.gguf"), "llama-server")
    assert scenario.model.name == "a?b?[2J"
    command = estimate(scenario).placement.command
    assert (command.isprintable(), tmp_path.name in command) == (True, False)


def test_a_saved_model_cant_bring_control_characters(tmp_path):
    saved = json.dumps(scenario_with(files.write_gguf(tmp_path / "a.gguf"), "ollama").to_json())
    with pytest.raises(InputError, match="name can't be"):
        Scenario.parse(json.loads(saved.replace("a.gguf", r"a\nb")))
