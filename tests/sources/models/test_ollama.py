import pytest

from memsim.errors import InputError
from memsim.estimate import estimate
from memsim.scenario import Scenario
from memsim.sources.models.importing import import_model
from memsim.sources.models.ollama import installed_models
from tests.sources.models.files import TINY, install_in_ollama, tensors_of, write_gguf, write_json, write_projector

LIBRARY = "registry.ollama.ai/library"


@pytest.fixture
def weights(tmp_path):
    return write_gguf(tmp_path / "a.gguf").read_bytes()


def test_models_are_listed_as_ollama_names_them(store, weights):
    install_in_ollama(store, f"{LIBRARY}/tiny/latest", model=weights, params=b'{"num_ctx": 6000}')
    install_in_ollama(store, "registry.ollama.ai/someone/tiny/1b", model=weights)
    install_in_ollama(store, "hf.co/org/Tiny-GGUF/Q4_K_M", model=weights, params=b'{"num_ctx": -1}')
    install_in_ollama(store, f"{LIBRARY}/remote/cloud")
    (store / "manifests" / LIBRARY / "tiny" / "damaged").write_text("{")
    write_json(store / "manifests" / LIBRARY / "tiny" / "odd", {"layers": [{"digest": "../a"}, 1]})
    listed = [(each.tag, each.num_ctx) for each in installed_models()]
    assert listed == [("hf.co/org/Tiny-GGUF:Q4_K_M", None), ("someone/tiny:1b", None), ("tiny:latest", 6000)]


def test_a_model_brings_its_tag_its_projector_and_its_num_ctx(tmp_path, store, weights, hub):
    projector = write_projector(tmp_path / "b.gguf").read_bytes()
    install_in_ollama(store, f"{LIBRARY}/tiny/latest", model=weights, projector=projector, params=b'{"num_ctx": 6000}')
    imported, base = import_model("Tiny"), Scenario.parse({"model": "Qwen3-8B", "engine": {"name": "ollama"}})
    answer = estimate(imported.applied_to(base)).to_json()
    assert (imported.model.params, imported.model.vision_params) == (TINY.params, 64 * 1256)
    assert (answer["settings"]["num_ctx"], hub.requests) == (6000, [])
    assert "tiny:latest" in answer["command"]
    assert imported.applied_to(base.with_engine(num_ctx=2048)).engine.num_ctx == 2048


def test_a_tower_in_the_models_own_file_is_not_counted_as_text(tmp_path, store):
    path = write_gguf(tmp_path / "a.gguf", tensors=tensors_of() | {"v.blk.0.attn_q.weight": ((64, 64), "F16")})
    install_in_ollama(store, f"{LIBRARY}/tiny/latest", model=path.read_bytes())
    model = import_model("tiny").model
    assert (model.params, model.vision_bytes) == (TINY.params, 64 * 64 * 2)


def test_a_lost_blob_is_named(store, weights):
    assert installed_models() == []
    install_in_ollama(store, f"{LIBRARY}/tiny/latest", model=weights)
    installed_models()[0].weights.unlink()
    with pytest.raises(InputError, match=r"can't read .*sha256-"):
        import_model("tiny")
