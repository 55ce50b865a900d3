import pytest


@pytest.fixture(autouse=True)
def memsim_home(tmp_path_factory, monkeypatch):
    """No test reads or changes what the user has kept."""
    home = tmp_path_factory.mktemp("memsim-home")
    monkeypatch.setenv("MEMSIM_HOME", str(home))
    monkeypatch.setenv("OLLAMA_MODELS", str(home / "no-ollama"))
    return home
