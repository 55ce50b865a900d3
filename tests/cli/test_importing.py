import json

import pytest

from memsim.cli import main
from tests.sources.models import files
from tests.sources.models.fixtures import hub, store  # noqa: F401


@pytest.fixture
def memsim(capsys):
    def run(*arguments):
        assert main([str(argument) for argument in arguments]) == 0
        out = capsys.readouterr().out
        return json.loads(out) if "--json" in arguments else out

    return run


def test_a_model_is_imported_listed_used_by_name_and_removed(memsim, tmp_path):
    path = files.write_gguf(tmp_path / "Mon modèle.gguf")
    said = memsim("import", path)
    assert said.startswith("Imported Mon modèle: llama, ")
    assert said.endswith("Try: memsim estimate --model 'Mon modèle'\n")
    by_path = memsim("estimate", "--model", path, "--engine", "llama-server", "--json")
    path.unlink()

    assert memsim("estimate", "--model", "Mon modèle", "--engine", "llama-server", "--json") == by_path
    assert memsim("models").splitlines()[-1].startswith("Mon modèle")
    assert [(each["id"], each["params"]) for each in memsim("models", "imported", "--json")] == [
        ("Mon modèle", files.TINY.params)
    ]
    assert memsim("import", "--remove", "Mon modèle") == "Removed Mon modèle\n"
    assert "modèle" not in memsim("models")


def test_ollamas_models_are_listed_and_need_no_importing(memsim, tmp_path):
    assert "set OLLAMA_MODELS" in memsim("import", "--ollama")
    blobs = {"model": files.write_gguf(tmp_path / "a.gguf").read_bytes(), "params": b'{"num_ctx": 6000}'}
    files.install_in_ollama(tmp_path / "ollama", "registry.ollama.ai/library/mine/latest", **blobs)
    assert [(each["tag"], each["num_ctx"]) for each in memsim("import", "--ollama", "--json")] == [
        ("mine:latest", 6000)
    ]
    assert memsim("estimate", "--model", "mine", "--engine", "ollama", "--json")["settings"]["num_ctx"] == 6000


def test_a_repositorys_quants_are_listed_and_imported(memsim, tmp_path):
    files.write_gguf(tmp_path / "hub" / "org" / "Tiny-GGUF" / "Tiny-Q4_K_M.gguf")
    source = memsim("import", "--quants", "org/Tiny-GGUF").split()[-1]
    assert memsim("import", source, "--json")["name"] == source == "org/Tiny-GGUF:Q4_K_M"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("import", "is required"),
        ("import missing.gguf", "no such file"),
        ("import nothing", "is not a file, a model installed in Ollama"),
        ("import org/Missing", "has no model"),
        ("import --remove nothing", "no models have been imported"),
    ],
)
def test_bad_input_gets_one_message_and_status_2(capsys, arguments, words):
    assert main(arguments.split()) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert words in err
